package importer

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// encode returns v as compact JSON in valid UTF-8, with sorted map keys.
func encode(v any) jsontext.Value {
	// Only values that were decoded from JSON come here, so this cannot fail.
	data, _ := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return data
}

// tidy is encode for a value that a record may leave out.
func tidy(v jsontext.Value) jsontext.Value {
	if len(v) == 0 || v.Kind() == 'n' {
		return nil
	}
	return encode(v)
}

// canonical is encode for a value that is hashed: the order of its members and
// the spelling of its numbers make no difference.
func canonical(v any) jsontext.Value {
	data := encode(v)
	_ = data.Canonicalize() // it is valid
	return data
}

// label is text that some versions of a tool write as a number.
type label string

func (l *label) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() == '"' {
		return json.Unmarshal(data, (*string)(l), jsontext.AllowInvalidUTF8(true))
	}
	if kind := jsontext.Value(data).Kind(); kind == '{' || kind == '[' {
		return errors.ErrUnsupported
	}
	*l = label(strings.TrimPrefix(string(data), "null"))
	return nil
}

// number reads a decoded number or boolean.
func number(v any) (float64, bool) {
	switch v {
	case true:
		return 1, true
	case false:
		return 0, true
	}
	f, ok := v.(float64)
	return f, ok
}

// str returns a decoded string, and "" for any other value.
func str(v any) string {
	s, _ := v.(string)
	return s
}

// member returns a member of a decoded object, and nil for any other value.
func member(v any, name string) any {
	object, _ := v.(map[string]any)
	return object[name]
}
