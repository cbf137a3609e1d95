package csvio

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/windrowml/windrow/arrowio/internal/jsonio"
	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/scalar"
)

// Ignored is the target of a field that no column reads.
const Ignored = -1

// Decoder appends records to a table.
type Decoder struct {
	fieldReader
	lists   jsonio.ListReader
	table   *column.Table
	columns []*column.Column // by position; nil if ignored
	header  []byte
	styles  []style // by position; nil for messages, whose numbers must be plain
}

// NewDecoder returns a decoder that reads field i into the table's column targets[i], unless that is Ignored.
// A record equal to header is passed over, as files joined with cat and sent line by line hold such records.
func NewDecoder(table *column.Table, dialect Dialect, targets []int, header []byte) *Decoder {
	d := &Decoder{fieldReader: fieldReader{Dialect: dialect}, table: table}
	if len(targets) > 1 { // a single name could well be a value
		d.header = header
	}
	for _, target := range targets {
		if target == Ignored {
			d.columns = append(d.columns, nil)
		} else {
			d.columns = append(d.columns, table.Columns[target])
		}
	}
	return d
}

// NewDecoder returns a decoder for the file's records.
func (l *Layout) NewDecoder(table *column.Table, targets []int) *Decoder {
	d := NewDecoder(table, l.Dialect, targets, l.Header)
	d.styles = l.styles
	return d
}

// Append adds a row for each record in b[start:]. After an error, the caller truncates the table.
func (d *Decoder) Append(b []byte, start int) *column.Error {
	for i := start; i < len(b); i++ {
		if next := d.skipSpaces(b, i); next == len(b) || b[next] == '\n' || b[next] == '\r' {
			i = next
			continue
		}
		if n := len(d.header); n > 0 && bytes.HasPrefix(b[i:], d.header) && (i+n == len(b) || b[i+n] == '\n' || b[i+n] == '\r') {
			i += n
			continue
		}
		var failure *column.Error
		if i, failure = d.record(b, i); failure != nil {
			return failure
		}
	}
	return nil
}

// record reads one record and returns the position of its line end.
func (d *Decoder) record(b []byte, i int) (int, *column.Error) {
	for position := 0; ; position++ {
		var c *column.Column
		if position < len(d.columns) {
			c = d.columns[position]
		}
		end := d.plainField(c, b, i)
		if end == 0 {
			f, fieldEnd, err := d.next(b, i)
			switch end = fieldEnd; {
			case err != nil:
				return 0, failureAt(end, c, err)
			case position >= len(d.columns) && len(f.text) > 0:
				return 0, failureAt(i, nil, fmt.Errorf("more than the %d fields expected", len(d.columns)))
			case c != nil:
				if err := d.store(c, f, position); err != nil {
					return 0, failureAt(i, c, err)
				}
			}
		}
		if end < len(b) && b[end] == d.Separator {
			i = end + 1
			continue
		}
		if position+1 < len(d.columns) {
			return 0, failureAt(end, nil, fmt.Errorf("only %d of the %d fields expected", position+1, len(d.columns)))
		}
		d.table.Rows++
		return end, nil
	}
}

func failureAt(offset int, c *column.Column, cause error) *column.Error {
	failure := &column.Error{Offset: offset, Cause: cause}
	if c != nil {
		failure.Column = c.Name
	}
	return failure
}

// plainField appends the field at b[i:] if it is a number in its usual spelling or a word in ASCII, and returns its end, or else 0.
func (d *Decoder) plainField(c *column.Column, b []byte, i int) int {
	switch {
	case c == nil:
	case c.Kind == column.String && !c.IsNumberText:
		end, separator := i, d.Separator
		for end < len(b) && int8(b[end]) > '"' && b[end] != separator {
			end++
		}
		if end > i && d.endsField(b, end) && c.AppendBytes(b[i:end]) == nil {
			return end
		}
	case d.DecimalComma:
	case c.Kind == column.Float64 || c.Kind == column.Float32:
		if f, end := scalar.FastFloat(b, i); end > 0 && d.endsField(b, end) {
			c.AppendFloat(f)
			return end
		}
	case c.Kind == column.Int || c.Kind == column.Uint:
		if v, end := scalar.FastUint(b, i); end > 0 && v <= c.Max && d.endsField(b, end) {
			c.AppendWord(v)
			return end
		}
	}
	return 0
}

func (d *Decoder) store(c *column.Column, f field, position int) error {
	switch {
	case f.isEmpty():
		c.AppendNull()
		return nil
	case c.Kind == column.List && !scalar.IsMissing(f.text):
		return d.lists.Append(c, f.text)
	case c.IsNumberText && c.Kind == column.String && position < len(d.styles):
		text, err := d.asNumberText(f.text, &d.styles[position])
		if err != nil {
			return err
		}
		return c.AppendText(text)
	case c.Kind > column.Bool:
		return c.AppendText(f.text)
	}
	err := c.AppendText(d.withPoint(f.text))
	if err == nil || position >= len(d.styles) || !errors.Is(err, scalar.ErrNotNumber) {
		return err
	}
	plain, cause := d.undress(f.text, &d.styles[position])
	if plain == nil {
		return cmp.Or(cause, err)
	}
	return c.AppendText(plain)
}
