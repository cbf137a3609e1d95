// Command generate writes the assembly of package avx2, whose stubs.go documents each routine.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/windrowml/windrow/boost/kernel/_generate/emit"
)

const vectorBytes = 32 // also the rows in a vector of bytes

// width is a floating-point type, and the instructions that depend on it.
type width struct {
	name, goType string
	bytes        int
	maxPages     int // as in package avx2
	broadcast    func(from, to Op)
	compare      func(ops ...Op)
	add          func(ops ...Op)
}

var (
	single = width{"32", "float32", 4, 8, func(from, to Op) { VBROADCASTSS(from, to) }, VCMPPS, VADDPS}
	double = width{"64", "float64", 8, 2, func(from, to Op) { VBROADCASTSD(from, to) }, VCMPPD, VADDPD}
)

func (w width) lanes() int { return vectorBytes / w.bytes }

func main() {
	ConstraintExpr("!noasm")
	narrow()
	widen()
	for _, w := range []width{single, double} {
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
	addLeaves(single)
	addLeaves(double)
	scanTrees()
	passes()
	Generate()
}

func load(from Mem) reg.VecVirtual {
	v := YMM()
	VMOVDQU(from, v)
	return v
}

func zero() reg.VecVirtual {
	v := YMM()
	VPXOR(v, v, v)
	return v
}

// everyByte returns a vector of one repeated byte.
func everyByte(b uint8) reg.VecVirtual {
	r, v := GP32(), YMM()
	MOVL(U32(b), r)
	VMOVD(r, v.AsX())
	VPBROADCASTB(v.AsX(), v)
	return v
}
