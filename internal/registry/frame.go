package registry

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"

	"github.com/windrowml/windrow/internal/column"
)

// A frame names a message's schema. It comes before the payload, or is a header of its own:
//
//	0, and the id in 4 bytes, big-endian; or 1, and the GUID in 16 bytes
//	for Protobuf, zigzag varints: a count, and the indexes that lead to the message in its file; 0 alone means [0]
const (
	magicID, magicGUID = 0, 1
	idSize, guidSize   = 5, 17
)

// The headers that may hold a frame.
const (
	KeyHeader   = "__key_schema_id"
	ValueHeader = "__value_schema_id"
)

var (
	errMagic   = errors.New("not in Schema Registry format: the first byte is not the magic 0, and no header names a schema")
	errJSON    = fmt.Errorf("%w; it looks like plain JSON, which is format: json", errMagic)
	errShort   = errors.New("not in Schema Registry format: too short to name a schema")
	errHeader  = errors.New("the header that names the schema is malformed")
	errIndexes = errors.New("the indexes that name the Protobuf message are malformed, or lead to none in its schema")
)

// id is the start of a frame, without the indexes.
type id string

func (i id) number() uint32 { return binary.BigEndian.Uint32([]byte(i[1:])) }

func (i id) String() string {
	if i[0] == magicID {
		return strconv.FormatUint(uint64(i.number()), 10)
	}
	return fmt.Sprintf("%x-%x-%x-%x-%x", string(i[1:5]), string(i[5:7]), string(i[7:9]), string(i[9:11]), string(i[11:]))
}

// frame is the result of parsing one.
type frame struct {
	idSize, size int
	indexes      []int64
}

// parse reads the frame at the start of b.
func (f *frame) parse(b []byte, format Format) error {
	switch {
	case len(b) > 0 && (b[0] == '{' || b[0] == '['):
		return errJSON
	case len(b) > 0 && b[0] > magicGUID:
		return errMagic
	case len(b) < idSize, b[0] == magicGUID && len(b) < guidSize:
		return errShort
	}
	if f.idSize = idSize; b[0] == magicGUID {
		f.idSize = guidSize
	}
	if f.size, f.indexes = f.idSize, f.indexes[:0]; format != Protobuf {
		return nil
	}
	next := func() int64 {
		v, size := binary.Varint(b[f.size:])
		if size <= 0 {
			return -1
		}
		f.size += size
		return v
	}
	count := next()
	if count == 0 {
		f.indexes = append(f.indexes, 0)
	} else if count < 0 || count > column.MaxDepth {
		return errIndexes
	}
	for range count {
		f.indexes = append(f.indexes, next())
	}
	return nil
}

func appendIndexes(dst []byte, indexes []int64) []byte {
	if len(indexes) == 1 && indexes[0] == 0 {
		return append(dst, 0)
	}
	dst = binary.AppendVarint(dst, int64(len(indexes)))
	for _, index := range indexes {
		dst = binary.AppendVarint(dst, index)
	}
	return dst
}

// LooksFramed reports whether a message starts as one in a registry's format does, and as no text does.
func LooksFramed(message []byte) bool { return len(message) >= idSize && message[0] == magicID }
