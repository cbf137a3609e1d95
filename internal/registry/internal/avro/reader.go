package avro

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/registry/internal/mapping"
)

var (
	errEnd     = errors.New("invalid Avro: the message ends too soon")
	errExtra   = errors.New("invalid Avro: bytes are left after the value, so the message was not written with the schema that it names")
	errInteger = errors.New("invalid Avro: an integer too long for its type")
	errBoolean = errors.New("invalid Avro: a boolean other than 0 or 1")
	errBranch  = errors.New("invalid Avro: a branch that the union does not have")
	errValues  = errors.New("far more values than bytes, as in a long array of nulls")
)

// Some values take no bytes, so a message's length alone would bound neither time nor memory.
const (
	freeValues    = 1024
	valuesPerByte = 8
)

// reader is a position in a message. After its first failure it reads zeros, so that only loops need to look for one.
type reader struct {
	b       []byte
	i       int
	values  int // how many more may be visited
	failure column.Error
}

func (r *reader) reset(b []byte) { *r = reader{b: b, values: freeValues + valuesPerByte*len(b)} }

func (r *reader) fail(cause error) {
	if r.failure.Cause == nil {
		r.failure = column.Error{Offset: r.i, Cause: cause}
	}
	r.i, r.values = len(r.b), 0
}

// check blames a column for a value that it could not hold.
func (r *reader) check(c *column.Column, err error) {
	if err != nil && r.failure.Cause == nil {
		r.fail(err)
		r.failure.Column = c.Name
	}
}

// visit counts a value, and reports whether to go on.
func (r *reader) visit(depth int) bool {
	if r.values--; r.values < 0 {
		r.fail(errValues)
	} else if depth > 2*column.MaxDepth { // an optional record is two levels
		r.fail(mapping.ErrDepth)
	}
	return r.failure.Cause == nil
}

func (r *reader) long() int64 {
	if r.i < len(r.b) && r.b[r.i] < 0x80 {
		u := r.b[r.i]
		r.i++
		return int64(u>>1) ^ -int64(u&1)
	}
	v, size := binary.Varint(r.b[r.i:])
	if size == 0 {
		r.fail(errEnd)
	} else if size < 0 {
		r.fail(errInteger)
	} else {
		r.i += size
	}
	return v
}

// integer reads a boolean, an int or a long.
func (r *reader) integer(e encoding) int64 {
	if e == boolean {
		b := r.take(1)
		if b == nil || b[0] > 1 {
			r.fail(errBoolean)
			return 0
		}
		return int64(b[0])
	}
	v := r.long()
	if e == varint32 && v != int64(int32(v)) {
		r.fail(errInteger)
		return 0
	}
	return v
}

func (r *reader) take(n int64) []byte {
	if uint64(n) > uint64(len(r.b)-r.i) {
		r.fail(errEnd)
		return nil
	}
	r.i += int(n)
	return r.b[r.i-int(n) : r.i]
}

func (r *reader) double() float64 {
	if len(r.b)-r.i < 8 {
		r.fail(errEnd)
		return 0
	}
	r.i += 8
	return math.Float64frombits(binary.LittleEndian.Uint64(r.b[r.i-8:]))
}

// number reads a float or a double.
func (r *reader) number(e encoding) float64 {
	if e == double {
		return r.double()
	}
	if b := r.take(4); b != nil {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))
	}
	return 0
}

// bytes reads a string, bytes or a fixed.
func (r *reader) bytes(n *node) (b []byte, ok bool) {
	if n.encoding == fixed {
		b = r.take(int64(n.size))
	} else {
		b = r.take(r.long())
	}
	return b, r.failure.Cause == nil
}

// branch reads which of a union's branches follows.
func (r *reader) branch(branches int) (index int, ok bool) {
	v := r.long()
	if uint64(v) >= uint64(branches) {
		r.fail(errBranch)
	}
	return int(v), r.failure.Cause == nil
}

// more reports whether an array or a map has another item. left starts at 0, and counts down each block.
func (r *reader) more(left *int64) bool {
	if *left == 0 {
		if *left = r.long(); *left == 0 {
			return false
		} else if *left < 0 { // the block's size follows
			*left = -*left
			r.long()
		}
	}
	*left--
	return r.visit(0)
}

// skip steps over a value.
func (r *reader) skip(n *node, depth int) {
	if !r.visit(depth) {
		return
	}
	switch n.encoding {
	case boolean, varint32, varint64:
		r.integer(n.encoding)
	case float, double:
		r.number(n.encoding)
	case sized, fixed:
		r.bytes(n)
	case record:
		for i := 0; i < len(n.fields) && r.failure.Cause == nil; i++ {
			r.skip(n.fields[i].node, depth+1)
		}
	case list, dictionary:
		for left := int64(0); r.more(&left); {
			if n.encoding == dictionary {
				r.take(r.long())
			}
			r.skip(n.items, depth+1)
		}
	case union:
		if i, ok := r.branch(len(n.branches)); ok {
			r.skip(n.branches[i], depth+1)
		}
	}
}
