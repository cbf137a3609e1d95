package spillmap

import (
	"math/rand/v2"

	"github.com/apache/arrow/go/v15/arrow"
)

const leastSlots = 512

// index is a hash table with linear probing. A slot is a key's hash and then its record's address, or zero.
type index struct {
	memory []byte
	slots  []uint64
	used   int
	seed   uint64 // keeps anyone from choosing keys that collide
}

func (x *index) bytes() int           { return len(x.memory) }
func (x *index) home(hash uint32) int { return int(hash) & (len(x.slots) - 1) }
func (x *index) after(slot int) int   { return (slot + 1) & (len(x.slots) - 1) }

func (x *index) at(slot int) (hash, address uint32) {
	return uint32(x.slots[slot] >> 32), uint32(x.slots[slot])
}

// set may move every slot.
func (x *index) set(slot int, hash, address uint32) {
	if x.slots[slot] == 0 {
		x.used++
	}
	if x.slots[slot] = uint64(hash)<<32 | uint64(address); x.used > len(x.slots)/4*3 {
		x.resize(2 * len(x.slots))
	}
}

func (x *index) resize(slots int) {
	old := *x
	if old.memory == nil {
		x.seed = rand.Uint64()
	}
	x.memory = allocate(8 * slots)
	x.slots = arrow.Uint64Traits.CastFromBytes(x.memory)
	for _, content := range old.slots {
		if content == 0 {
			continue
		}
		slot := x.home(uint32(content >> 32))
		for x.slots[slot] != 0 {
			slot = x.after(slot)
		}
		x.slots[slot] = content
	}
	old.free()
}

// remove may move every slot: later ones go back into the gap, where a search for them would otherwise stop.
func (x *index) remove(gap int) {
	mask := len(x.slots) - 1
	for slot := x.after(gap); x.slots[slot] != 0; slot = x.after(slot) {
		if hash, _ := x.at(slot); (slot-x.home(hash))&mask >= (slot-gap)&mask {
			x.slots[gap], gap = x.slots[slot], slot
		}
	}
	x.slots[gap] = 0
	if x.used--; x.used < len(x.slots)/8 && len(x.slots) > leastSlots {
		x.resize(len(x.slots) / 2)
	}
}

func (x *index) free() {
	release(x.memory)
	*x = index{}
}
