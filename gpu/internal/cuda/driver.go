//go:build cuda

package cuda

// #cgo LDFLAGS: -lcuda
// #include <cuda.h>
import "C"

import (
	"errors"
	"fmt"
	"unsafe"

	"gorgonia.org/cu"
)

// This file holds the driver calls that the binding lacks.

const maxSharedMemoryOptIn cu.DeviceAttribute = C.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN

// allocPinned returns page-locked host memory. cu.MemFreeHost frees it.
func allocPinned(bytes int) (unsafe.Pointer, error) {
	var p unsafe.Pointer
	err := driverError(C.cuMemAllocHost(&p, C.size_t(bytes)))
	return p, err
}

// allowSharedMemory lifts a kernel's default limit of 48 KB a block.
func allowSharedMemory(fn cu.Function, bytes int) error {
	// A cu.Function is a CUfunction and nothing else, but does not expose it.
	var _ [unsafe.Sizeof(fn)]byte = [unsafe.Sizeof(C.CUfunction(nil))]byte{}
	handle := *(*C.CUfunction)(unsafe.Pointer(&fn))
	return driverError(C.cuFuncSetAttribute(handle, C.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, C.int(bytes)))
}

// driverError gives a result the binding's own unexported error type.
func driverError(result C.CUresult) error {
	if result == C.CUDA_SUCCESS {
		return nil
	}
	return convert(cu.Success, int(result))
}

func convert[T ~int](_ T, n int) T { return T(n) }

// failed names the step that a driver call failed in, and adds the driver's own explanation.
func failed(step string, err error) error {
	if err == nil {
		return nil
	}
	code := cu.Success
	var text *C.char
	if errors.As(err, &code) && C.cuGetErrorString(C.CUresult(code), &text) == C.CUDA_SUCCESS {
		return fmt.Errorf("%s: %s (%w)", step, C.GoString(text), err)
	}
	return fmt.Errorf("%s: %w", step, err)
}
