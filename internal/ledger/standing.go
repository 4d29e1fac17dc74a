package ledger

import "github.com/evidencelog/evidencelog/statement"

// Standing says which statements still stand. Its zero value is ready to be
// given a log's genesis, key and retraction leaves, in order.
type Standing struct {
	Keys        Keyring
	retractions map[statement.Identity]*Entry
}

// Add records a genesis, key or retraction leaf, if the rules of keys permit it.
// It ignores other kinds.
func (s *Standing) Add(e *Entry) error {
	if !e.ChangesKeys() && e.Kind() != statement.KindRetraction {
		return nil
	}
	if err := s.Keys.Permit(e, e.Index); err != nil {
		return err
	}
	s.Keys.Apply(e)
	if r := e.Statement.Retraction; r != nil && s.retractions[r.Target] == nil {
		if s.retractions == nil {
			s.retractions = map[statement.Identity]*Entry{}
		}
		s.retractions[r.Target] = e
	}
	return nil
}

// Retraction returns the first leaf that retracts the entry, or nil.
func (s *Standing) Retraction(e *Entry) *Entry {
	if !e.Signed() {
		return nil
	}
	return s.retractions[e.Statement.Identity()]
}

// Void reports whether the entry's key was revoked from before it.
func (s *Standing) Void(e *Entry) bool { return s.Keys.Void(e) }
