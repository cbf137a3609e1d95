package kernel

import (
	"github.com/windrowml/windrow/boost/kernel/internal/avx2"
	"github.com/windrowml/windrow/boost/kernel/internal/avx512"
	"github.com/windrowml/windrow/boost/kernel/internal/isa"
	"github.com/windrowml/windrow/boost/kernel/internal/neon"
	"github.com/windrowml/windrow/boost/kernel/internal/portable"
)

// sets lists the instruction sets, slowest first.
var sets = []isa.Set{
	portable.Set(),
	avx2.Set(),
	avx512.Set(),
	neon.Set(),
}
