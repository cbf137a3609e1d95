// Package keyhash gives each key a number u in [0, 1) that looks random and never changes. Samples and folds are
// ranges of u, so a key stays on its side from run to run, machine to machine and release to release.
//
// The message is the salt and then each part of the key as text, each followed by the byte 0xFF; a null part is the
// byte 0xFE. u is the top 53 bits of the message's XXH3-64, divided by 2^53.
//
// Going by text makes a key independent of the type that carries it: 42 in any integer, float or decimal, "42" in any
// kind of string, and any of those in a dictionary are one key. Numbers have their shortest spelling, booleans are
// true and false, dates are like 2024-01-31, and times are RFC 3339 in UTC, with no trailing zeros in a fraction.
package keyhash

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/zeebo/xxh3"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/render"
)

// Neither byte occurs in UTF-8.
const endOfPart, nullPart = 0xFF, 0xFE

// Hasher hashes keys under one salt. It is for one goroutine at a time.
type Hasher struct {
	message []byte // the salt, with room for a key after it
}

// New returns a hasher. Those with different salts are independent of each other.
func New(salt string) *Hasher {
	return &Hasher{message: slices.Grow(append([]byte(salt), endOfPart), 256)}
}

// Supports reports whether a column of the type can be part of a key.
func Supports(t arrow.DataType) bool {
	t = cell.ValueType(t)
	id := t.ID()
	return arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id) || cell.Text(t) != nil ||
		slices.Contains([]arrow.Type{arrow.NULL, arrow.BOOL, arrow.FIXED_SIZE_BINARY, arrow.DATE32, arrow.DATE64, arrow.TIMESTAMP}, id)
}

// Row returns u for a row that has no key but its number.
func (h *Hasher) Row(number int) float64 {
	return unit(append(strconv.AppendInt(h.message, int64(number), 10), endOfPart))
}

// Append appends u for each row of the key's columns: at least one, of one length and of supported types.
func (h *Hasher) Append(dst []float64, key ...arrow.Array) []float64 {
	texts := make([]render.Cell, len(key))
	for i, part := range key {
		texts[i] = Text(part)
	}
	salted, message := len(h.message), h.message
	for row := range key[0].Len() {
		message = message[:salted]
		for i, part := range key {
			if render.IsNull(part, row) {
				message = append(message, nullPart, endOfPart)
			} else {
				message = append(texts[i](message, row), endOfPart)
			}
		}
		dst = append(dst, unit(message))
	}
	h.message = message[:salted]
	return dst
}

func unit(message []byte) float64 { return float64(xxh3.Hash(message)>>11) / (1 << 53) }

// Text spells a part of a key, without what its written text keeps of its type.
func Text(a arrow.Array) render.Cell {
	text := render.Text(a)
	var mend func(text []byte) []byte
	switch id := cell.ValueType(a.DataType()).ID(); {
	case arrow.IsFloating(id):
		mend = withoutNegativeZero
	case arrow.IsDecimal(id):
		mend = withoutTrailingZeros
	case id == arrow.TIMESTAMP:
		mend = func(text []byte) []byte { return append(bytes.TrimSuffix(text, []byte("Z")), 'Z') }
	default:
		return text
	}
	return func(dst []byte, row int) []byte {
		whole := text(dst, row)
		return append(whole[:len(dst)], mend(whole[len(dst):])...)
	}
}

func withoutNegativeZero(number []byte) []byte {
	if string(number) == "-0" {
		return number[1:]
	}
	return number
}

func withoutTrailingZeros(number []byte) []byte {
	if bytes.IndexByte(number, '.') < 0 {
		return number
	}
	return bytes.TrimSuffix(bytes.TrimRight(number, "0"), []byte("."))
}
