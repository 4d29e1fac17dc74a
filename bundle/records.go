package bundle

import "time"

// An Input is a record of inputs.ndjson. Here and in the other records, a member
// of type any may be any value that encodes as JSON, and a Trial of 0 is written as 1.
type Input struct {
	Sample     string            `json:"sample"`
	Input      any               `json:"input"`
	Target     any               `json:"target,omitempty"`
	Predicates []Predicate       `json:"predicates,omitempty"`
	MutationOf string            `json:"mutation_of,omitempty"` // another sample
	Sources    map[string]string `json:"sources,omitempty"`     // texts by ID, which claims may cite
}

// A Predicate is a condition on an output.
type Predicate struct {
	Type  string `json:"type"` // returncode, contains, regex or equals
	Value any    `json:"value"`
}

// An Output is a record of outputs.ndjson.
type Output struct {
	Sample     string   `json:"sample"`
	Trial      uint32   `json:"trial"`
	Output     any      `json:"output"`
	Error      string   `json:"error,omitempty"`
	ReturnCode *int64   `json:"returncode,omitzero"`
	Confidence *float64 `json:"confidence,omitzero"`
	Claims     []Claim  `json:"claims,omitempty"`
}

// A Claim is something that an output says, with the span of a source that backs it.
type Claim struct {
	Text   string `json:"text"`
	Source string `json:"source,omitempty"`
	Start  *int64 `json:"start,omitzero"`
	End    *int64 `json:"end,omitzero"`
}

// A ToolEvent is a record of tool_events.ndjson.
type ToolEvent struct {
	Sample    string    `json:"sample"`
	Trial     uint32    `json:"trial"`
	Tool      string    `json:"tool"`
	Arguments any       `json:"arguments,omitempty"`
	Result    any       `json:"result,omitempty"`
	Error     string    `json:"error,omitempty"`
	Time      time.Time `json:"time,omitzero"`
}

// A Verdict is a record of judge_verdicts.ndjson. It has a Value or an Error.
type Verdict struct {
	Sample    string    `json:"sample"`
	Trial     uint32    `json:"trial"`
	Metric    string    `json:"metric"`
	Judge     string    `json:"judge"`
	Family    string    `json:"family,omitempty"`
	Value     *float64  `json:"value,omitzero"`
	Error     string    `json:"error,omitempty"`
	Time      time.Time `json:"time,omitzero"`
	Reference *float64  `json:"reference,omitzero"` // the right value, in a calibration run
}

// A Score is a record of scores.ndjson.
type Score struct {
	Sample string  `json:"sample"`
	Trial  uint32  `json:"trial"`
	Metric string  `json:"metric"`
	Value  float64 `json:"value"`
}

// AddInput appends to inputs.ndjson.
func (w *Writer) AddInput(r Input) error { return w.addRecord(InputsFile, r) }

// AddOutput appends to outputs.ndjson.
func (w *Writer) AddOutput(r Output) error {
	r.Trial = max(r.Trial, 1)
	return w.addRecord(OutputsFile, r)
}

// AddToolEvent appends to tool_events.ndjson.
func (w *Writer) AddToolEvent(r ToolEvent) error {
	r.Trial = max(r.Trial, 1)
	return w.addRecord(ToolEventsFile, r)
}

// AddVerdict appends to judge_verdicts.ndjson.
func (w *Writer) AddVerdict(r Verdict) error {
	r.Trial = max(r.Trial, 1)
	return w.addRecord(VerdictsFile, r)
}

// AddScore appends to scores.ndjson.
func (w *Writer) AddScore(r Score) error {
	r.Trial = max(r.Trial, 1)
	return w.addRecord(ScoresFile, r)
}
