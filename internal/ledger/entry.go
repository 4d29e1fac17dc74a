// Package ledger holds the rules that depend on a log's earlier leaves: those of
// keys, identity, references and seals. The log applies them before it appends a
// leaf, and an audit applies the same code afterwards.
//
// Nothing here checks an issuer's signature unless it says so: callers do that
// first, in parallel, with [Entry.Verify].
package ledger

import (
	"crypto/sha256"
	"errors"

	"github.com/evidencelog/evidencelog/statement"
	"github.com/evidencelog/evidencelog/tiles"
)

// An Entry is a parsed leaf and its place in the log.
type Entry struct {
	Index uint64
	Bytes []byte
	Hash  tiles.Hash

	// Leaf and Statement are nil for a kind that this version does not know.
	Leaf      *statement.Leaf
	Statement *statement.Statement
}

// ParseEntry reads and validates a leaf. Its error is a [*statement.Problem].
func ParseEntry(index uint64, data []byte) (*Entry, error) {
	leaf, s, err := statement.ParseLeaf(data)
	if p, ok := errors.AsType[*statement.Problem](err); ok && p.Code != statement.UnsupportedType {
		return nil, err
	}
	return &Entry{Index: index, Bytes: data, Hash: tiles.LeafHash(data), Leaf: leaf, Statement: s}, nil
}

// NewEntry returns the entry for a leaf that is not yet in the log.
func NewEntry(leaf *statement.Leaf, s *statement.Statement) *Entry {
	data := leaf.Bytes()
	return &Entry{Bytes: data, Hash: tiles.LeafHash(data), Leaf: leaf, Statement: s}
}

// Kind returns the leaf's kind, or "" if it is unknown.
func (e *Entry) Kind() statement.Kind {
	if e.Statement == nil {
		return ""
	}
	return e.Statement.Kind
}

// Signed reports whether the leaf is of a kind that an issuer signs.
func (e *Entry) Signed() bool { return e.Leaf != nil && e.Leaf.Signer != nil }

// Verify checks the signature of a leaf that should have one.
func (e *Entry) Verify() error {
	if e.Signed() && !e.Leaf.Verify(e.Statement) {
		return ErrInvalidSignature
	}
	return nil
}

// A Tally sums up a log's first Size leaves, as seals need them.
type Tally struct {
	Size         uint64     `json:"size"`
	Bundles      uint64     `json:"bundles"`
	Attestations uint64     `json:"attestations"`
	Status       tiles.Hash `json:"status"` // a hash chain over the key and retraction leaves
}

// Add counts the next leaf.
func (t *Tally) Add(kind statement.Kind, leafHash tiles.Hash) {
	t.Size++
	switch kind {
	case statement.KindBundle:
		t.Bundles++
	case statement.KindAttestation:
		t.Attestations++
	case statement.KindKey, statement.KindRetraction:
		t.Status = sha256.Sum256(append(t.Status[:], leafHash[:]...))
	}
}

func problem(code statement.Code, field, detail string) error {
	return &statement.Problem{Code: code, Field: field, Detail: detail}
}
