// Command logistic writes the assembly of package loss, whose logistic_amd64.go documents it.
package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These repeat constants of package loss, which this module does not import.
const (
	expBits         = 8
	expSteps        = 1 << expBits
	smallestHessian = 1e-16
)

func main() {
	ConstraintExpr("!noasm")
	TEXT("logisticFours", NOSPLIT, "func(dst []byte, margins, labels, weights []float64, powers *byte)")
	dst, count := Load(Param("dst").Base(), GP64()), Load(Param("dst").Len(), GP64())
	margins, labels := Load(Param("margins").Base(), GP64()), Load(Param("labels").Base(), GP64())
	weights, weighted := Load(Param("weights").Base(), GP64()), Load(Param("weights").Len(), GP64())
	powers, row := Load(Param("powers"), GP64()), GP64()
	at := func(base reg.Register) Mem { return Mem{Base: base, Index: row, Scale: 8} }
	read := func(base reg.Register) reg.VecVirtual {
		x := XMM()
		VCVTPD2PSY(at(base), x)
		return x
	}
	XORL(row.As32(), row.As32())

	// A minimum or a maximum gives its first operand if that is NaN.
	Label("loop")
	x := narrow(VXORPS, single(float32(math.Copysign(0, -1))), read(margins))
	x = narrow(VMAXPS, narrow(VMINPS, x, single(88.7)), single(-110))
	one := single(1)
	p := narrow(VDIVPS, narrow(VADDPS, one, exponential(x, powers)), one)
	grad := narrow(VSUBPS, read(labels), p)
	hess := narrow(VMAXPS, narrow(VMULPS, p, narrow(VSUBPS, p, one)), single(smallestHessian))
	TESTQ(weighted, weighted)
	JE(LabelRef("store"))
	weight := read(weights)
	VMULPS(weight, grad, grad)
	VMULPS(weight, hess, hess)

	Label("store")
	VMOVUPS(narrow(VUNPCKLPS, hess, grad), at(dst))
	VMOVUPS(narrow(VUNPCKHPS, hess, grad), at(dst).Offset(16))
	ADDQ(I8(4), row)
	CMPQ(row, count)
	JL(LabelRef("loop"))
	VZEROUPPER()
	RET()
	Generate()
}

// exponential takes the steps of loss.exponentiate.
func exponential(x reg.VecVirtual, powers reg.Register) reg.VecVirtual {
	rounder := double(3 << 51)
	steps := wide(VMULPD, double(expSteps/math.Ln2), wide(VCVTPS2PD, x))
	rounded := wide(VADDPD, rounder, steps)
	r := wide(VMULPD, double(math.Ln2/expSteps), wide(VSUBPD, wide(VSUBPD, rounder, rounded), steps))
	index, all, power := wide(VPAND, broadcast(expSteps-1), rounded), broadcast(math.MaxUint64), wide(VPXOR, r, r)
	VPGATHERQQ(all, Mem{Base: powers, Index: index, Scale: 8}, power)
	VPXOR(index, all, all) // keeps both alive, as a gather's three registers must differ
	power = wide(VPADDQ, power, wide(VPSLLQ, U8(52), wide(VPSRLQ, U8(expBits), rounded)))
	curve := wide(VMULPD, wide(VMULPD, r, r), wide(VADDPD, double(0.5), wide(VMULPD, double(1.0/6), r)))
	result := XMM()
	VCVTPD2PSY(wide(VMULPD, power, wide(VADDPD, curve, wide(VADDPD, double(1), r))), result)
	return result
}

// narrow and wide return a new vector that holds the result of an instruction.
func narrow(instruction any, operands ...Op) reg.VecVirtual {
	return into(XMM(), instruction, operands)
}
func wide(instruction any, operands ...Op) reg.VecVirtual { return into(YMM(), instruction, operands) }

func into(result reg.VecVirtual, instruction any, operands []Op) reg.VecVirtual {
	if fixed, ok := instruction.(func(_, _, _ Op)); ok {
		fixed(operands[0], operands[1], result)
	} else {
		instruction.(func(...Op))(append(operands, result)...)
	}
	return result
}

func single(x float32) reg.VecVirtual {
	return narrow(VBROADCASTSS, constant(uint64(math.Float32bits(x))))
}

func double(x float64) reg.VecVirtual { return broadcast(math.Float64bits(x)) }

func broadcast(bits uint64) reg.VecVirtual { return wide(VBROADCASTSD, constant(bits)) }

var (
	constants     = GLOBL("constants", RODATA|NOPTR)
	constantBytes int
)

func constant(bits uint64) Mem {
	DATA(constantBytes, U64(bits))
	constantBytes += 8
	return constants.Offset(constantBytes - 8)
}
