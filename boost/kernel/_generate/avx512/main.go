// Command avx512 writes the assembly of package avx512, whose stubs document each routine.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/windrowml/windrow/boost/kernel/_generate/emit"
)

const (
	vectorBytes = 64 // also the rows in a vector of bytes
	dwords      = vectorBytes / 4
)

// The truth tables of VPTERNLOGD's operands, to write its functions with.
const third, second, target uint8 = 0xaa, 0xcc, 0xf0

var zmm = emit.Vectors{New: ZMM, Move: VMOVDQU32, Xor: VPXORD}

func main() {
	ConstraintExpr("!noasm")
	for _, w := range []emit.Width{emit.Single, emit.Double} {
		compareAll(w)
		search(w)
		addLeaves(w)
	}
	scatter()
	accumulate()
	joinRanges()
	joinPairs()
	findLeaves()
	Generate()
}

func everyDword(value uint32) reg.VecVirtual {
	r, v := GP32(), ZMM()
	MOVL(U32(value), r)
	VPBROADCASTD(r, v)
	return v
}

func vector(pointer reg.Register, index int) Mem { return emit.At(pointer, index*vectorBytes) }
