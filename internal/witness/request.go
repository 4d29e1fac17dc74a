package witness

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"github.com/evidencelog/evidencelog/checkpoint"
)

// tlog-witness: "The client MUST NOT send more than 63 consistency proof lines."
const maxProofLines = 63

// A request is the body of add-checkpoint, with nothing verified yet.
type request struct {
	oldSize    uint64
	proof      []checkpoint.Hash
	checkpoint checkpoint.Checkpoint
	text       string // the checkpoint's lines, with any extension lines
	signatures []note.Signature
}

// parseRequest reads an old size line, proof lines, an empty line and a signed
// checkpoint. Its errors quote nothing of the body.
func parseRequest(body string) (*request, error) {
	header, signed, found := strings.Cut(body, "\n\n")
	if !found {
		return nil, errors.New("no empty line before the checkpoint; lines must end in LF")
	}
	lines := strings.SplitN(header, "\n", maxProofLines+2)
	if len(lines[1:]) > maxProofLines {
		return nil, fmt.Errorf("more than %d proof lines", maxProofLines)
	}
	oldSize, err := strconv.ParseUint(strings.TrimPrefix(lines[0], "old "), 10, 64)
	if err != nil || lines[0] != fmt.Sprint("old ", oldSize) {
		return nil, errors.New(`the first line is not "old" and a size with no leading zeroes`)
	}
	r := &request{oldSize: oldSize}
	for _, line := range lines[1:] {
		hash, err := base64.StdEncoding.DecodeString(line)
		if err != nil || len(hash) != len(checkpoint.Hash{}) || base64.StdEncoding.EncodeToString(hash) != line {
			return nil, errors.New("a proof line is not a 32-byte hash in base64")
		}
		r.proof = append(r.proof, checkpoint.Hash(hash))
	}
	if r.checkpoint, err = checkpoint.Parse([]byte(signed)); err != nil {
		return nil, err
	}
	_, err = note.Open([]byte(signed), nil)
	unverified, ok := errors.AsType[*note.UnverifiedNoteError](err)
	if !ok {
		return nil, err
	}
	r.text, r.signatures = unverified.Note.Text, unverified.Note.UnverifiedSigs
	return r, nil
}

// verifiedLines returns one signature line for each of the keys that signed. It
// returns none if any line bears the name and ID of one of them and does not
// verify. note.Open would look only at each key's first line.
func (r *request) verifiedLines(keys []note.Verifier) (lines string) {
	for _, key := range keys {
		var line string
		for _, s := range r.signatures {
			if s.Name != key.Name() || s.Hash != key.KeyHash() {
				continue
			}
			raw, err := base64.StdEncoding.DecodeString(s.Base64)
			if err != nil || !key.Verify([]byte(r.text), raw[keyIDSize:]) {
				return ""
			}
			line = signatureLine(s.Name, raw)
		}
		lines += line
	}
	return lines
}
