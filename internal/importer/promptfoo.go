package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/evidencelog/evidencelog/statement"
)

func init() {
	register(format{name: "promptfoo", claims: isPromptfoo, read: readPromptfoo})
}

func isPromptfoo(s *source) bool {
	return s.outline["/results/results/0"] || s.outline["/results/prompts/0"] ||
		s.outline["/results/0/prompt"] && s.outline["/results/0/vars"]
}

// A pfOutput is an output file. Its results come in any order, so they wait on
// disk to be sorted into columns.
type pfOutput struct {
	timestamp string
	prompts   []pfPrompt
	config    struct {
		Description string `json:"description"`
	}
	metadata struct {
		Version string `json:"promptfooVersion"`
	}
	spool   *spool
	columns map[pfColumn][]pfPlace
	tests   map[string]bool
}

// A pfColumn is one provider with one prompt.
type pfColumn struct {
	index                           int // in prompts, or -1 where results do not say
	provider, providerLabel, prompt string
}

type pfPlace struct {
	test int
	at   extent
}

type pfPrompt struct {
	Raw      string `json:"raw"`
	Label    string `json:"label"`
	Display  string `json:"display"` // the label, in early versions
	Provider string `json:"provider"`
	Metrics  struct {
		Passed float64 `json:"testPassCount"`
		Failed float64 `json:"testFailCount"`
	} `json:"metrics"`
}

type pfResult struct {
	PromptIndex *int `json:"promptIdx"`
	TestIndex   int  `json:"testIdx"`
	Provider    struct {
		ID    string `json:"id"`
		Label string `json:"label"`
	} `json:"provider"`
	Prompt struct {
		Label   string `json:"label"`
		Display string `json:"display"`
	} `json:"prompt"`
	Vars map[string]any `json:"vars"`
	Test struct {
		Description string           `json:"description"`
		Vars        map[string]any   `json:"vars,omitzero"`
		Assert      []map[string]any `json:"assert"`
		Options     struct {
			Provider any `json:"provider"`
		} `json:"options"`
	} `json:"testCase"`
	Response struct {
		Output jsontext.Value `json:"output"`
	} `json:"response"`
	Error         string              `json:"error"`
	FailureReason int                 `json:"failureReason"`
	Success       bool                `json:"success"`
	Score         *float64            `json:"score"`
	NamedScores   map[string]*float64 `json:"namedScores"`
	Grading       *pfGrading          `json:"gradingResult,omitzero"`
}

type pfGrading struct {
	Score      *float64       `json:"score"`
	Reason     any            `json:"reason"`
	Assertion  map[string]any `json:"assertion"`
	Components []pfGrading    `json:"componentResults"`
}

func readPromptfoo(j *job, src *source) error {
	spool, err := newSpool(j.stage)
	if err != nil {
		return err
	}
	defer spool.remove()
	o := &pfOutput{spool: spool, columns: map[pfColumn][]pfPlace{}, tests: map[string]bool{}}
	j.expect(src.size)
	if err := j.readJSON(src.path, o.read); err != nil {
		return err
	}
	if len(o.columns) == 0 {
		return inFile(src.path, errors.New("it holds no results"))
	}
	if len(o.columns) > maxBundles {
		return inFile(src.path, errTooManyRuns)
	}
	j.expect(int64(len(o.columns)) * src.size)
	columns := slices.SortedFunc(maps.Keys(o.columns), func(a, b pfColumn) int {
		return cmp.Or(cmp.Compare(a.index, b.index), cmp.Compare(a.provider, b.provider),
			cmp.Compare(a.providerLabel, b.providerLabel), cmp.Compare(a.prompt, b.prompt))
	})
	for _, column := range columns {
		if err := o.write(j, column, src.path); err != nil {
			return err
		}
	}
	return nil
}

// read decodes the file, or the summary that the command line nests in it
// under "results".
func (o *pfOutput) read(s *stream) error {
	header := map[string]any{"timestamp": &o.timestamp, "prompts": &o.prompts, "config": &o.config, "metadata": &o.metadata}
	return s.members(func(name string) error {
		switch {
		case name == "results" && s.PeekKind() == '[':
			return s.elements(func() error { return o.keep(s) })
		case name == "results" || name == "table" || name == "head":
			return o.read(s)
		case header[name] != nil:
			return s.decode(header[name])
		}
		return s.skip()
	})
}

func (o *pfOutput) keep(s *stream) error {
	var r pfResult
	if err := s.decode(&r); err != nil {
		return err
	}
	column := pfColumn{-1, r.Provider.ID, r.Provider.Label, cmp.Or(r.Prompt.Label, r.Prompt.Display)}
	if r.PromptIndex != nil {
		column.index = *r.PromptIndex
	}
	at, err := o.spool.put(r)
	o.columns[column] = append(o.columns[column], pfPlace{r.TestIndex, at})
	o.tests[r.sample()] = true
	return err
}

// prompt finds a column's entry in the list of prompts.
func (o *pfOutput) prompt(c pfColumn) pfPrompt {
	if c.index >= 0 && c.index < len(o.prompts) {
		return o.prompts[c.index]
	}
	for _, p := range o.prompts {
		if cmp.Or(p.Label, p.Display) == c.prompt && (p.Provider == c.provider || p.Provider == c.providerLabel) {
			return p
		}
	}
	return pfPrompt{}
}

func (o *pfOutput) describe(c pfColumn) run {
	prompt := o.prompt(c)
	found := run{
		subject:   statement.Subject{Ref: c.provider, Version: digest([]byte(cmp.Or(prompt.Raw, c.prompt)))},
		suite:     statement.Suite{ID: o.config.Description},
		evaluator: statement.Evaluator{ID: "promptfoo", Version: o.metadata.Version},
		result:    statement.ResultCompleted,
		planned:   new(uint64(len(o.tests))),
		created:   parseTime(o.timestamp),
	}
	if c.providerLabel != "" && c.providerLabel != c.provider {
		found.subject.Ref = fmt.Sprintf("%s (%s)", c.provider, c.providerLabel)
	}
	if m := prompt.Metrics; m.Passed+m.Failed > 0 {
		found.headlines = []headline{{"pass", m.Passed / (m.Passed + m.Failed)}}
	}
	return found
}

func (o *pfOutput) write(j *job, c pfColumn, path string) error {
	found, name := o.describe(c), ""
	if len(o.columns) > 1 {
		name = safeName(cmp.Or(c.providerLabel, c.provider, unknown)) + "-" + found.subject.Version[:8]
	}
	d, err := j.begin(name)
	if err != nil {
		return err
	}
	places := o.columns[c]
	slices.SortStableFunc(places, func(a, b pfPlace) int { return cmp.Compare(a.test, b.test) })
	trials, unchecked := map[string]uint32{}, 0
	for _, place := range places {
		var r pfResult
		if err := cmp.Or(d.err, j.ctx.Err(), o.spool.get(place.at, &r)); err != nil {
			return inFile(path, err)
		}
		sample := r.sample()
		trials[sample]++
		r.write(trial{d, sample, trials[sample]})
		if r.failedToRun() {
			found.result = statement.ResultBlocked
		} else if r.Grading != nil && str(r.Grading.Reason) == "No assertions" {
			unchecked++
		}
	}
	if unchecked > 0 {
		d.warnf("%d of %d results have no assertions, and so pass whatever the answer", unchecked, len(places))
	}
	return d.finish(found, path)
}

func (r *pfResult) vars() map[string]any {
	if r.Test.Vars != nil {
		return r.Test.Vars // without those that were added during the run
	}
	return r.Vars
}

// sample names a test by its content, so that a repeat is a trial of it.
func (r *pfResult) sample() string {
	return digest(encode([]any{r.Test.Description, r.vars(), r.Test.Assert}))[:16]
}

// failedToRun tells an error from a failed assertion, which sets Error too.
func (r *pfResult) failedToRun() bool {
	const reasonError = 2
	return r.FailureReason == reasonError || r.Error != "" && r.Grading == nil
}

func (r *pfResult) write(t trial) {
	var target jsontext.Value
	if len(r.Test.Assert) > 0 {
		target = encode(r.Test.Assert)
	}
	t.draft.input(t.sample, encode(r.vars()), target)
	if r.failedToRun() {
		t.output(tidy(r.Response.Output), cmp.Or(r.Error, "error"))
		return
	}
	t.output(tidy(r.Response.Output), "")
	pass, _ := number(r.Success)
	t.score("pass", &pass)
	t.score("score", r.Score)
	for _, name := range slices.Sorted(maps.Keys(r.NamedScores)) {
		t.score(pfMetric(name), r.NamedScores[name])
	}
	if r.Grading != nil {
		r.writeVerdicts(t)
	}
}

func pfMetric(name string) string {
	if name == "pass" || name == "score" {
		return "named/" + name
	}
	return name
}

// pfModelGraded are the assertions that ask a model for its judgement.
var pfModelGraded = []string{
	"answer-relevance", "context-faithfulness", "context-recall", "context-relevance", "factuality",
	"g-eval", "llm-rubric", "model-graded-closedqa", "model-graded-factuality", "select-best",
}

func (r *pfResult) writeVerdicts(t trial) {
	seen := map[[2]string]int{}
	for _, c := range r.Grading.Components {
		kind := str(c.Assertion["type"])
		if !slices.Contains(pfModelGraded, strings.TrimPrefix(kind, "not-")) {
			continue
		}
		metric := pfMetric(cmp.Or(str(c.Assertion["metric"]), kind))
		judge := cmp.Or(pfProviderID(c.Assertion["provider"]), pfProviderID(r.Test.Options.Provider), unknown)
		key := [2]string{metric, judge}
		if seen[key]++; seen[key] > 1 {
			metric += "/" + strconv.Itoa(seen[key])
		}
		t.verdict(metric, judge, c.Score, time.Time{})
	}
}

func pfProviderID(provider any) string {
	return cmp.Or(str(provider), str(member(provider, "id")), str(member(provider, "modelName")))
}
