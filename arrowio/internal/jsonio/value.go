package jsonio

import (
	"errors"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/scalar"
)

var (
	errNested    = errors.New("a list or an object where a single value was expected")
	errNotList   = errors.New("not a JSON list")
	errNotBase64 = errors.New("not a string of base64")
)

// value appends the value at b[i] to c. The usual spellings of the usual types come first.
func (l *lexer) value(c *column.Column, b []byte, i, depth int) int {
	switch c.Kind {
	case column.Float64, column.Float32:
		if f, end := scalar.FastFloat(b, i); end > 0 {
			c.AppendFloat(f)
			return end
		}
	case column.Int, column.Uint:
		if v, end := scalar.FastUint(b, i); end > 0 && v <= c.Max {
			c.AppendWord(v)
			return end
		}
	case column.String:
		if at(b, i) == '"' {
			if end := skipPlain(b, i+1); at(b, end) == '"' && c.AppendBytes(b[i+1:end]) == nil {
				return end + 1
			}
		}
	}
	end := l.anyValue(c, b, skipSpace(b, i), depth)
	if end < 0 {
		l.failure.Column = c.Name
	}
	return end
}

func (l *lexer) anyValue(c *column.Column, b []byte, i, depth int) (end int) {
	var text []byte
	switch first := at(b, i); {
	case first == '"':
		text, end = l.text(b, i)
	case first == '[' && c.Kind == column.List:
		if end = l.items(b, i, depth, func(i int) int { return l.value(c.Items, b, i, depth+1) }); end >= 0 {
			c.EndList()
		}
		return end
	case (first == '[' || first == '{') && c.Kind != column.String && c.Kind != column.List:
		return l.fail(b, i, errNested)
	default:
		if end = l.skip(b, i, depth); end < 0 {
			return -1
		}
		if first == 'n' || first == 'N' && c.Kind >= column.String { // pandas writes a missing text as NaN
			c.AppendNull()
			return end
		}
		if c.Kind == column.Binary {
			return l.fail(b, i, errNotBase64)
		}
		text = b[i:end]
	}
	if end < 0 {
		return -1
	}
	if err := c.AppendText(text); err != nil {
		return l.fail(b, i, err)
	}
	return end
}

// ListReader reads a JSON list that another format holds as text.
type ListReader struct{ lexer }

// Append appends the list in b to c. After an error, the caller truncates the column.
func (r *ListReader) Append(c *column.Column, b []byte) error {
	end := r.value(c, b, 0, 0)
	if end < 0 {
		return r.failure.Cause
	}
	if skipSpace(b, end) < len(b) {
		return errNotList
	}
	return nil
}
