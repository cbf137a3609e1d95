package render

import (
	"bytes"
	"encoding/base64"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/scalar"
)

// CSV writes rows of separated values.
type CSV struct {
	Separator     byte
	DecimalComma  bool
	AllowFormulas bool
}

// AppendHeader appends the fields' names, without a line end.
func (o CSV) AppendHeader(dst []byte, fields []arrow.Field) []byte {
	for i, field := range fields {
		if i > 0 {
			dst = append(dst, o.Separator)
		}
		dst = o.appendText(dst, []byte(field.Name))
	}
	return dst
}

// Row returns each row of the columns as one record, without a line end.
func (o CSV) Row(columns []arrow.Array) Cell {
	cells := make([]Cell, len(columns))
	for i, c := range columns {
		cells[i] = orNull(c, "", o.field(c))
	}
	return func(dst []byte, row int) []byte {
		start := len(dst)
		for i, cell := range cells {
			if i > 0 {
				dst = append(dst, o.Separator)
			}
			dst = cell(dst, row)
		}
		if len(dst)-start < len(cells) { // only nulls: readers would take the line for a blank one
			dst = append(dst, `""`...)
		}
		return dst
	}
}

func (o CSV) field(a arrow.Array) Cell {
	text := Text(a)
	id := a.DataType().ID()
	isNumber := arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id)
	if isNumber && !o.DecimalComma && strings.IndexByte(",;\t|", o.Separator) >= 0 {
		return text
	}
	switch a := a.(type) {
	case *array.Dictionary:
		return throughDictionary(a, o.field(a.Dictionary()))
	case values[[]byte]:
		text = func(dst []byte, row int) []byte { return base64.StdEncoding.AppendEncode(dst, a.Value(row)) }
	}
	var scratch []byte
	return func(dst []byte, row int) []byte {
		scratch = text(scratch[:0], row)
		if !isNumber {
			return o.appendText(dst, scratch)
		}
		if point := bytes.IndexByte(scratch, '.'); point >= 0 && o.DecimalComma {
			scratch[point] = ','
		}
		return o.appendField(dst, scratch, false)
	}
}

func (o CSV) appendText(dst, text []byte) []byte {
	return o.appendField(dst, text, !o.AllowFormulas && isFormula(text))
}

// isFormula reports whether a spreadsheet could run text. A signed number is harmless.
func isFormula(text []byte) bool {
	trimmed := bytes.TrimLeft(text, " \t\r\n")
	if len(trimmed) == 0 || strings.IndexByte("=+-@", trimmed[0]) < 0 {
		return false
	}
	_, isNumber := scalar.ParseDecimal(trimmed)
	return !isNumber
}

// mustQuote holds every usual separator, as a spreadsheet may split on another than ours, and so start a cell, and
// with it a formula, in the middle of a text.
var mustQuote = [256]bool{'"': true, '\n': true, '\r': true, ',': true, ';': true, '\t': true}

func (o CSV) appendField(dst, text []byte, asText bool) []byte {
	quote := asText || len(text) == 0 || text[0] == ' ' || text[0] == '#' || text[len(text)-1] == ' '
	for i := 0; i < len(text) && !quote; i++ {
		quote = mustQuote[text[i]] || text[i] == o.Separator
	}
	if !quote {
		return append(dst, text...)
	}
	if dst = append(dst, '"'); asText {
		dst = append(dst, '\'')
	}
	for _, c := range text {
		if dst = append(dst, c); c == '"' {
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
