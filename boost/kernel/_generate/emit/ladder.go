package emit

import (
	"math/bits"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Search writes the routine that ranks rows in a search tree of numbers of some width. passed counts
// the keys of a node that a value passes, each one perKey times.
//
// All rows go through one level at a time. A row's steps depend on each other, so this keeps more
// rows in flight than finishing each in turn does.
func Search(w Width, passed func(value, node operand.Mem) reg.GPVirtual, perKey int) {
	const together = 8
	size := w.Bytes
	Routine("search"+w.Name, "ranks []uint32, values, keys []"+w.GoType+", levels []int")
	keys, toRef := Base("keys"), uint8(RefScale/perKey)
	// A rank is kept as a Ref, 8 times the number of keys passed. step returns the next one.
	eachRow := func(label string, step func(value, rank operand.Mem) reg.GPVirtual) {
		ranks, values := Base("ranks"), Base("values")
		Repeat(label, Length("values"), together, func() {
			for i := range together {
				build.MOVL(step(At(values, i*size), At(ranks, 4*i)).As32(), At(ranks, 4*i))
			}
			Advance(values, together*size)
			Advance(ranks, together*4)
		})
	}
	eachRow("root", func(value, _ operand.Mem) reg.GPVirtual {
		rank := passed(value, At(keys, 0))
		build.SHLL(operand.U8(bits.TrailingZeros8(toRef)), rank.As32())
		return rank
	})
	level := Base("levels")
	Repeat("levels", Length("levels"), 1, func() {
		build.ADDQ(At(level, 0), keys)
		Advance(level, 8)
		eachRow("rows", func(value, stored operand.Mem) reg.GPVirtual {
			rank := Field(stored.Base, stored.Disp)
			node := operand.Mem{Base: keys, Index: rank, Scale: RefScale}
			if size == 8 {
				node.Index = build.GP64()
				build.LEAQ(operand.Mem{Base: rank, Index: rank, Scale: 1}, node.Index)
			}
			count := passed(value, node)
			build.IMUL3Q(operand.U32(NodeKeys+1), rank, rank)
			build.LEAQ(operand.Mem{Base: rank, Index: count, Scale: toRef}, rank)
			return rank
		})
	})
	Finish()
}

// Scatter writes the routine that sets each row's bit in the mask of its rank. Each run of so many
// rows has one bit, in the byte that byteOf gives.
func Scatter(rows int, byteOf func(row int) int) {
	Routine("scatter", "rungs []byte, ranks []uint32")
	rungs, ranks, bit := Base("rungs"), Base("ranks"), build.GP32()
	build.MOVL(operand.U32(1), bit)
	Repeat("vectors", Length("ranks"), rows, func() {
		for row := range rows {
			build.ORB(bit.As8(), Mask(rungs, ranks, 4*row).Offset(byteOf(row)))
		}
		Advance(ranks, 4*rows)
		build.ADDL(bit, bit)
	})
	Finish()
}
