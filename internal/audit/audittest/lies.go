package audittest

import (
	"bytes"
	"strings"
	"time"

	"github.com/evidencelog/evidencelog/internal/logtest"
	"github.com/evidencelog/evidencelog/internal/vectors"
	"github.com/evidencelog/evidencelog/statement"
)

// A BadLeaf is one way for a log to sign for a leaf that it should have refused.
type BadLeaf struct {
	Name string
	Says string              // part of what an audit says of it
	Add  func(l *Log) uint64 // to a log from New; it returns the bad leaf's index
}

func retraction(target statement.Identity) *statement.Retraction {
	return &statement.Retraction{Target: target, Reason: statement.RetractedInError}
}

func falseSeal(change func(*Log, *statement.Seal)) func(*Log) uint64 {
	return func(l *Log) uint64 {
		l.Add(Issuer, logtest.Bundle(1000))
		seal := l.Seal()
		change(l, seal)
		return l.AddSeal(seal)
	}
}

// BadLeaves has one for each rule that an audit applies.
var BadLeaves = []BadLeaf{
	{"bad signature", "invalid_signature", func(l *Log) uint64 {
		return l.Append(bytes.Replace(l.Leaf(Issuer, logtest.Bundle(1000)), []byte(`"mean":0.8`), []byte(`"mean":0.9`), 1))
	}},
	{"name never admitted", "unknown_issuer", func(l *Log) uint64 { return l.Add(vectors.Signer("stranger"), logtest.Bundle(1000)) }},
	{"key never admitted", "invalid_signature", func(l *Log) uint64 { return l.Add(SecondKey(Issuer), logtest.Bundle(1000)) }},
	{"revoked key", "not_permitted", func(l *Log) uint64 {
		l.Revoke(Issuer, 2)
		return l.Add(Issuer, logtest.Bundle(1000))
	}},
	{"key added by no admin", "not_permitted", func(l *Log) uint64 {
		return l.Add(Issuer, &statement.KeyChange{Log: vectors.Origin, Action: statement.KeyAdd, Key: SecondKey(Issuer).Key(), Role: statement.RoleAdmin})
	}},
	{"one identity twice", "id_conflict", func(l *Log) uint64 {
		l.Add(Issuer, logtest.Attestation(1000))
		l.Now = l.Now.Add(time.Second)
		return l.Add(Issuer, logtest.Attestation(1000))
	}},
	{"retraction of nothing", "unknown_leaf", func(l *Log) uint64 {
		return l.Add(Issuer, retraction(l.Identity(Issuer, logtest.Bundle(1000))))
	}},
	{"invalid statement", "missing_field", func(l *Log) uint64 {
		return l.Append(bytes.Replace(l.Leaf(Issuer, logtest.Bundle(1000)), []byte(`"result":"completed",`), nil, 1))
	}},
	{"not a leaf", "malformed_envelope", func(l *Log) uint64 { return l.Append([]byte("hello")) }},
	{"second genesis", "genesis", func(l *Log) uint64 {
		return l.Append(must((&statement.Genesis{Origin: vectors.Origin, Admin: Issuer.Key()}).Leaf()))
	}},
	{"seal with a false count", "claims", falseSeal(func(_ *Log, s *statement.Seal) { s.Bundles++ })},
	{"seal with a gap", "starts at", falseSeal(func(_ *Log, s *statement.Seal) { s.Start++ })},
	{"seal beyond itself", "after itself", falseSeal(func(_ *Log, s *statement.Seal) { s.End++ })},
	{"seal of another day", "another day", falseSeal(func(_ *Log, s *statement.Seal) { s.Date = "2030-01-01" })},
	{"seal that hides a retraction", "status", falseSeal(func(l *Log, s *statement.Seal) {
		without := s.Status
		l.Add(Issuer, retraction(l.Identity(Issuer, logtest.Bundle(1000))))
		*s = *l.Seal()
		s.Status = without
	})},
	{"seal of a fork", "fork", falseSeal(func(l *Log, s *statement.Seal) {
		other := l.Head()
		other.Root[0] ^= 1
		s.Checkpoint = string(l.Sign(other, Quorum))
	})},
	{"seal with a forged cosignature", "cosignature", falseSeal(func(l *Log, s *statement.Seal) {
		other := l.Head()
		other.Size++
		lines := strings.SplitAfter(string(l.Sign(other, Quorum+1)), "\n")
		s.Checkpoint += lines[len(lines)-2]
	})},
}
