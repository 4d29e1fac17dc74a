// Package audittest makes static logs that obey no rule: a test chooses every
// leaf, and the log and its witnesses sign whatever tree that gives. The keys are
// those of package vectors.
package audittest

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/evidencelog/evidencelog/checkpoint"
	"github.com/evidencelog/evidencelog/client"
	"github.com/evidencelog/evidencelog/internal/ledger"
	"github.com/evidencelog/evidencelog/internal/vectors"
	"github.com/evidencelog/evidencelog/statement"
	"github.com/evidencelog/evidencelog/tiles"
)

// The signers that a log from New has admitted.
var (
	Admin  = vectors.Signer(vectors.Admin)
	Issuer = vectors.Signer(vectors.Issuer)
)

// A Log is a folder that meets the vectors' policy. Copies of a Log grow apart,
// and publish to the same folder.
type Log struct {
	Dir string
	Now time.Time // when statements are issued and checkpoints witnessed

	t      testing.TB
	tree   *tiles.Tree
	last   []byte // the entry bundle that is not full yet
	files  []file
	tally  ledger.Tally
	sealed ledger.Sealed
}

type file struct {
	tile tiles.Tile
	data []byte
}

// Empty returns a log with no leaves.
func Empty(t testing.TB) *Log {
	return &Log{Dir: t.TempDir(), Now: vectors.Now.Add(12 * time.Hour), t: t, tree: tiles.New(nil)}
}

// New returns a log that has its genesis and the key of Issuer.
func New(t testing.TB) *Log { return Empty(t).Start() }

// Start appends the genesis and the key of Issuer.
func (l *Log) Start() *Log {
	l.Append(must((&statement.Genesis{Origin: vectors.Origin, Admin: Admin.Key()}).Leaf()))
	l.Admit(Issuer)
	return l
}

// Admit has Admin add an issuer's key.
func (l *Log) Admit(issuer *statement.Signer) uint64 {
	return l.Add(Admin, &statement.KeyChange{Log: vectors.Origin, Action: statement.KeyAdd, Key: issuer.Key(), Role: statement.RoleIssuer})
}

// Revoke has Admin revoke a key.
func (l *Log) Revoke(issuer *statement.Signer, since uint64) uint64 {
	return l.Add(Admin, &statement.KeyChange{Log: vectors.Origin, Action: statement.KeyRevoke, Key: issuer.Key(), Since: &since})
}

// SecondKey returns another key of a signer's name.
func SecondKey(of *statement.Signer) *statement.Signer {
	seed := sha256.Sum256([]byte(of.Key().String()))
	private, _, _ := statement.GenerateKey(bytes.NewReader(seed[:]), of.Key().Name())
	return must(statement.ParseSigner(private))
}

// Leaf signs a statement.
func (l *Log) Leaf(signer *statement.Signer, body statement.Body) []byte {
	return (&statement.Leaf{Envelope: *must(signer.Sign(body, l.Now)), Signer: signer.Key()}).Bytes()
}

// Identity returns what a statement's identity would be.
func (l *Log) Identity(signer *statement.Signer, body statement.Body) statement.Identity {
	return must(ledger.ParseEntry(0, l.Leaf(signer, body))).Statement.Identity()
}

// Add appends a statement, and returns its index.
func (l *Log) Add(signer *statement.Signer, body statement.Body) uint64 {
	return l.Append(l.Leaf(signer, body))
}

// Append appends any bytes as a leaf, and returns its index.
func (l *Log) Append(leaf []byte) uint64 {
	index, kind := l.tally.Size, statement.Kind("")
	if e, err := ledger.ParseEntry(index, leaf); err == nil {
		kind = e.Kind()
	}
	l.tally.Add(kind, tiles.LeafHash(leaf))
	var filled map[tiles.Tile][]byte
	l.tree, filled = l.tree.Append(tiles.LeafHash(leaf))
	for tile, data := range filled {
		l.files = append(l.files, file{tile, data})
	}
	if l.last = tiles.AppendEntry(l.last, leaf); l.tally.Size%tiles.Width == 0 {
		l.files, l.last = append(l.files, file{tiles.Tile{Level: tiles.Entries, Index: index / tiles.Width, Width: tiles.Width}, l.last}), nil
	}
	return index
}

// Fork returns a copy of the log.
func (l *Log) Fork() *Log {
	fork := *l
	fork.last, fork.files = slices.Clone(l.last), slices.Clone(l.files)
	return &fork
}

// Head returns the checkpoint of the leaves so far.
func (l *Log) Head() checkpoint.Checkpoint {
	return checkpoint.Checkpoint{Origin: vectors.Origin, Size: l.tree.Size(), Root: l.tree.Root()}
}

// Seal returns the true seal of the day so far.
func (l *Log) Seal() *statement.Seal {
	return l.sealed.Next(ledger.Date(l.Now), l.Sign(l.Head(), Quorum), l.tally)
}

// AddSeal moves on by a day, and appends a seal.
func (l *Log) AddSeal(seal *statement.Seal) uint64 {
	l.Now, l.sealed = l.Now.Add(24*time.Hour), l.sealed.After(seal)
	return l.Append(must(seal.Leaf()))
}

// Quorum is how many witnesses the vectors' policy asks for.
const Quorum = 2

// Sign signs any checkpoint as the log, and cosigns it as the first witnesses.
func (l *Log) Sign(c checkpoint.Checkpoint, witnesses int) []byte {
	private, _ := vectors.Key(vectors.Origin)
	signed := must(note.Sign(&note.Note{Text: c.Text()}, must(note.NewSigner(private))))
	for _, w := range vectors.Policy(l.t).Witnesses()[:witnesses] {
		seed := sha256.Sum256([]byte("test key " + w.Name))
		var id uint32
		fmt.Sscanf(strings.Split(w.Key, "+")[1], "%x", &id)
		line := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(nil, id), uint64(l.Now.Unix()))
		line = append(line, ed25519.Sign(ed25519.NewKeyFromSeed(seed[:]), fmt.Appendf(nil, "cosignature/v1\ntime %d\n%s", l.Now.Unix(), c.Text()))...)
		signed = fmt.Appendf(signed, "— %s %s\n", w.Name, base64.StdEncoding.EncodeToString(line))
	}
	return signed
}

// Publish writes the tiles, and a checkpoint that meets the quorum.
func (l *Log) Publish() *Log {
	for _, f := range l.files {
		l.Write(f.tile.Path(), f.data)
	}
	l.files = nil
	for tile := range tiles.Added(0, l.tree.Size()) {
		if tile.Width < tiles.Width && tile.Level == tiles.Entries {
			l.Write(tile.Path(), l.last)
		} else if tile.Width < tiles.Width {
			l.Write(tile.Path(), must(l.tree.Read(l.t.Context(), tile)))
		}
	}
	l.Write("checkpoint", l.Sign(l.Head(), Quorum))
	return l
}

// Write replaces a file of the folder.
func (l *Log) Write(name string, data []byte) {
	path := filepath.Join(l.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		l.t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o644); err != nil {
		l.t.Fatal(err)
	}
}

// Flip changes the last bit of a file of the folder.
func (l *Log) Flip(name string) {
	data := must(os.ReadFile(filepath.Join(l.Dir, name)))
	data[len(data)-1] ^= 1
	l.Write(name, data)
}

// Client returns a client of the folder, under the vectors' policy.
func (l *Log) Client() *client.Client {
	return must(client.New(vectors.Policy(l.t), client.Options{Location: l.Dir}))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
