package dlr

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A value is the text of one JSON value that encoding/json has found valid, or nil for one that is absent.
//
// Decoding into Go's types would not do: structs match names in any letter case, maps lose the order in which to
// report faults, and a number such as 1e999 would be an error rather than an infinity.
type value []byte

// parse checks a JSON document, which may start with a byte order mark.
func parse(data []byte) (value, error) {
	if len(data) > 0 && data[0] >= utf8.RuneSelf {
		var err error
		if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
			return nil, err
		}
	}
	text := trimSpace(data)
	if len(text) == 0 {
		return nil, errors.New("it is empty")
	}
	if json.Valid(data) {
		return text, nil
	}
	err := json.Unmarshal(data, new(json.RawMessage))
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return nil, err
	}
	at := max(int(syntax.Offset)-1, 0)
	hint := ""
	if bytes.HasPrefix(data[at:], []byte("NaN")) || bytes.HasPrefix(data[at:], []byte("Inf")) {
		hint = `; JSON needs quotes around "NaN" and "Infinity"`
	}
	return nil, fmt.Errorf("%s: not JSON: %w%s", position(data, at), err, hint)
}

func position(data []byte, at int) string {
	line := data[bytes.LastIndexByte(data[:at], '\n')+1 : at]
	return fmt.Sprintf("line %d, column %d", 1+bytes.Count(data[:at], []byte("\n")), 1+utf8.RuneCount(line))
}

// A kind is the type of a value, as an error message puts it.
type kind string

const (
	absent  kind = "missing"
	null    kind = "null"
	boolean kind = "a boolean"
	number  kind = "a number"
	text    kind = "a string"
	list    kind = "an array"
	object  kind = "an object"
)

func (v value) kind() kind {
	if len(v) == 0 {
		return absent
	}
	switch v[0] {
	case 'n':
		return null
	case 't', 'f':
		return boolean
	case '"':
		return text
	case '[':
		return list
	case '{':
		return object
	}
	return number
}

// need returns an error that names the place unless the value is of the given kind.
func (v value) need(k kind, place string) error {
	switch v.kind() {
	case k:
		return nil
	case absent:
		return fmt.Errorf("%s is missing", place)
	}
	return fmt.Errorf("%s must be %s, but is %s", place, k, v.kind())
}

// items ranges over an array's elements, or over an object's keys and values in turn.
func (v value) items() iter.Seq2[int, value] {
	return func(yield func(int, value) bool) {
		for i, at := 0, 1; at < len(v)-1; {
			if c := v[at]; c <= ' ' || c == ',' || c == ':' {
				at++
				continue
			}
			end := v.endOf(at)
			if !yield(i, v[at:end]) {
				return
			}
			i, at = i+1, end
		}
	}
}

// endOf returns where the item that starts at v[at] ends.
func (v value) endOf(at int) int {
	for depth := 0; ; {
		switch v[at] {
		case '"':
			for at++; v[at] != '"'; at++ {
				if v[at] == '\\' {
					at++
				}
			}
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		default:
			if depth == 0 {
				for v[at] > ' ' && v[at] != ',' && v[at] != ']' && v[at] != '}' {
					at++
				}
				return at
			}
		}
		if at++; depth == 0 {
			return at
		}
	}
}

// members ranges over an object, and over nothing if the value is of another kind.
func (v value) members() iter.Seq2[string, value] {
	return func(yield func(string, value) bool) {
		if v.kind() != object {
			return
		}
		var key value
		for i, item := range v.items() {
			if i%2 == 0 {
				key = item
			} else if !yield(string(key.unquote()), item) {
				return
			}
		}
	}
}

// get returns an object's member. Of two with one name the later counts, as in DLR.
func (v value) get(name string) (found value) {
	for key, member := range v.members() {
		if key == name {
			found = member
		}
	}
	return found
}

// unquote returns a string's content, which may share the value's memory.
func (v value) unquote() []byte {
	if bytes.IndexByte(v, '\\') < 0 {
		return v[1 : len(v)-1]
	}
	var s string
	_ = json.Unmarshal(v, &s) // the value is known to be a string
	return []byte(s)
}

func (v value) float() float64 {
	f, _ := parseNumber(v)
	return f
}
