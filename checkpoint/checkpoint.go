// Package checkpoint reads a log's signed tree heads and the proofs under them.
//
// A [Checkpoint] commits to the first Size leaves of a log (C2SP
// tlog-checkpoint). A [Policy] names the logs and witnesses that a reader
// trusts (C2SP tlog-policy), and [Policy.Open] checks a signed checkpoint
// against it. A [Receipt] proves that one leaf is under a checkpoint.
package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	formats "github.com/transparency-dev/formats/log"
	"github.com/transparency-dev/merkle/proof"
	"github.com/transparency-dev/merkle/rfc6962"
	"golang.org/x/mod/sumdb/note"
)

// maxSize keeps arithmetic on tree sizes clear of overflow.
const maxSize = 1<<62 - 1

// Hash is a SHA-256 hash: of a leaf, or of a node of the tree.
type Hash = [32]byte

// A Checkpoint is the size and root hash of a log's tree.
type Checkpoint struct {
	Origin string
	Size   uint64
	Root   Hash
}

// Text returns the three lines that the log and its witnesses sign.
func (c Checkpoint) Text() string {
	return string(formats.Checkpoint{Origin: c.Origin, Size: c.Size, Hash: c.Root[:]}.Marshal())
}

// Parse reads the checkpoint in a signed note. It checks no signature:
// [Policy.Open] does that.
func Parse(signed []byte) (Checkpoint, error) {
	n, err := split(signed)
	if err != nil {
		return Checkpoint{}, err
	}
	return parseText(n.Text)
}

// split separates a note's text from its signature lines, all unverified.
func split(signed []byte) (*note.Note, error) {
	_, err := note.Open(signed, nil)
	if unverified, ok := errors.AsType[*note.UnverifiedNoteError](err); ok {
		return unverified.Note, nil
	}
	return nil, errors.New("checkpoint is not a signed note")
}

// parseText accepts only what encodes back to the same three lines. Extension
// lines may follow them.
func parseText(text string) (Checkpoint, error) {
	var raw formats.Checkpoint
	if _, err := raw.Unmarshal([]byte(text)); err != nil || len(raw.Hash) != len(Hash{}) {
		return Checkpoint{}, errors.New("checkpoint is not an origin, a size and a 32-byte root")
	}
	c := Checkpoint{Origin: raw.Origin, Size: raw.Size, Root: Hash(raw.Hash)}
	switch {
	case !strings.HasPrefix(text, c.Text()) || strings.Contains(text, "\n\n"):
		return Checkpoint{}, errors.New("checkpoint is not in canonical form")
	case c.Size > maxSize:
		return Checkpoint{}, errors.New("checkpoint's size is 2^62 or more")
	}
	return c, nil
}

// VerifyConsistency checks that path proves the tree of newer to extend that of
// older. A checkpoint of size 0 must have the empty tree's root.
func VerifyConsistency(older, newer Checkpoint, path []Hash) error {
	if older.Origin != newer.Origin {
		return errors.New("the checkpoints are of different logs")
	}
	// merkle checks no root when it starts from size 0.
	for _, c := range []Checkpoint{older, newer} {
		if c.Size == 0 && !bytes.Equal(c.Root[:], rfc6962.DefaultHasher.EmptyRoot()) {
			return errors.New("a checkpoint of size 0 has a root other than the empty tree's")
		}
	}
	err := proof.VerifyConsistency(rfc6962.DefaultHasher, older.Size, newer.Size, sliced(path), older.Root[:], newer.Root[:])
	if err != nil {
		return fmt.Errorf("the tree of size %d is not shown to extend that of size %d", newer.Size, older.Size)
	}
	return nil
}

func sliced(path []Hash) [][]byte {
	hashes := slices.Grow([][]byte(nil), len(path))
	for i := range path {
		hashes = append(hashes, path[i][:])
	}
	return hashes
}
