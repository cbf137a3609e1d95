package history

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
)

const word = 8

// The words of entries. Rows and inner entries start alike.
const (
	entryTime, entryNumber = 0, 1
	rowValues              = 2
	innerFirst, innerPage  = 2, 3
	innerSummary           = 4

	wordsPerHash                      = 3
	hashValue, hashBefore, hashLatest = 0, 1, 2
)

// never is earlier than any row.
const never = math.MinInt64

// ErrDamaged says that a stored record is missing or has the wrong length.
var ErrDamaged = errors.New("the state is damaged")

// entry is a row or an inner entry, as stored.
type entry []byte

func (e entry) int(at int) int64     { return int64(binary.LittleEndian.Uint64(e[at*word:])) }
func (e entry) float(at int) float64 { return math.Float64frombits(uint64(e.int(at))) }
func (e entry) set(at int, v int64)  { binary.LittleEndian.PutUint64(e[at*word:], uint64(v)) }
func (e entry) time() int64          { return e.int(entryTime) }
func (e entry) place() place         { return place{e.time(), e.int(entryNumber)} }

func appendWords(to []byte, words ...int64) []byte {
	for _, w := range words {
		to = binary.LittleEndian.AppendUint64(to, uint64(w))
	}
	return to
}

func appendFloats(to []byte, floats []float64) []byte {
	for _, f := range floats {
		to = binary.LittleEndian.AppendUint64(to, math.Float64bits(f))
	}
	return to
}

// place orders the rows of a key: by time, and then by arrival.
type place struct{ time, number int64 }

func (p place) compare(q place) int {
	return cmp.Or(cmp.Compare(p.time, q.time), cmp.Compare(p.number, q.number))
}

// hashAt returns the first of a row's words for a distinct column.
func (l *layout) hashAt(column int) int { return rowValues + l.Numbers + wordsPerHash*column }

func (l *layout) carried(row entry) []byte { return row[l.rowBytes+2:] }

// split appends the entries of a node, and reports whether they fill it.
func (l *layout) split(to []entry, node []byte, height int) ([]entry, bool) {
	fixed := word * (innerSummary + l.slots)
	if height == 0 {
		fixed = l.rowBytes
	}
	for len(node) > 0 {
		size := fixed
		if height == 0 && l.carries {
			if size += 2; size <= len(node) {
				size += int(binary.LittleEndian.Uint16(node[fixed:]))
			}
		}
		if size > len(node) {
			return to, false
		}
		to, node = append(to, node[:size:size]), node[size:]
	}
	return to, true
}

func join(to []byte, entries []entry) []byte {
	for _, e := range entries {
		to = append(to, e...)
	}
	return to
}
