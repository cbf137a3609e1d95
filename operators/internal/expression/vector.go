package expression

import (
	"slices"
	"time"

	"github.com/windrowml/windrow/internal/reuse"
)

// vector holds one value for each row of a block. A null row holds some value that is safe to read.
type vector struct {
	length int
	values storage
	nulls  []bool  // nil if there are none; possibly another vector's
	items  *vector // of a list; possibly another vector's

	ownNulls []bool
}

// storage is a store of any type. Both sides of an operation have the same.
type storage interface {
	share(from storage)
	blank(n int)
	repeatFirst(n int)
	gather(from storage, rows []int32)
	choose(first []bool, a, b storage)
	place(from storage, n, at, stride int)
}

// store reads from data, which is its own buffer or memory that it must not write.
type store[T any] struct{ data, own []T }

func newVector(t valueType) *vector {
	var values storage
	switch t.kind {
	case intKind:
		values = &store[int64]{}
	case uintKind:
		values = &store[uint64]{}
	case floatKind:
		values = &store[float64]{}
	case textKind:
		values = &store[string]{}
	case bytesKind:
		values = &store[rawBytes]{}
	case timeKind:
		values = &store[time.Time]{}
	case durationKind:
		values = &store[time.Duration]{}
	case zoneKind:
		values = &store[*time.Location]{}
	case listKind:
		return &vector{values: &store[span]{}, items: newVector(*t.item)}
	default:
		values = &store[bool]{}
	}
	return &vector{values: values}
}

func storeOf[T any](v *vector) *store[T] { return v.values.(*store[T]) }

func valuesOf[T any](v *vector) []T { return storeOf[T](v).data }

// write returns n values for the caller to set.
func (s *store[T]) write(n int) []T {
	s.own = reuse.Resize(s.own, n)
	s.data = s.own
	return s.own
}

func (s *store[T]) push(value T) {
	s.own = append(s.own, value)
	s.data = s.own
}

func (s *store[T]) share(from storage) { s.data = from.(*store[T]).data }

func (s *store[T]) blank(n int) { clear(s.write(n)) }

func (s *store[T]) repeatFirst(n int) { s.data = slices.Repeat(s.data[:1], n) }

func (s *store[T]) gather(from storage, rows []int32) {
	var zero T
	values, out := from.(*store[T]).data, s.write(len(rows))
	for i, row := range rows {
		if out[i] = zero; row != noRow {
			out[i] = values[row]
		}
	}
}

func (s *store[T]) choose(first []bool, a, b storage) {
	choose(s.write(len(first)), first, a.(*store[T]).data, b.(*store[T]).data)
}

// choose has no branch to mispredict.
func choose[T any](out []T, first []bool, a, b []T) {
	sides := [2][]T{b, a}
	for i, side := range bytesOf(first) {
		out[i] = sides[side&1][i]
	}
}

func (s *store[T]) place(from storage, n, at, stride int) {
	for i, value := range from.(*store[T]).data[:n] {
		s.own[at+i*stride] = value
	}
}

// noRow stands for null among the rows to gather.
const noRow = -1

func (v *vector) isNull(row int) bool { return v.nulls != nil && v.nulls[row] }

// writeNulls returns the vector's nulls for the caller to change.
func (v *vector) writeNulls() []bool {
	if len(v.nulls) > 0 && len(v.ownNulls) > 0 && &v.nulls[0] == &v.ownNulls[0] {
		return v.nulls
	}
	v.ownNulls = reuse.Resize(v.ownNulls, v.length)
	clear(v.ownNulls[copy(v.ownNulls, v.nulls):])
	v.nulls = v.ownNulls
	return v.nulls
}

// addNulls makes more rows null. It copies nothing unless it has to merge.
func (v *vector) addNulls(more []bool) {
	switch {
	case more == nil:
	case v.nulls == nil:
		v.nulls = more[:v.length]
	default:
		nulls := v.writeNulls()
		or(nulls, nulls, more)
	}
}

// reset starts a vector of n values that are not null.
func (v *vector) reset(n int) { v.length, v.nulls = n, nil }

func (v *vector) share(from *vector) {
	v.values.share(from.values)
	v.nulls, v.items = nil, from.items
	v.addNulls(from.nulls)
}

func (v *vector) gather(from *vector, rows []int32) {
	v.reset(len(rows))
	v.values.gather(from.values, rows)
	v.items = from.items
	if from.nulls != nil || slices.Contains(rows, noRow) {
		nulls := v.writeNulls()
		for i, row := range rows {
			nulls[i] = row == noRow || from.isNull(int(row))
		}
	}
}

// place copies the first n values of from to every stride-th row of a blank vector, starting at row at.
func (v *vector) place(from *vector, n, at, stride int) {
	v.values.place(from.values, n, at, stride)
	if from.nulls != nil {
		nulls := v.writeNulls()
		for i, null := range from.nulls[:n] {
			nulls[at+i*stride] = null
		}
	}
}

// stretch makes a constant at least n rows long, so that no step needs a second loop for constants.
func (v *vector) stretch(n int) {
	if n > v.length {
		v.length = max(n, 2*v.length)
		v.values.repeatFirst(v.length)
		if v.nulls != nil {
			v.nulls = slices.Repeat(v.nulls[:1], v.length)
		}
	}
}
