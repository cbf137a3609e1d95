//go:build !unix

package spillmap

func allocate(bytes int) []byte { return make([]byte, bytes) }

func release([]byte) {}
