package issuer

import (
	"fmt"
	"strconv"
	"time"

	"github.com/evidencelog/evidencelog/internal/importer"
	"github.com/evidencelog/evidencelog/statement"
)

// A label is one thing that a run says of itself, under the flag that sets it.
type label struct{ flag, value string }

func (l label) String() string {
	if l.value == "" {
		return "no " + l.flag
	}
	return fmt.Sprintf("%s %q", l.flag, l.value)
}

// scope returns what a run must share with its plan.
func scope(subject statement.Subject, suite statement.Suite) []label {
	return []label{
		{"--subject", subject.Ref}, {"--subject-version", subject.Version}, {"--artifact", subject.Artifact},
		{"--suite", suite.ID}, {"--suite-revision", suite.Revision},
	}
}

func labels(o importer.Options) []label {
	count := func(n *uint64) string {
		if n == nil {
			return ""
		}
		return strconv.FormatUint(*n, 10)
	}
	created := ""
	if !o.CreatedAt.IsZero() {
		created = o.CreatedAt.UTC().Format(time.RFC3339)
	}
	return append(scope(o.Subject, o.Suite),
		label{"--evaluator", o.Evaluator.ID}, label{"--evaluator-version", o.Evaluator.Version}, label{"--result", string(o.Result)},
		label{"--planned-samples", count(o.PlannedSamples)}, label{"--phase", count(o.Phase)}, label{"--comparability", o.Comparability},
		label{"--created-at", created}, label{"--plan", o.Plan})
}

// checkLabels refuses a flag that an item does not already agree with, since
// ignoring it would log for good something that was not asked for.
func (it *item) checkLabels(flags importer.Options) error {
	has := importer.Options{CreatedAt: it.statement.IssuedAt}
	has.Subject, has.Suite, has.Evaluator = it.statement.About()
	if s := it.summary; s != nil {
		has.Subject, has.Suite, has.Evaluator, has.Result = s.Subject, s.Suite, s.Evaluator, s.Result
		has.PlannedSamples, has.Phase, has.Comparability = s.PlannedSamples, &s.Attribution.Phase, s.Attribution.Comparability
	}
	if b := it.statement.Bundle; b != nil {
		has.Plan = b.Plan
	}
	if a := it.statement.Attestation; a != nil {
		has.Result = a.Evaluation.Result
	}
	got := labels(has)
	for n, want := range labels(flags) {
		if want.value != "" && want != got[n] {
			return fmt.Errorf("it has %s, and %s changes only a run that is not yet packed: submit the run itself, or leave the flag out", got[n], want.flag)
		}
	}
	return nil
}
