// Package sized writes and reads bytes that have their length in front, as a uvarint. Stored formats depend on it.
package sized

import "encoding/binary"

// Append appends a value and its length.
func Append(to, value []byte) []byte {
	return append(binary.AppendUvarint(to, uint64(len(value))), value...)
}

// Cut returns the first value and what follows it, unless the bytes end too soon.
func Cut(from []byte) (value, rest []byte, ok bool) {
	size, n := binary.Uvarint(from)
	if n <= 0 || size > uint64(len(from)-n) {
		return nil, nil, false
	}
	return from[n:][:size], from[n+int(size):], true
}
