package rows

import (
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// shortValue is the length up to which one move of a fixed size beats a call to copy.
const shortValue = 16

func (t *taking) allocate(size int) *memory.Buffer {
	buffer := memory.NewResizableBuffer(t.mem)
	buffer.Resize(size)
	return buffer
}

// source returns the bytes of one of the input's buffers, which an array with no values may lack.
func (t *taking) source(index int) []byte {
	if buffers := t.from.Buffers(); index < len(buffers) && buffers[index] != nil {
		return buffers[index].Bytes()
	}
	return nil
}

func (t *taking) takeValidity() {
	if len(t.source(0)) > 0 && t.from.NullN() != 0 {
		t.buffers[0] = t.takeBits(0)
		t.nulls = len(t.chosen) - bitutil.CountSetBits(t.buffers[0].Bytes(), 0, len(t.chosen))
	}
}

func (t *taking) takeBits(index int) *memory.Buffer {
	buffer := t.allocate((len(t.chosen) + 7) / 8)
	from, to := t.source(index), buffer.Bytes()
	for i := range to {
		var packed byte
		for bit, row := range t.chosen[i*8 : min(i*8+8, len(t.chosen))] {
			at := uint(t.first + int(row))
			packed |= from[at/8] >> (at % 8) & 1 << (bit & 7)
		}
		to[i] = packed
	}
	return buffer
}

// takeFixed takes the buffers that follow the validity, whose elements have these widths in bytes.
func (t *taking) takeFixed(widths ...int) {
	for i, width := range widths {
		t.buffers[i+1] = t.allocate(len(t.chosen) * width)
		if len(t.chosen) == 0 {
			continue
		}
		from, to := t.source(i + 1)[t.first*width:], t.buffers[i+1].Bytes()
		if t.unbroken {
			copy(to, from[int(t.chosen[0])*width:])
			continue
		}
		switch width {
		case 1:
			gather(to, from, t.chosen)
		case 2:
			gather(arrow.GetData[uint16](to), arrow.GetData[uint16](from), t.chosen)
		case 4:
			gather(arrow.GetData[uint32](to), arrow.GetData[uint32](from), t.chosen)
		case 8:
			gather(arrow.GetData[uint64](to), arrow.GetData[uint64](from), t.chosen)
		default:
			for at, row := range t.chosen {
				copy(to[at*width:][:width], from[int(row)*width:])
			}
		}
	}
}

func gather[T any](to, from []T, chosen []int32) {
	to = to[:len(chosen)]
	for i, row := range chosen {
		to[i] = from[row]
	}
}

// takeOffsets writes the new offsets. It returns the old ones from row 0 on, and the new total.
func takeOffsets[Offset int32 | int64](t *taking) (from []Offset, total Offset) {
	t.buffers[1] = t.allocate((len(t.chosen) + 1) * len(arrow.GetBytes([]Offset{0})))
	to := arrow.GetData[Offset](t.buffers[1].Bytes())
	if to[0] = 0; len(t.chosen) == 0 {
		return nil, 0
	}
	from = arrow.GetData[Offset](t.source(1))[t.first:]
	for i, row := range t.chosen {
		total += from[row+1] - from[row]
		to[i+1] = total
	}
	return from, total
}

func takeBytes[Offset int32 | int64](t *taking) {
	offsets, total := takeOffsets[Offset](t)
	t.buffers[2] = t.allocate(int(total))
	from, to := t.source(2), t.buffers[2].Bytes()
	if t.unbroken {
		copy(to, from[offsets[t.chosen[0]]:])
		return
	}
	for _, row := range t.chosen {
		rest, size := from[offsets[row]:], offsets[row+1]-offsets[row]
		if size <= shortValue && len(rest) >= shortValue && len(to) >= shortValue {
			*(*[shortValue]byte)(to) = [shortValue]byte(rest) // the next value overwrites the excess
		} else {
			copy(to, rest[:size])
		}
		to = to[size:]
	}
}
