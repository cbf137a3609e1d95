package emit

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Width is a floating-point type, and the instructions that depend on it.
type Width struct {
	Name, GoType            string
	Bytes                   int
	Broadcast, Compare, Add func(ops ...operand.Op)
}

// The two widths.
var (
	Single = Width{"32", "float32", 4, build.VBROADCASTSS, build.VCMPPS, build.VADDPS}
	Double = Width{"64", "float64", 8, build.VBROADCASTSD, build.VCMPPD, build.VADDPD}
)

// Vectors is a size of register, with the instructions that move it and XOR it.
type Vectors struct {
	New       func() reg.VecVirtual
	Move, Xor func(ops ...operand.Op)
}

// Load returns a new register that holds a copy.
func (s Vectors) Load(from operand.Op) reg.VecVirtual {
	v := s.New()
	s.Move(from, v)
	return v
}

// Zero returns a new register of zeros.
func (s Vectors) Zero() reg.VecVirtual {
	v := s.New()
	s.Xor(v, v, v)
	return v
}
