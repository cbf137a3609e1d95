// Command generate writes the assembly of package avx2, whose stubs.go documents each routine.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These repeat constants of packages plan and avx2, which this module does not import.
const (
	vectorBytes = 32 // also the rows in a vector of bytes
	maskBytes   = 64
	blockRows   = 512
	refScale    = 8
	stride      = 4
)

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
	double = width{"64", "float64", 8, 4, func(from, to Op) { VBROADCASTSD(from, to) }, VCMPPD, VADDPD}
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
	scatter()
	accumulate()
	joinRanges()
	joinPairs()
	findLeaves()
	addLeaves(single)
	addLeaves(double)
	Generate()
}

// routine begins a function. Slices of records are declared here as []byte.
func routine(name, parameters string) { TEXT(name, NOSPLIT, "func("+parameters+")") }

func finish() {
	VZEROUPPER()
	RET()
}

func base(slice string) reg.Register   { return Load(Param(slice).Base(), GP64()) }
func length(slice string) reg.Register { return Load(Param(slice).Len(), GP64()) }
func integer(name string) reg.Register { return Load(Param(name), GP64()) }

func at(pointer reg.Register, offset int) Mem { return Mem{Base: pointer, Disp: offset} }

// field loads a uint32.
func field(record reg.Register, offset int) reg.GPVirtual {
	r := GP64()
	MOVL(at(record, offset), r.As32())
	return r
}

// mask addresses the mask whose Ref is in a record.
func mask(masks, record reg.Register, offset int) Mem {
	return Mem{Base: masks, Index: field(record, offset), Scale: refScale}
}

func clone(from reg.Register) reg.GPVirtual {
	r := GP64()
	MOVQ(from, r)
	return r
}

func advance(pointer reg.Register, bytes int) { ADDQ(I32(bytes), pointer) }

// repeat runs body, at least once, until steps have used up the count.
func repeat(label string, count reg.Register, step int, body func()) {
	Label(label)
	body()
	SUBQ(I32(step), count)
	JG(LabelRef(label))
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
