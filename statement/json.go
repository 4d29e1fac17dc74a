package statement

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

const maxNesting = 16

// A value is parsed JSON that keeps numbers as they were written.
type value struct {
	kind    jsontext.Kind
	text    string   // a string's content, or any other scalar's spelling
	members []member // of an object; or of an array, with no names
}

type member struct {
	name string
	value
	read bool
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// decodeObject reads one JSON object. jsontext refuses invalid UTF-8 and
// repeated names, however they are escaped.
func decodeObject(document []byte) (*value, error) {
	d := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(d)
	d.Reset(bytes.NewBuffer(document))

	v, err := decodeValue(d, string(document))
	if _, end := d.ReadToken(); err != nil || v.kind != '{' || end != io.EOF {
		return nil, &Problem{Code: MalformedJSON, Detail: "the payload must be one JSON object, in UTF-8, with no repeated name and nested at most 16 deep"}
	}
	return &v, nil
}

// decodeScalar returns a part of the document where it can, to spare a copy.
func decodeScalar(d *jsontext.Decoder, document string) (string, error) {
	raw, err := d.ReadValue()
	if err != nil {
		return "", err
	}
	text := document[:d.InputOffset()][int(d.InputOffset())-len(raw):]
	switch {
	case raw[0] != '"':
		return text, nil
	case !strings.Contains(text, `\`):
		return text[1 : len(text)-1], nil
	}
	unquoted, err := jsontext.AppendUnquote(nil, raw)
	return string(unquoted), err
}

func decodeValue(d *jsontext.Decoder, document string) (v value, err error) {
	if v.kind = d.PeekKind(); v.kind != '{' && v.kind != '[' {
		v.text, err = decodeScalar(d, document)
		return v, err
	}
	if _, err := d.ReadToken(); err != nil {
		return v, err
	}
	if d.StackDepth() > maxNesting {
		return v, errors.New("nested too deep")
	}
	v.members = make([]member, 0, 9)
	for next := d.PeekKind(); next != '}' && next != ']'; next = d.PeekKind() {
		var m member
		if v.kind == '{' {
			if m.name, err = decodeScalar(d, document); err != nil {
				return v, err
			}
		}
		if m.value, err = decodeValue(d, document); err != nil {
			return v, err
		}
		v.members = append(v.members, m)
	}
	_, err = d.ReadToken()
	return v, err
}

// appendSorted writes v compactly, with names in byte order.
func (v *value) appendSorted(b []byte) []byte {
	switch v.kind {
	case '"':
		return appendQuoted(b, v.text)
	case '{', '[':
		slices.SortStableFunc(v.members, func(a, b member) int { return strings.Compare(a.name, b.name) })
		b = append(b, byte(v.kind))
		for i, m := range v.members {
			if i > 0 {
				b = append(b, ',')
			}
			if v.kind == '{' {
				b = append(appendQuoted(b, m.name), ':')
			}
			b = m.appendSorted(b)
		}
		if v.kind == '{' {
			return append(b, '}')
		}
		return append(b, ']')
	}
	return append(b, v.text...)
}

func appendQuoted(b []byte, text string) []byte {
	b, _ = jsontext.AppendQuote(b, text) // fails only on invalid UTF-8, which was refused on reading
	return b
}
