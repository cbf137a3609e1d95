//go:build !amd64 || noasm

package avx512

import (
	"errors"

	"github.com/windrowml/windrow/boost/kernel/internal/isa"
)

// Set describes the kernel.
func Set() isa.Set {
	return isa.Set{Name: name, Unavailable: errors.New("this build has no AVX-512 code")}
}
