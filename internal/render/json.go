package render

import (
	"encoding/base64"
	"unicode/utf8"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/scalar"
)

// JSON returns each row as a JSON value.
func JSON(a arrow.Array) Cell { return orNull(a, "null", jsonValue(a)) }

func jsonValue(a arrow.Array) Cell {
	if cell := literal(a); cell != nil {
		return cell
	}
	switch a := a.(type) {
	case *array.Float64:
		return func(dst []byte, row int) []byte { return AppendJSONFloat(dst, a.Value(row), 64) }
	case *array.Float32:
		return func(dst []byte, row int) []byte { return AppendJSONFloat(dst, float64(a.Value(row)), 32) }
	case *array.Float16:
		return func(dst []byte, row int) []byte { return AppendJSONFloat(dst, float64(a.Value(row).Float32()), 32) }
	case *array.String:
		return func(dst []byte, row int) []byte { return AppendJSONString(dst, a.Value(row)) }
	case values[[]byte]:
		return func(dst []byte, row int) []byte {
			return append(base64.StdEncoding.AppendEncode(append(dst, '"'), a.Value(row)), '"')
		}
	case *array.Dictionary:
		return throughDictionary(a, jsonValue(a.Dictionary()))
	case *array.Map:
		key, item := quoted(orNull(a.Keys(), "", Text(a.Keys()))), JSON(a.Items())
		return sequence(a, '{', '}', func(dst []byte, i int) []byte { return item(append(key(dst, i), ':'), i) })
	case array.ListLike:
		return sequence(a, '[', ']', JSON(a.ListValues()))
	case *array.Struct:
		fields := a.DataType().(*arrow.StructType).Fields()
		columns := make([]arrow.Array, len(fields))
		for i := range columns {
			columns[i] = a.Field(i)
		}
		return Object(Keys(fields), columns)
	}
	return quoted(Text(a))
}

// Keys returns the text that precedes each field's value in an object.
func Keys(fields []arrow.Field) []string {
	keys := make([]string, len(fields))
	for i, field := range fields {
		if keys[i] = string(AppendJSONString(nil, field.Name)) + ":"; i > 0 {
			keys[i] = "," + keys[i]
		}
	}
	return keys
}

// Object returns each row of the columns as one JSON object.
func Object(keys []string, columns []arrow.Array) Cell {
	cells := make([]Cell, len(columns))
	for i, c := range columns {
		cells[i] = JSON(c)
	}
	return func(dst []byte, row int) []byte {
		dst = append(dst, '{')
		for i, cell := range cells {
			dst = cell(append(dst, keys[i]...), row)
		}
		return append(dst, '}')
	}
}

func sequence(a array.ListLike, opener, closer byte, item Cell) Cell {
	return func(dst []byte, row int) []byte {
		dst = append(dst, opener)
		start, end := ListRange(a, row)
		for i := start; i < end; i++ {
			if i > start {
				dst = append(dst, ',')
			}
			dst = item(dst, i)
		}
		return append(dst, closer)
	}
}

func quoted(text Cell) Cell {
	var scratch []byte
	return func(dst []byte, row int) []byte {
		scratch = text(scratch[:0], row)
		return AppendJSONString(dst, scratch)
	}
}

// AppendJSONFloat quotes NaN and the infinities, for which JSON has no number.
func AppendJSONFloat(dst []byte, f float64, size int) []byte {
	if f-f == 0 {
		return scalar.AppendFloat(dst, f, size)
	}
	return append(scalar.AppendFloat(append(dst, '"'), f, size), '"')
}

var isPlainInJSON = func() (plain [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		plain[c] = c != '"' && c != '\\'
	}
	return plain
}()

// AppendJSONString appends s in quotes, with U+FFFD for bytes that are not UTF-8.
func AppendJSONString[T string | []byte](dst []byte, s T) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	done := 0
	for i := 0; i < len(s); i++ {
		c := s[i]
		if isPlainInJSON[c] {
			continue
		}
		if c >= utf8.RuneSelf {
			if _, size := utf8.DecodeRuneInString(string(s[i:min(i+utf8.UTFMax, len(s))])); size > 1 {
				i += size - 1
				continue
			}
		}
		dst, done = append(dst, s[done:i]...), i+1
		switch {
		case c >= utf8.RuneSelf:
			dst = utf8.AppendRune(dst, utf8.RuneError)
		case c == '\n':
			dst = append(dst, `\n`...)
		case c == '\r':
			dst = append(dst, `\r`...)
		case c == '\t':
			dst = append(dst, `\t`...)
		case c < ' ':
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		default:
			dst = append(dst, '\\', c)
		}
	}
	return append(append(dst, s[done:]...), '"')
}
