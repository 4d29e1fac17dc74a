package verifier

import (
	"time"

	"github.com/evidencelog/evidencelog/statement"
)

// weigh judges what the evidence says, against what the consumer expects.
func (j *judge) weigh() {
	s := j.Statement
	switch {
	case s != nil && s.Attestation != nil:
		j.checkTimes()
		j.checkTask(s.About())
		j.checkResult(s.Attestation.Evaluation.Result)
	case s != nil && s.Bundle == nil:
		j.add(NotEvidence, "this is a %s, and only an attestation or a bundle is evidence", s.Kind)
		return
	case s != nil:
		j.checkTimes()
		fallthrough
	case j.Summary != nil:
		j.weighBundle()
	}
	if j.Summary != nil && !j.Summary.Complete() {
		j.add(Incomplete, "no metric covers every sample that was run or planned")
	}
}

func (j *judge) weighBundle() {
	if j.Summary == nil {
		j.add(ResultUnknown, "only the bundle's digest was logged: verify the bundle itself to see its result")
		j.checkTask(statement.Subject{}, statement.Suite{}, statement.Evaluator{})
		return
	}
	j.checkTask(j.Summary.Subject, j.Summary.Suite, j.Summary.Evaluator)
	j.checkResult(j.Summary.Result)
}

func (j *judge) checkTimes() {
	s := j.Statement
	if a := s.Attestation; a != nil && !j.At.Before(a.ExpiresAt) {
		j.add(Expired, "it expired at %s", a.ExpiresAt.UTC().Format(time.RFC3339))
	}
	if s.IssuedAt.After(j.At.Add(statement.MaxClockSkew)) {
		j.add(NotYetValid, "it was issued at %s, which is still to come", s.IssuedAt.UTC().Format(time.RFC3339))
	}
	if j.options.MaxAge != 0 && j.At.Sub(s.IssuedAt) > j.options.MaxAge {
		j.add(TooOld, "it was issued at %s, longer ago than is allowed", s.IssuedAt.UTC().Format(time.RFC3339))
	}
}

func (j *judge) checkTask(subject statement.Subject, suite statement.Suite, evaluator statement.Evaluator) {
	for _, c := range []struct {
		reason          Reason
		what, want, got string
	}{
		{OtherSubject, "subject", j.options.Expect.Subject, subject.Ref},
		{OtherArtifact, "artifact", j.options.Expect.Artifact, subject.Artifact},
		{OtherSuite, "suite", j.options.Expect.Suite, suite.ID},
		{OtherSuiteRevision, "suite revision", j.options.Expect.SuiteRevision, suite.Revision},
		{OtherEvaluator, "evaluator", j.options.Expect.Evaluator, evaluator.ID},
	} {
		switch {
		case c.want == "" || c.want == c.got:
		case c.got == "":
			j.add(NotComparable, "it names no %s, and %q is expected", c.what, c.want)
		default:
			j.add(c.reason, "its %s is not %q", c.what, c.want)
		}
	}
}

func (j *judge) checkResult(result statement.Result) {
	switch result {
	case statement.ResultCompleted:
	case statement.ResultInvalidated:
		j.add(ResultInvalidated, "its issuer marked the result as invalidated")
	case statement.ResultBlocked:
		j.add(ResultBlocked, "the evaluation was blocked before it could finish")
	default:
		j.add(ResultUnknown, "its issuer does not know how the evaluation ended")
	}
}
