package importer

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/evidencelog/evidencelog/bundle"
)

type inspectSample struct {
	ID          label                   `json:"id"`
	Epoch       uint32                  `json:"epoch"`
	Input       jsontext.Value          `json:"input"` // text or messages
	Choices     []string                `json:"choices"`
	Target      jsontext.Value          `json:"target"`
	Output      inspectOutput           `json:"output"`
	Scores      map[string]inspectScore `json:"scores"`
	Error       inspectError            `json:"error"`
	Events      []inspectEvent          `json:"events"`
	Attachments map[string]string       `json:"attachments"`

	// Where early versions kept the same things.
	Score      *inspectScore `json:"score"`
	Transcript *struct {
		Events  []inspectEvent    `json:"events"`
		Content map[string]string `json:"content"`
	} `json:"transcript"`
}

type inspectError struct {
	Message string `json:"message"`
}

type inspectOutput struct {
	Completion string `json:"completion"`
	Error      string `json:"error"`
	Choices    []struct {
		Message struct {
			Content any `json:"content"` // text or parts
		} `json:"message"`
	} `json:"choices"`
}

type inspectScore struct {
	Value    any `json:"value"`
	Metadata struct {
		Grading any `json:"grading"` // the exchange with a grading model
	} `json:"metadata"`
}

// An inspectEvent has the members that tool, model, span and step events need.
// Their types differ between kinds of event, so the rest stay undecoded.
type inspectEvent struct {
	Event     string         `json:"event"`
	Timestamp string         `json:"timestamp"`
	ID        any            `json:"id"`
	ParentID  any            `json:"parent_id"`
	SpanID    any            `json:"span_id"`
	Type      any            `json:"type"`
	Action    any            `json:"action"`
	Name      any            `json:"name"`
	Model     any            `json:"model"`
	Function  any            `json:"function"`
	Arguments jsontext.Value `json:"arguments"`
	Result    jsontext.Value `json:"result"`
	Output    jsontext.Value `json:"output"`
	Error     any            `json:"error"`
	Events    []inspectEvent `json:"events"`
}

// write adds the sample's rows. soleScorer names a score from version 1.
func (s *inspectSample) write(d *draft, soleScorer string) error {
	if s.ID == "" {
		return errors.New("a sample has no id")
	}
	if s.Score != nil {
		s.Scores = map[string]inspectScore{soleScorer: *s.Score}
	}
	if s.Transcript != nil {
		s.Events, s.Attachments = s.Transcript.Events, s.Transcript.Content
	}
	t := trial{d, string(s.ID), max(s.Epoch, 1)}
	d.input(t.sample, s.resolve(s.question()), s.resolve(s.Target))
	t.output(encode(s.text(s.Output)), cmp.Or(s.Error.Message, s.Output.Error))
	s.writeToolEvents(t, s.Events)
	graders := s.graders()
	for _, scorer := range slices.Sorted(maps.Keys(s.Scores)) {
		s.writeScore(t, scorer, graders[scorer])
	}
	return d.err
}

// question returns what was asked, without the IDs that Inspect draws at random
// for messages.
func (s *inspectSample) question() jsontext.Value {
	input := s.Input
	var messages []struct {
		Role    string         `json:"role"`
		Content jsontext.Value `json:"content"`
	}
	if input.Kind() == '[' && json.Unmarshal(tidy(input), &messages) == nil {
		input = encode(messages)
	}
	if len(s.Choices) > 0 {
		return encode(map[string]any{"question": input, "choices": s.Choices})
	}
	return input
}

// attachment matches a whole JSON string that stands for an attachment.
var attachment = regexp.MustCompile(`(?:^|[\[:,])"(?:attachment|tc)://[\w-]+"`)

// resolve returns v with its attachments in place. It stops once v is too long
// for a bundle, which then refuses it.
func (s *inspectSample) resolve(v jsontext.Value) jsontext.Value {
	if v = tidy(v); len(s.Attachments) == 0 || !strings.Contains(string(v), "://") {
		return v
	}
	added := 0
	return attachment.ReplaceAllFunc(v, func(match []byte) []byte {
		before, reference, _ := strings.Cut(string(match[:len(match)-1]), `"`)
		if added > maxLine {
			return match
		}
		content := encode(s.resolveText(reference))
		added += len(content)
		return append([]byte(before), content...)
	})
}

func (s *inspectSample) resolveText(text string) string {
	scheme, id, _ := strings.Cut(text, "://")
	if content, ok := s.Attachments[id]; ok && (scheme == "attachment" || scheme == "tc") {
		return content
	}
	return text
}

// text returns the words of a model's answer.
func (s *inspectSample) text(o inspectOutput) string {
	if o.Completion != "" || len(o.Choices) == 0 {
		return s.resolveText(o.Completion)
	}
	parts, ok := o.Choices[0].Message.Content.([]any)
	if !ok {
		return s.resolveText(str(o.Choices[0].Message.Content))
	}
	var texts []string
	for _, part := range parts {
		if str(member(part, "type")) == "text" {
			texts = append(texts, s.resolveText(str(member(part, "text"))))
		}
	}
	return strings.Join(texts, "\n")
}

func (s *inspectSample) writeToolEvents(t trial, events []inspectEvent) {
	for _, e := range events {
		if e.Event == "tool" {
			t.toolEvent(bundle.ToolEvent{
				Tool:      cmp.Or(str(e.Function), unknown),
				Arguments: s.resolve(e.Arguments),
				Result:    s.resolve(e.Result),
				Error:     str(member(e.Error, "message")),
				Time:      parseTime(e.Timestamp),
			})
		}
		s.writeToolEvents(t, e.Events)
	}
}

// graders returns, by scorer, the last call that it made to each model.
func (s *inspectSample) graders() map[string]map[string]inspectEvent {
	calls := map[string]map[string]inspectEvent{}
	spans := map[string]string{} // the scorer that a span lies in
	step := ""                   // before spans, the scorer at work
	for _, e := range s.Events {
		scorer := ""
		if str(e.Type) == "scorer" {
			scorer = str(e.Name)
		}
		switch {
		case e.Event == "span_begin" && str(e.ID) != "":
			spans[str(e.ID)] = cmp.Or(spans[str(e.ParentID)], scorer)
		case e.Event == "step" && scorer != "" && str(e.Action) == "begin":
			step = scorer
		case e.Event == "step" && scorer != "":
			step = ""
		case e.Event == "model":
			scorer = cmp.Or(spans[str(e.SpanID)], step)
			if calls[scorer] == nil {
				calls[scorer] = map[string]inspectEvent{}
			}
			calls[scorer][cmp.Or(str(e.Model), unknown)] = e
		}
	}
	return calls
}

func (s *inspectSample) writeScore(t trial, scorer string, graders map[string]inspectEvent) {
	score := s.Scores[scorer]
	if grading, ok := score.Metadata.Grading.([]any); ok && len(grading) > 0 && len(graders) == 0 {
		graders = map[string]inspectEvent{cmp.Or(str(member(grading[len(grading)-1], "model")), unknown): {}}
	}
	values := splitScore(scorer, score.Value)
	for _, metric := range slices.Sorted(maps.Keys(values)) {
		value := inspectValue(values[metric])
		t.score(metric, value)
		for _, judge := range slices.Sorted(maps.Keys(graders)) {
			call, verdict := graders[judge], value
			if len(graders) > 1 { // the score is their vote, not any one's verdict
				verdict = s.grade(call)
			}
			t.verdict(metric, judge, verdict, parseTime(call.Timestamp))
		}
	}
}

var gradeLine = regexp.MustCompile(`(?i)GRADE\s*:\s*([CPI])\b`)

// grade returns the last grade in a grading model's answer, if there is one.
func (s *inspectSample) grade(call inspectEvent) *float64 {
	var output inspectOutput
	if json.Unmarshal(tidy(call.Output), &output) != nil {
		return nil
	}
	grades := gradeLine.FindAllStringSubmatch(s.text(output), -1)
	if len(grades) == 0 {
		return nil
	}
	return inspectValue(strings.ToUpper(grades[len(grades)-1][1]))
}

// splitScore gives each member of a dict or list score a metric of its own.
func splitScore(scorer string, value any) map[string]any {
	values := map[string]any{}
	switch value := value.(type) {
	case map[string]any:
		for key, v := range value {
			values[scorer+"/"+key] = v
		}
	case []any:
		for i, v := range value {
			values[scorer+"/"+strconv.Itoa(i)] = v
		}
	default:
		values[scorer] = value
	}
	return values
}

var (
	inspectLetters = map[string]float64{"C": 1, "P": 0.5, "I": 0, "N": 0}
	inspectWords   = map[string]float64{"yes": 1, "true": 1, "no": 0, "false": 0}
)

// inspectValue returns a score as a number, or nil if it is none.
func inspectValue(v any) *float64 {
	if f, ok := number(v); ok {
		return &f
	}
	if f, ok := inspectLetters[str(v)]; ok {
		return &f
	}
	if f, ok := inspectWords[strings.ToLower(str(v))]; ok {
		return &f
	}
	if f, err := strconv.ParseFloat(strings.TrimSpace(str(v)), 64); err == nil && !math.IsNaN(f) && !math.IsInf(f, 0) {
		return &f
	}
	return nil
}
