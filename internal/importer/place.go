package importer

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/evidencelog/evidencelog/bundle"
)

const stagePrefix = ".packing-"

// newStage makes a hidden folder from which a rename can reach out, and makes
// none of the folders on the way there.
func newStage(out string) (string, error) {
	dir := out
	for (!isDir(dir) || isBundle(dir)) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	stage, err := os.MkdirTemp(dir, stagePrefix)
	if err != nil {
		return "", fmt.Errorf("cannot write in %s (%w): give another folder with evidence pack --out", dir, errors.Unwrap(err))
	}
	return stage, nil
}

// checkRoom refuses, before any rows are read, a path that no bundle could take.
func (j *job) checkRoom(path string) error {
	if path != j.out && isBundle(j.out) {
		return taken(j.out, "is a bundle, and cannot take others")
	}
	entries, err := os.ReadDir(path)
	if errors.Is(err, fs.ErrNotExist) || isBundle(path) {
		return nil
	}
	if err != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".") }) {
		return taken(path, "is there already, and is not a bundle")
	}
	return nil
}

func taken(path, why string) error {
	return fmt.Errorf("%s %s: move it away, or give another folder with evidence pack --out", path, why)
}

// firstPacked dates a run that has no time of its own, so that packing it again
// gives the bundle that is there.
func (d *draft) firstPacked() time.Time {
	old, err := bundle.Open(d.Path)
	if err != nil {
		return d.job.options.Now
	}
	defer old.Close()
	return old.Manifest.CreatedAt
}

// place moves the finished drafts to their paths, if every one of them can go.
func place(drafts []*draft) ([]Packed, error) {
	for _, d := range drafts {
		if err := d.meetOld(); err != nil {
			return nil, err
		}
	}
	var packed []Packed
	for _, d := range drafts {
		if err := d.move(); err != nil {
			return nil, err
		}
		packed = append(packed, d.Packed)
	}
	return packed, nil
}

// meetOld looks at any bundle that is at the draft's path. The same one is kept.
// Another may be replaced only where that loses nothing: it holds the same rows
// and files under other labels, and nobody has logged or signed it.
func (d *draft) meetOld() error {
	if !isBundle(d.Path) {
		return nil
	}
	old, err := bundle.Open(d.Path)
	if err != nil {
		return taken(d.Path, fmt.Sprintf("holds a damaged bundle (%v)", err))
	}
	defer old.Close()
	switch d.Kept = old.ID() == d.ID; {
	case d.Kept:
	case exists(filepath.Join(d.Path, bundle.ReceiptFile)), exists(filepath.Join(d.Path, bundle.SignaturesFile)):
		return taken(d.Path, "holds another bundle, which was logged or signed")
	case !maps.Equal(data(old.Manifest), d.data):
		return taken(d.Path, "holds the bundle of another run")
	}
	if _, err := old.Check(d.job.ctx, d.job.progress("Checking")); err != nil {
		return taken(d.Path, fmt.Sprintf("holds a bundle that fails its check (%v)", err))
	}
	return nil
}

// data returns the files of a bundle that no flag can change.
func data(m bundle.Manifest) map[string]bundle.File {
	files := maps.Clone(m.Files)
	delete(files, bundle.AttributionFile)
	return files
}

func (d *draft) move() error {
	switch {
	case d.Kept:
		return nil
	case isBundle(d.Path):
		return moveInto(d.Path, d.staged, bundle.AttributionFile)
	case isDir(d.Path): // empty, and perhaps a mount point or the working folder
		entries, err := os.ReadDir(d.staged)
		if err != nil {
			return err
		}
		var names []string
		for _, entry := range entries {
			if entry.Name() != bundle.ManifestFile {
				names = append(names, entry.Name())
			}
		}
		return moveInto(d.Path, d.staged, names...)
	}
	if err := os.MkdirAll(filepath.Dir(d.Path), 0o777); err != nil {
		return err
	}
	return os.Rename(d.staged, d.Path)
}

// moveInto moves the names and then the manifest, which makes them a bundle.
func moveInto(to, from string, names ...string) error {
	for _, name := range append(names, bundle.ManifestFile) {
		if err := os.Rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return err
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
