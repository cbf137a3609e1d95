package cell

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
)

const (
	// maxShortcuts is the most names for which the table stays in a core's cache.
	maxShortcuts = 1024
	// Three words hold the whole of a name up to this length.
	maxShortcutBytes = 24
)

// shortcuts finds short names with no branch that depends on the name, where a map mispredicts several.
// Each name has one possible slot. Those that lose theirs to another are left to the map.
type shortcuts struct {
	slots []shortcut
	salt  uint64
	shift uint8
}

type shortcut struct {
	first, middle, last uint64
	length, code        int32
}

// window starts with a name. Its fixed size spares the bounds checks.
type window [40]byte

// cuts says for each length where a name's last word starts, and which bytes of a word are the name's.
var cuts = func() (cuts [32]struct{ last, mask uint64 }) {
	for length := range cuts {
		cuts[length].last, cuts[length].mask = uint64(max(length-8, 0)), 1<<(8*length)-1
	}
	return cuts
}()

// words may return anything for a name that is too long, since no slot has its length.
func (w *window) words(length int32) (first, middle, last uint64) {
	cut := &cuts[length&31]
	at := cut.last & 31
	return w.word(0) & cut.mask, w.word(at/2) & cut.mask, w.word(at) & cut.mask
}

func (w *window) word(at uint64) uint64 { return binary.LittleEndian.Uint64(w[at : at+8]) }

func (s *shortcuts) slot(first, middle, last uint64) *shortcut {
	return &s.slots[(first+bits.RotateLeft64(middle, 21)+bits.RotateLeft64(last, 42))*s.salt>>(s.shift&63)]
}

// find writes the codes of the leading names that have a shortcut, and returns their number.
func (s *shortcuts) find(dst, offsets []int32, data []byte) int {
	start, ends := offsets[0], offsets[1:][:len(dst)]
	for i, end := range ends {
		if int(start) > len(data)-len(window{}) {
			return i
		}
		first, middle, last := (*window)(data[start:]).words(end - start)
		slot := s.slot(first, middle, last)
		if slot.first != first || slot.middle != middle || slot.last != last || slot.length != end-start {
			return i
		}
		dst[i], start = slot.code, end
	}
	return len(dst)
}

// newShortcuts tries a few salts, and keeps the one that places the most names.
func newShortcuts(names []string) (best shortcuts) {
	if len(names) > maxShortcuts {
		return best
	}
	size, salts, leastLost := bits.Len(uint(len(names)))+2, rand.NewPCG(1, 2), len(names)+1
	for try := 0; try < 16 && leastLost > 0; try++ {
		s, lost := shortcuts{make([]shortcut, 1<<size), salts.Uint64() | 1, uint8(64 - size)}, 0
		for i := range s.slots {
			s.slots[i].code = Missing // an unused slot is that of the empty name
		}
		for code, name := range names {
			if len(name) > maxShortcutBytes {
				continue
			}
			var w window
			first, middle, last := w.words(int32(copy(w[:], name)))
			if slot := s.slot(first, middle, last); slot.code == Missing || name == "" {
				*slot = shortcut{first, middle, last, int32(len(name)), int32(code)}
			} else {
				lost++
			}
		}
		if lost < leastLost {
			best, leastLost = s, lost
		}
	}
	return best
}
