// Package emit holds what the generators of x86 assembly share.
package emit

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Routine begins a function. Slices of records are declared here as []byte.
func Routine(name, parameters string) { build.TEXT(name, build.NOSPLIT, "func("+parameters+")") }

// Finish ends a function.
func Finish() {
	build.VZEROUPPER()
	build.RET()
}

// Base loads the address of a slice parameter.
func Base(slice string) reg.Register { return build.Load(build.Param(slice).Base(), build.GP64()) }

// Length loads the length of a slice parameter.
func Length(slice string) reg.Register { return build.Load(build.Param(slice).Len(), build.GP64()) }

// Integer loads an int parameter.
func Integer(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// At addresses memory so many bytes after a pointer.
func At(pointer reg.Register, offset int) operand.Mem {
	return operand.Mem{Base: pointer, Disp: offset}
}

// Field loads a uint32.
func Field(record reg.Register, offset int) reg.GPVirtual {
	r := build.GP64()
	build.MOVL(At(record, offset), r.As32())
	return r
}

// Mask addresses the mask whose Ref is in a record.
func Mask(masks, record reg.Register, offset int) operand.Mem {
	return operand.Mem{Base: masks, Index: Field(record, offset), Scale: RefScale}
}

// Pair addresses the two masks of a plan.Pair. One load brings both Refs, as loads are what the loops run out of.
func Pair(masks reg.Register, pair operand.Mem) (first, second operand.Mem) {
	a, b := build.GP64(), build.GP64()
	build.MOVQ(pair, b)
	build.MOVL(b.As32(), a.As32())
	build.SHRQ(operand.U8(32), b)
	return operand.Mem{Base: masks, Index: a, Scale: RefScale}, operand.Mem{Base: masks, Index: b, Scale: RefScale}
}

// Copy returns a copy of a general register.
func Copy(from reg.Register) reg.GPVirtual {
	r := build.GP64()
	build.MOVQ(from, r)
	return r
}

// Advance moves a pointer.
func Advance(pointer reg.Register, bytes int) { build.ADDQ(operand.I32(bytes), pointer) }

// Repeat runs body, at least once, until steps have used up the count.
func Repeat(label string, count reg.Register, step int, body func()) {
	build.Label(label)
	body()
	build.SUBQ(operand.I32(step), count)
	build.JG(operand.LabelRef(label))
}
