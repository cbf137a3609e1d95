package document

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// ParseJSON reads one JSON value. The spelling of a number is checked only when it is decoded.
func ParseJSON(data []byte) (Value, error) {
	p := jsonParser{data: data}
	v, err := p.value(0)
	if err != nil {
		return Value{}, err
	}
	if _, more := p.peek(); more {
		return Value{}, p.expected("the end of the file")
	}
	return v, nil
}

type jsonParser struct {
	data []byte
	at   int
}

func (p *jsonParser) expected(what string) error {
	if p.at >= len(p.data) {
		return ErrTruncated
	}
	return fmt.Errorf("invalid JSON at byte %d: expected %s", p.at, what)
}

// peek skips white space and returns the next byte, if there is one.
func (p *jsonParser) peek() (byte, bool) {
	for ; p.at < len(p.data); p.at++ {
		if c := p.data[p.at]; !isSpace(c) {
			return c, true
		}
	}
	return 0, false
}

func (p *jsonParser) accept(want byte) bool {
	c, _ := p.peek()
	if c == want {
		p.at++
	}
	return c == want
}

func (p *jsonParser) value(depth int) (Value, error) {
	switch {
	case depth > MaxDepth:
		return Value{}, errTooDeep
	case p.accept('{'):
		return p.container(Object, '}', depth)
	case p.accept('['):
		if v, ok := p.packedArray(); ok {
			return v, nil
		}
		return p.container(Array, ']', depth)
	case p.accept('"'):
		return p.text()
	}
	start := p.at
	for p.at < len(p.data) && isWordByte(p.data[p.at]) {
		p.at++
	}
	switch word := p.data[start:p.at]; string(word) {
	case "":
		return Value{}, p.expected("a value")
	case "null":
		return Value{}, nil
	default:
		return Value{kind: Number, raw: word}, nil
	}
}

// packedArray reads the rest of an array, if it holds nothing but numbers.
func (p *jsonParser) packedArray() (Value, bool) {
	rest := p.data[p.at:]
	for i, c := range rest {
		if c == ']' {
			p.at += i + 1
			return Value{kind: Array, raw: bytes.TrimSpace(rest[:i])}, true
		}
		if !isWordByte(c) && c != ',' && !isSpace(c) {
			break
		}
	}
	return Value{}, false
}

func (p *jsonParser) container(kind Kind, closing byte, depth int) (Value, error) {
	v := Value{kind: kind}
	for !p.accept(closing) {
		if len(v.items) > 0 && !p.accept(',') {
			return Value{}, p.expected("a comma or " + string(closing))
		}
		if kind == Object {
			key, err := p.key()
			if err != nil {
				return Value{}, err
			}
			v.items = append(v.items, key)
		}
		item, err := p.value(depth + 1)
		if err != nil {
			return Value{}, err
		}
		v.items = append(v.items, item)
	}
	return v, nil
}

func (p *jsonParser) key() (Value, error) {
	if !p.accept('"') {
		return Value{}, p.expected("a key")
	}
	key, err := p.text()
	if err == nil && !p.accept(':') {
		err = p.expected("a colon")
	}
	return key, err
}

// text reads the rest of a string.
func (p *jsonParser) text() (Value, error) {
	for start := p.at; p.at < len(p.data); p.at++ {
		switch p.data[p.at] {
		case '\\':
			p.at++
		case '"':
			raw := p.data[start:p.at]
			p.at++
			if bytes.IndexByte(raw, '\\') >= 0 {
				raw = escape.ReplaceAllFunc(raw, unescape)
			}
			return Value{kind: String, raw: raw}, nil
		}
	}
	return Value{}, ErrTruncated
}

// escape matches valid escapes only. Any other backslash stands for itself, as XGBoost does not
// escape one that comes before a "u".
var escape = regexp.MustCompile(`(?:\\u[0-9a-fA-F]{4})+|\\["\\/bfnrt]`)

func unescape(sequence []byte) []byte {
	var text string
	if json.Unmarshal([]byte(`"`+string(sequence)+`"`), &text) != nil {
		return sequence
	}
	return []byte(text)
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

func isWordByte(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' || strings.IndexByte("+-.", c) >= 0
}
