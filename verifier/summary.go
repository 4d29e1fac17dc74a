package verifier

import (
	"maps"
	"math"
	"slices"

	"github.com/evidencelog/evidencelog/statement"
)

// tolerance allows for processors that round sums differently.
const tolerance = 1e-9

// near scales by the number that was worked out, which the claim cannot inflate.
func near(claimed, found float64) bool {
	return math.Abs(claimed-found) <= tolerance*max(1, math.Abs(found))
}

func equalIfSet[T any](claimed, found *T, equal func(T, T) bool) bool {
	if claimed == nil || found == nil {
		return claimed == found
	}
	return equal(*claimed, *found)
}

func sameScore(claimed, found statement.Score) bool {
	return claimed.N == found.N && near(claimed.Mean, found.Mean) && equalIfSet(claimed.Stderr, found.Stderr, near)
}

func sameJudging(claimed, found statement.Judging) bool {
	alpha := equalIfSet(claimed.Alpha, found.Alpha, near)
	claimed.Alpha, found.Alpha = nil, nil
	return alpha && claimed == found
}

// summaryDifferences names the members in which two summaries differ.
func summaryDifferences(claimed, found *statement.Summary) []string {
	return untrue(map[string]bool{
		"subject":         claimed.Subject == found.Subject,
		"suite":           claimed.Suite == found.Suite,
		"evaluator":       claimed.Evaluator == found.Evaluator,
		"result":          claimed.Result == found.Result,
		"planned_samples": equalIfSet(claimed.PlannedSamples, found.PlannedSamples, func(a, b uint64) bool { return a == b }),
		"attribution":     claimed.Attribution == found.Attribution,
		"samples":         claimed.Samples == found.Samples,
		"scores":          maps.EqualFunc(claimed.Scores, found.Scores, sameScore),
		"judging":         maps.EqualFunc(claimed.Judging, found.Judging, sameJudging),
	})
}

// attestationDifferences names the members in which an attestation contradicts a
// bundle. It may say more than the bundle does.
func attestationDifferences(claimed *statement.Statement, found *statement.Summary) []string {
	subject, suite, evaluator := claimed.About()
	evaluation := claimed.Attestation.Evaluation
	isScore := func(s statement.Score) bool { return near(evaluation.Score.Float64(), s.Mean) }
	return untrue(map[string]bool{
		"agent_ref":           subject.Ref == found.Subject.Ref,
		"agent_version_ref":   fits(subject.Version, found.Subject.Version),
		"agent_artifact_hash": fits(subject.Artifact, found.Subject.Artifact),
		"task_suite_id":       suite.ID == found.Suite.ID,
		"task_suite_revision": fits(suite.Revision, found.Suite.Revision),
		"evaluator_id":        evaluator.ID == found.Evaluator.ID,
		"evaluator_version":   fits(evaluator.Version, found.Evaluator.Version),
		"result":              evaluation.Result == found.Result,
		"score":               len(found.Scores) == 0 || slices.ContainsFunc(slices.Collect(maps.Values(found.Scores)), isScore),
	})
}

// fits lets an attestation supply what a bundle leaves out, or calls unknown.
func fits(claimed, found string) bool { return claimed == found || found == "" || found == "unknown" }

func untrue(claims map[string]bool) []string {
	maps.DeleteFunc(claims, func(_ string, holds bool) bool { return holds })
	return slices.Sorted(maps.Keys(claims))
}
