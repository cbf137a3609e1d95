package mapping

import (
	"encoding/binary"
	"math"
)

// Put returns the writer that encodes what get reads from the source, or nil if get is nil.
func Put[T any](s *Source, get func(row int) (T, error), encode func([]byte, T) []byte) Writer {
	if get == nil {
		return nil
	}
	return func(dst []byte, row int) ([]byte, error) {
		v, err := get(row)
		if err != nil {
			return dst, s.Fault(err)
		}
		return encode(dst, v), nil
	}
}

// Sequence writes the same row with each writer in turn.
func Sequence(writers ...Writer) Writer {
	return func(dst []byte, row int) (_ []byte, err error) {
		for _, write := range writers {
			if dst, err = write(dst, row); err != nil {
				break
			}
		}
		return dst, err
	}
}

// EachItem writes every item of a list or entry of a map.
func (s *Source) EachItem(item Writer) Writer {
	return func(dst []byte, row int) (_ []byte, err error) {
		for i, end := s.Range(row); i < end && err == nil; i++ {
			dst, err = item(dst, i)
		}
		return dst, err
	}
}

// AppendFloat32 appends a float as both Avro and Protobuf hold it.
func AppendFloat32(dst []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(f)))
}

// AppendFloat64 appends a double as both Avro and Protobuf hold it.
func AppendFloat64(dst []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f))
}
