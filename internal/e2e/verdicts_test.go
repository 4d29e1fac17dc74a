package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/evidencelog/evidencelog/internal/proctest"
	"github.com/evidencelog/evidencelog/internal/vectors"
)

func TestVerdictVectors(t *testing.T) {
	t.Parallel()
	cases := vectors.Verdicts(t)
	if len(cases) != 33 {
		t.Fatalf("read %d cases, want 33", len(cases))
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			args := []string{"verify", c.Path, "--policy", "policy"}
			for flag, value := range c.Flags {
				args = append(args, "--"+flag, value)
			}
			code := 1
			if c.Reason == "" {
				code = 0
			}
			text := proctest.Run(t, vectors.Path("."), "evidence", args...)
			if text.Code != code || !strings.HasPrefix(text.Stdout, c.Outcome+"\n") || !strings.Contains(text.Stdout, "not_settlement_authority") {
				t.Errorf("want %s and exit code %d, got %+v", c.Outcome, code, text)
			}

			var got struct {
				Outcome    string   `json:"outcome"`
				Reasons    []string `json:"reasons"`
				NotChecked []string `json:"not_checked"`
			}
			run := proctest.Run(t, vectors.Path("."), "evidence", append(args, "--json")...)
			if err := json.Unmarshal([]byte(run.Stdout), &got); err != nil || run.Code != code {
				t.Fatalf("%v: %+v", err, run)
			}
			if got.Outcome != c.Outcome || c.Reason != "" && !slices.Contains(got.Reasons, c.Reason) || c.Reason == "" && len(got.Reasons) > 0 {
				t.Errorf("got %s %v, want %s [%s]", got.Outcome, got.Reasons, c.Outcome, c.Reason)
			}
			if !slices.Contains(got.NotChecked, "retraction") || !slices.Contains(got.NotChecked, "revocation") {
				t.Errorf("not_checked is %v, offline", got.NotChecked)
			}
		})
	}
}
