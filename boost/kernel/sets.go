package kernel

import (
	"github.com/windrowml/windrow/boost/kernel/internal/avx2"
	"github.com/windrowml/windrow/boost/kernel/internal/isa"
)

// sets lists the instruction sets, slowest first.
var sets = []isa.Set{
	avx2.Set(),
}
