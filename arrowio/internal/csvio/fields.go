// Package csvio reads separated values into columns, and works out how a file of them is laid out.
//
// A quote opens a quoted field only at the field's start, so 5" in the middle of a text is just a character.
package csvio

import (
	"bytes"
	"errors"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/scalar"
)

var (
	errOpenQuote  = errors.New("a quoted field is never closed")
	errAfterQuote = errors.New(`text follows a closing quote; write a quote inside a quoted field as ""`)
)

// Dialect is how fields are written.
type Dialect struct {
	Separator     byte
	DecimalComma  bool
	MarkIsKnown   bool // the decimal mark is stated or proven, so the other one separates thousands
	KeepSpaces    bool
	KeepEmptyRows bool
	quotesAll     bool // so "" is the file's only way to write a null
}

// A field's text is valid until the next field is read.
type field struct {
	text   []byte
	quoted bool
}

func (f field) isEmpty() bool { return len(f.text) == 0 && !f.quoted }

type fieldReader struct {
	Dialect
	unquoted, number []byte
	dressed          scalar.Dressed
}

func (r *fieldReader) skipSpaces(b []byte, i int) int {
	for i < len(b) && b[i] == ' ' && r.Separator != ' ' {
		i++
	}
	return i
}

// next reads the field at b[i:], and returns the position of the separator or line end after it, or of the fault.
func (r *fieldReader) next(b []byte, i int) (f field, end int, err error) {
	start := r.skipSpaces(b, i)
	if start < len(b) && b[start] == '"' {
		return r.quoted(b, start)
	}
	for end = start; !r.endsField(b, end); {
		end++
	}
	if r.KeepSpaces {
		return field{text: b[i:end]}, end, nil
	}
	last := end
	for last > start && b[last-1] == ' ' {
		last--
	}
	return field{text: b[start:last]}, end, nil
}

func (r *fieldReader) endsField(b []byte, i int) bool {
	return i >= len(b) || b[i] == r.Separator || b[i] == '\n' || b[i] == '\r'
}

func (r *fieldReader) quoted(b []byte, open int) (f field, end int, err error) {
	r.unquoted = r.unquoted[:0]
	for end = open + 1; ; end++ {
		n := bytes.IndexByte(b[end:], '"')
		if n < 0 {
			return f, open, errOpenQuote
		}
		r.unquoted = append(r.unquoted, b[end:end+n]...)
		if end += n + 1; end == len(b) || b[end] != '"' {
			break
		}
		r.unquoted = append(r.unquoted, '"')
	}
	if end = r.skipSpaces(b, end); !r.endsField(b, end) {
		return f, end, errAfterQuote
	}
	return field{text: r.unquoted, quoted: len(r.unquoted) > 0 || !r.quotesAll}, end, nil
}

// texts returns the trimmed fields of one record, stopping at one more than a table may have.
func (r *fieldReader) texts(b []byte) ([]string, error) {
	var texts []string
	for i := 0; i <= len(b) && len(texts) <= column.MaxColumns; i++ {
		f, end, err := r.next(b, i)
		if err != nil {
			return nil, err
		}
		texts, i = append(texts, string(bytes.TrimSpace(f.text))), end
	}
	return texts, nil
}

// withPoint swaps commas and points in a file with decimal commas: 12,5 becomes a number, and 1.234 stops being one.
func (r *fieldReader) withPoint(text []byte) []byte {
	if !r.DecimalComma {
		return text
	}
	r.number = append(r.number[:0], text...)
	for i, c := range r.number {
		if c == ',' || c == '.' {
			r.number[i] = ',' + '.' - c
		}
	}
	return r.number
}
