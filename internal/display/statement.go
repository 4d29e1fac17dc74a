package display

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/evidencelog/evidencelog/internal/plans"
	"github.com/evidencelog/evidencelog/statement"
)

// statement shows what st says. A summary that is not nil stands in for its own.
func (s *sheet) statement(st *statement.Statement, summary *statement.Summary, plan *plans.Progress) {
	s.row(title(st.Kind), "%s", st.ID)
	if summary == nil && st.Bundle != nil {
		summary = st.Bundle.Summary
	}
	if st.Bundle == nil {
		s.task(st.About())
	}
	switch {
	case st.Bundle != nil:
		s.bundle(st.Bundle, summary, plan)
	case st.Attestation != nil:
		e := st.Attestation.Evaluation
		s.row("Result", "%s", e.Result)
		s.row("Score", "%s", e.Score)
		s.row("Evidence", "%s", e.EvidenceHash)
		if summary != nil {
			s.scores(summary)
		}
		s.row("Expires", "%s", when(st.Attestation.ExpiresAt))
	case st.Plan != nil:
		s.plan(st.Plan, plan)
	case st.Incident != nil:
		s.row("Signals", "%s", signals(st.Incident))
		s.row("Before", "bundle %s", st.Incident.Before)
		s.row("After", "bundle %s", st.Incident.After)
	default:
		s.row("Says", "%s", Gist(st))
	}
}

func title(kind statement.Kind) string { return strings.ToUpper(string(kind[:1])) + string(kind[1:]) }

func (s *sheet) task(subject statement.Subject, suite statement.Suite, evaluator statement.Evaluator) {
	if subject.Version != "" {
		s.row("Subject", "%s, version %s", subject.Ref, subject.Version)
	} else if subject.Ref != "" {
		s.row("Subject", "%s", subject.Ref)
	}
	if subject.Artifact != "" {
		s.row("Artifact", "%s", subject.Artifact)
	}
	if suite.ID != "" {
		s.row("Suite", "%s, revision %s", suite.ID, suite.Revision)
	}
	if evaluator.ID != "" {
		s.row("Evaluator", "%s %s", evaluator.ID, evaluator.Version)
	}
}

func (s *sheet) bundle(b *statement.Bundle, summary *statement.Summary, plan *plans.Progress) {
	if summary == nil {
		s.row("Result", "not shown: only the digest was logged")
		return
	}
	s.summary(summary)
	if b.Plan == "" {
		return
	}
	if s.row("Plan", "%s", b.Plan); plan != nil {
		s.row("Plan", "%s", plan)
	} else {
		s.row("Plan", "runs promised, logged or overdue: only the log knows (--online)")
	}
}

func (s *sheet) summary(summary *statement.Summary) {
	s.task(summary.Subject, summary.Suite, summary.Evaluator)
	samples := count(summary.Samples, "sample", "samples")
	if planned := summary.PlannedSamples; planned != nil && *planned != summary.Samples {
		samples += fmt.Sprintf(" of %d planned", *planned)
	}
	s.row("Result", "%s, %s", summary.Result, samples)
	s.scores(summary)
}

func (s *sheet) scores(summary *statement.Summary) {
	width := 0
	for metric := range summary.Scores {
		width = max(width, len([]rune(metric)))
	}
	for _, metric := range slices.Sorted(maps.Keys(summary.Scores)) {
		score := summary.Scores[metric]
		text := Number(score.Mean)
		if score.Stderr != nil {
			text += " ± " + Number(*score.Stderr)
		}
		s.row("Scores", "%-*s  %s  (n = %d)", width, metric, text, score.N)
	}
	if mode := summary.Attribution.JudgeMode; mode.Provisional() {
		s.row("Judging", "%s: the scores are provisional", mode)
	} else if mode != statement.JudgeNone {
		s.row("Judging", "%s", mode)
	}
	for _, metric := range slices.Sorted(maps.Keys(summary.Judging)) {
		j := summary.Judging[metric]
		text := fmt.Sprintf("%s of %s, %s, %s", count(j.Judges, "judge", "judges"), count(j.Families, "family", "families"),
			count(j.Verdicts, "verdict", "verdicts"), count(j.Errors, "error", "errors"))
		if j.Alpha != nil {
			text += ", alpha " + Number(*j.Alpha)
		}
		s.row("Judging", "%s: %s", metric, text)
	}
}

// Number gives three decimals, unless they would hide or bury the value.
func Number(x float64) string {
	if size := max(x, -x); x != 0 && size < 0.001 || size >= 1e9 {
		return strconv.FormatFloat(x, 'e', 2, 64)
	}
	return strconv.FormatFloat(x, 'f', 3, 64)
}

func (s *sheet) plan(p *statement.Plan, progress *plans.Progress) {
	promise := count(p.Runs, "run", "runs") + " scored on " + p.Metric
	if p.Samples > 0 {
		promise += ", each of " + count(p.Samples, "sample", "samples")
	}
	if s.row("Promised", "%s, by %s", promise, when(p.Due)); progress != nil {
		s.row("Progress", "%s", progress)
	} else {
		s.row("Progress", "runs logged or overdue: only the log knows (--online)")
	}
}

func signals(in *statement.Incident) string {
	var names []string
	for _, signal := range in.Signals {
		names = append(names, string(signal))
	}
	return strings.Join(names, ", ")
}

// Gist says in one line what a statement is about.
func Gist(st *statement.Statement) string {
	subject, suite, _ := st.About()
	task := subject.Ref + " on " + suite.ID
	switch {
	case st.Attestation != nil:
		return fmt.Sprintf("%s: %s, score %s", task, st.Attestation.Evaluation.Result, st.Attestation.Evaluation.Score)
	case st.Bundle != nil && st.Bundle.Summary == nil:
		return "only the digest was logged"
	case st.Bundle != nil:
		return task + ": " + headline(st.Bundle.Summary)
	case st.Plan != nil:
		return task + ", scored on " + st.Plan.Metric
	case st.Incident != nil:
		return subject.Ref + " changed: " + signals(st.Incident)
	case st.Retraction != nil:
		r := st.Retraction
		return fmt.Sprintf("retracts the %s %s of %s (%s)", r.Target.Kind, r.Target.ID, r.Target.Issuer, why(r.Reason, r.SupersededBy))
	case st.KeyChange != nil:
		return keyChange(st.KeyChange)
	case st.Genesis != nil:
		return fmt.Sprintf("starts %s, with the admin %s", st.Genesis.Origin, st.Genesis.Admin)
	}
	seal := st.Seal
	return fmt.Sprintf("seals %s: %s from leaf %d, with %s and %s", seal.Date, count(seal.End-seal.Start, "leaf", "leaves"), seal.Start,
		count(seal.Bundles, "bundle", "bundles"), count(seal.Attestations, "attestation", "attestations"))
}

func headline(summary *statement.Summary) string {
	const shownMetrics = 3
	text, metrics := string(summary.Result), slices.Sorted(maps.Keys(summary.Scores))
	for _, metric := range metrics[:min(len(metrics), shownMetrics)] {
		text += ", " + metric + " " + Number(summary.Scores[metric].Mean)
	}
	if more := len(metrics) - shownMetrics; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	if summary.Attribution.JudgeMode.Provisional() {
		text += " (provisional)"
	}
	return text
}

func why(reason statement.RetractionReason, supersededBy string) string {
	if supersededBy != "" {
		return fmt.Sprintf("%s; see %s", reason, supersededBy)
	}
	return string(reason)
}

func keyChange(k *statement.KeyChange) string {
	switch k.Action {
	case statement.KeyAdd:
		return fmt.Sprintf("adds the %s %s", k.Role, k.Key)
	case statement.KeyRevoke:
		return fmt.Sprintf("revokes %s from leaf %d on", k.Key, *k.Since)
	}
	return fmt.Sprintf("retires %s", k.Key)
}
