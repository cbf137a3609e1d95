// Command generate writes the assembly of package avx2, whose stubs document each routine.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/windrowml/windrow/boost/kernel/_generate/emit"
)

const vectorBytes = 32 // also the rows in a vector of bytes

func lanes(w emit.Width) int { return vectorBytes / w.Bytes }

var ymm = emit.Vectors{
	New: YMM, Move: func(ops ...Op) { VMOVDQU(ops[0], ops[1]) }, Xor: func(ops ...Op) { VPXOR(ops[0], ops[1], ops[2]) },
}

func main() {
	ConstraintExpr("!noasm")
	narrow()
	widen()
	for _, w := range []emit.Width{emit.Single, emit.Double} {
		compareAll(w)
		search(w)
	}
	emit.Scatter(vectorBytes, func(row int) int { return row })
	accumulate()
	joinRanges()
	joinPairs()
	matchSets()
	findLeaves()
	readLevels()
	addLeaves(emit.Single)
	addLeaves(emit.Double)
	scanTrees()
	passes()
	Generate()
}

// everyByte returns a vector of one repeated byte.
func everyByte(b uint8) reg.VecVirtual {
	r, v := GP32(), YMM()
	MOVL(U32(b), r)
	VMOVD(r, v.AsX())
	VPBROADCASTB(v.AsX(), v)
	return v
}
