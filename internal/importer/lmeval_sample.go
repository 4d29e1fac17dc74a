package importer

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An lmSample is one document under one filter.
type lmSample struct {
	DocID     label                     `json:"doc_id"`
	Target    jsontext.Value            `json:"target"`
	Arguments any                       `json:"arguments"`
	Responses any                       `json:"resps"`
	Filter    string                    `json:"filter"`
	Rest      map[string]jsontext.Value `json:",embed"` // the metrics are among these
}

func (r *lmResults) writeSamples(d *draft, task string, s *stream) error {
	metrics := r.metrics(task)
	rows := map[label]int{} // so far, by document
	return s.records(func() error {
		var row lmSample
		if err := s.decode(&row); err != nil {
			return err
		}
		if row.DocID == "" {
			return errors.New("a sample has no doc_id")
		}
		t := trial{d, task + "/" + string(row.DocID), 1}
		if rows[row.DocID] == 0 {
			d.input(t.sample, encode(lmPrompt(row.Arguments)), tidy(row.Target))
			t.output(encode(unwrap(row.Responses)), "")
		}
		if row.Filter == "" {
			row.Filter = r.Configs[task].filter(rows[row.DocID])
		}
		rows[row.DocID]++
		for _, metric := range metrics {
			name, filter, _ := strings.Cut(metric, ",")
			if value, ok := row.Rest[name]; ok && filter == row.Filter && r.isMean(task, metric) {
				t.scoreLM(metric, value)
			}
		}
		return d.err
	})
}

func (t trial) scoreLM(metric string, value jsontext.Value) {
	var decoded any
	_ = json.Unmarshal(value, &decoded) // what does not decode is no number
	if f, ok := number(decoded); ok {
		t.score(metric, &f)
	} else if value.Kind() == '[' || value.Kind() == '{' {
		t.draft.leaveOut(metric)
	} else {
		t.score(metric, nil)
	}
}

// filter names the filter of a document's nth row. Early versions do not name
// it in the row, and write the filters in the order of the task's list.
func (c lmTaskConfig) filter(n int) string {
	if n < len(c.Filters) {
		return c.Filters[n].Name
	}
	return "none"
}

// lmPrompt returns the prompt of a document that made one request for text,
// without the settings for generating it, and otherwise all the requests.
func lmPrompt(arguments any) any {
	switch requests := arguments.(type) {
	case map[string]any:
		request := requests["gen_args_0"]
		if _, generates := member(request, "arg_1").(map[string]any); generates && len(requests) == 1 {
			return unwrap(member(request, "arg_0"))
		}
	case []any:
		if request, ok := unwrap(requests).([]any); ok && len(request) == 2 {
			if _, generates := request[1].(map[string]any); generates {
				return unwrap(request[0])
			}
		}
	}
	return arguments
}

// unwrap takes a value out of any lists that hold only it.
func unwrap(v any) any {
	for {
		list, ok := v.([]any)
		if !ok || len(list) != 1 {
			return v
		}
		v = list[0]
	}
}
