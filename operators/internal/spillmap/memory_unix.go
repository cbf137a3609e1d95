//go:build unix

package spillmap

import "golang.org/x/sys/unix"

// allocate returns zeros from outside Go's heap, or from inside it if the system refuses.
func allocate(bytes int) []byte {
	memory, err := unix.Mmap(-1, 0, bytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return make([]byte, bytes)
	}
	return memory
}

func release(memory []byte) {
	_ = unix.Munmap(memory) // which declines what it did not map
}
