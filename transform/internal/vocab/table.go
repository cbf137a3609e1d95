// Package vocab turns terms into column numbers and counts them, without allocating.
//
// A Table numbers the terms that it was given, Bucket numbers any term by its hash, and a Tally adds up one row's
// numbers and gives them back in order.
package vocab

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
)

// Table numbers terms from 0, in the order in which they were added. Find is safe for concurrent use; Add is not.
//
// Most terms are short, so a slot holds a term's first eight bytes, and such a look-up touches one cache line.
type Table struct {
	terms []string
	slots []slot // a power of two, at most half full
	// Random seeds keep chosen terms from colliding. No result depends on them.
	salt uint64
	seed maphash.Seed
}

type slot struct {
	head   uint64
	length uint32
	number int32 // plus one, so that 0 marks a free slot
}

// NewTable returns a table of the given terms. A repeated one keeps its first number, so Len may be smaller.
func NewTable(terms ...string) *Table {
	t := &Table{slots: make([]slot, 2<<bits.Len(uint(len(terms)))), salt: rand.Uint64(), seed: maphash.MakeSeed()}
	var buffer []byte
	for _, term := range terms {
		buffer = append(buffer[:0], term...)
		t.Add(buffer)
	}
	return t
}

// Len returns the number of terms.
func (t *Table) Len() int { return len(t.terms) }

// Terms returns the terms by number. The caller must not change them.
func (t *Table) Terms() []string { return t.terms }

// Find returns a term's number, or -1.
func (t *Table) Find(term []byte) int32 { return t.slotOf(term).number - 1 }

// Add returns a term's number, which for a new term is the former Len.
func (t *Table) Add(term []byte) int32 {
	s := t.slotOf(term)
	if s.number > 0 {
		return s.number - 1
	}
	t.terms = append(t.terms, string(term))
	*s = slot{head(term), uint32(len(term)), int32(len(t.terms))}
	if 2*len(t.terms) > len(t.slots) {
		t.grow()
	}
	return int32(len(t.terms) - 1)
}

func (t *Table) grow() {
	old := t.slots
	t.slots = make([]slot, 2*len(old))
	var buffer []byte
	for _, s := range old {
		if s.number > 0 {
			buffer = append(buffer[:0], t.terms[s.number-1]...)
			*t.slotOf(buffer) = s
		}
	}
}

// slotOf returns the slot that holds a term, or else the free one where it belongs.
func (t *Table) slotOf(term []byte) *slot {
	first, n := head(term), len(term)
	var rest uint64
	switch {
	case n > 16:
		rest = maphash.Bytes(t.seed, term)
	case n > 8:
		rest = binary.LittleEndian.Uint64(term[n-8:])
	}
	hash := mix(mix(first^t.salt, rest^bits.RotateLeft64(t.salt, 32)^0xa0761d6478bd642f)+uint64(n), 0x9e3779b97f4a7c15)
	for mask := uint64(len(t.slots) - 1); ; hash++ {
		s := &t.slots[hash&mask]
		if s.number == 0 || s.head == first && s.length == uint32(n) && (n <= 8 || t.terms[s.number-1] == string(term)) {
			return s
		}
	}
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

// head returns the first eight bytes, with zeros for those that the term lacks. It reads into spare capacity
// where it can, because a branch on the length would be mispredicted for every other word.
func head(term []byte) (word uint64) {
	if cap(term) >= 8 {
		return binary.LittleEndian.Uint64(term[:8]) & (1<<(8*uint(len(term))) - 1)
	}
	for i, b := range term {
		word |= uint64(b) << (8 * i)
	}
	return word
}
