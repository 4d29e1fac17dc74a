// Package fakelog is a log that lies, for tests of those who read one. It logs
// any bytes, and its witnesses cosign anything at any time. Its keys and policy
// are those of package vectors.
package fakelog

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/evidencelog/evidencelog/checkpoint"
	"github.com/evidencelog/evidencelog/internal/ledger"
	"github.com/evidencelog/evidencelog/internal/vectors"
	"github.com/evidencelog/evidencelog/statement"
)

// A Log is honest until a test changes it, which it may not do during a request.
// Its tree comes from x/mod's tlog, and so shares no code with package tiles.
type Log struct {
	Policy        *checkpoint.Policy
	Admin, Issuer *statement.Signer

	Now       time.Time // when statements are issued and checkpoints cosigned
	Cosigners int       // how many of the policy's three witnesses cosign; two make a quorum
	Leaves    [][]byte

	Stuck  []byte                                // if set, the checkpoint that is served
	Hidden []uint64                              // leaves that search leaves out
	Static bool                                  // serve only the checkpoint and tiles
	Alter  func(path string, body []byte) []byte // changes a reply; nil in place of a body is a 404

	t      testing.TB
	sealed ledger.Sealed
}

// New returns a log whose leaves are its genesis and the key of Issuer.
func New(t testing.TB) *Log {
	l := &Log{
		Policy: vectors.Policy(t), Admin: vectors.Signer(vectors.Admin), Issuer: vectors.Signer(vectors.Issuer),
		Now: vectors.Now.Add(12 * time.Hour), Cosigners: 3, t: t,
	}
	genesis, err := (&statement.Genesis{Origin: vectors.Origin, Admin: l.Admin.Key()}).Leaf()
	l.must(err)
	l.Append(genesis)
	l.ChangeKey(statement.KeyChange{Action: statement.KeyAdd, Key: l.Issuer.Key(), Role: statement.RoleIssuer})
	return l
}

// Fork returns a log that has the same past, and a future of its own.
func (l *Log) Fork() *Log {
	fork := *l
	fork.Leaves = slices.Clone(l.Leaves)
	return &fork
}

// Append logs any bytes, and returns their index.
func (l *Log) Append(leaf []byte) uint64 {
	l.Leaves = append(l.Leaves, leaf)
	return uint64(len(l.Leaves) - 1)
}

// Add logs a statement, whether or not its signer may make it.
func (l *Log) Add(signer *statement.Signer, body statement.Body) uint64 {
	return l.Append(l.leaf(signer, body).Bytes())
}

// Forge logs a statement under a signature that does not verify.
func (l *Log) Forge(signer *statement.Signer, body statement.Body) uint64 {
	leaf := l.leaf(signer, body)
	leaf.Envelope.Signature[0] ^= 1
	return l.Append(leaf.Bytes())
}

// ChangeKey has the admin log a change of keys.
func (l *Log) ChangeKey(change statement.KeyChange) uint64 {
	change.Log = vectors.Origin
	return l.Add(l.Admin, &change)
}

func (l *Log) leaf(signer *statement.Signer, body statement.Body) *statement.Leaf {
	l.t.Helper()
	envelope, err := signer.Sign(body, l.Now)
	l.must(err)
	return &statement.Leaf{Envelope: *envelope, Signer: signer.Key()}
}

// NextDay seals the day, after any lies have been told in its seal, and moves the clock on.
func (l *Log) NextDay(lies ...func(*statement.Seal)) {
	var tally ledger.Tally
	for i, leaf := range l.Leaves {
		e, err := ledger.ParseEntry(uint64(i), leaf)
		l.must(err)
		tally.Add(e.Kind(), e.Hash)
	}
	seal := l.sealed.Next(ledger.Date(l.Now), l.Checkpoint(), tally)
	l.sealed = l.sealed.After(seal)
	for _, lie := range lies {
		lie(seal)
	}
	leaf, err := seal.Leaf()
	l.must(err)
	l.Append(leaf)
	l.Now = l.Now.AddDate(0, 0, 1)
}

// Checkpoint signs and cosigns the tree as it now is.
func (l *Log) Checkpoint() []byte {
	root, err := tlog.TreeHash(int64(len(l.Leaves)), l.hashes())
	l.must(err)
	text := checkpoint.Checkpoint{Origin: vectors.Origin, Size: uint64(len(l.Leaves)), Root: root}.Text()
	private, _ := vectors.Key(vectors.Origin)
	signer, err := note.NewSigner(private)
	l.must(err)
	signed, err := note.Sign(&note.Note{Text: text}, signer)
	l.must(err)
	for _, witness := range l.Policy.Witnesses()[:l.Cosigners] {
		signed = append(signed, Cosign(witness, text, l.Now)...)
	}
	return signed
}

// Cosign returns the signature line of one of the vectors' witnesses.
func Cosign(witness checkpoint.Party, text string, at time.Time) string {
	seed := sha256.Sum256([]byte("test key " + witness.Name))
	id, _ := hex.DecodeString(strings.Split(witness.Key, "+")[1]) // the policy has checked it
	signature := ed25519.Sign(ed25519.NewKeyFromSeed(seed[:]), fmt.Appendf(nil, "cosignature/v1\ntime %d\n%s", at.Unix(), text))
	line := append(binary.BigEndian.AppendUint64(id, uint64(at.Unix())), signature...)
	return "— " + witness.Name + " " + base64.StdEncoding.EncodeToString(line) + "\n"
}

// Receipt returns a leaf's receipt under the tree as it now is, in JSON.
func (l *Log) Receipt(index uint64) []byte {
	path, err := tlog.ProveRecord(int64(len(l.Leaves)), int64(index), l.hashes())
	l.must(err)
	r := &checkpoint.Receipt{Index: index, Leaf: l.Leaves[index], Note: l.Checkpoint()}
	for _, hash := range path {
		r.Path = append(r.Path, hash)
	}
	r.Checkpoint, err = checkpoint.Parse(r.Note)
	l.must(err)
	receipt, err := r.MarshalJSON()
	l.must(err)
	return receipt
}

func (l *Log) hashes() tlog.HashReader {
	var stored []tlog.Hash
	reader := tlog.HashReaderFunc(func(indices []int64) (hashes []tlog.Hash, err error) {
		for _, i := range indices {
			hashes = append(hashes, stored[i])
		}
		return hashes, nil
	})
	for i, leaf := range l.Leaves {
		hashes, err := tlog.StoredHashes(int64(i), leaf, reader)
		l.must(err)
		stored = append(stored, hashes...)
	}
	return reader
}

func (l *Log) must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}
