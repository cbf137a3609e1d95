package document

import (
	"errors"
	"fmt"
	"strconv"
)

// Fields reads the members of objects and keeps the first error, so that a run of reads needs
// one check.
type Fields struct{ Err error }

// Fail keeps an error, if it is the first.
func (f *Fields) Fail(key string, err error) {
	if f.Err == nil && err != nil {
		f.Err = fmt.Errorf("%s: %w", key, err)
	}
}

func read[T any](f *Fields, object Value, key string, decode func(Value) (T, error)) T {
	values, err := decode(object.Get(key))
	f.Fail(key, err)
	return values
}

// Ints reads a member with [Value.Ints].
func (f *Fields) Ints(object Value, key string) []int64 { return read(f, object, key, Value.Ints) }

// Floats reads a member with [Value.Floats].
func (f *Fields) Floats(object Value, key string) []float32 {
	return read(f, object, key, Value.Floats)
}

// Doubles reads a member with [Value.Doubles].
func (f *Fields) Doubles(object Value, key string) []float64 {
	return read(f, object, key, Value.Doubles)
}

// Items reads a member with [Value.Items].
func (f *Fields) Items(object Value, key string) []Value { return read(f, object, key, Value.Items) }

// Double reads a number that must be there.
func (f *Fields) Double(object Value, key string) float64 {
	x, ok := object.Get(key).Double()
	if !ok {
		f.Fail(key, errors.New("it is absent, or not a number"))
	}
	return x
}

// Count reads a whole number, which may be written as a string. An absent one is 0.
func (f *Fields) Count(object Value, key string, limit int) int {
	value := object.Get(key)
	if value.Kind() == Absent {
		return 0
	}
	n, err := strconv.Atoi(value.Text())
	if whole, ok := value.Int(); ok {
		n, err = int(whole), nil
	}
	if err != nil || n < 0 || n > limit {
		f.Fail(key, fmt.Errorf("%.40q is not a whole number from 0 to the limit of %d", value.Text(), limit))
		return 0
	}
	return n
}

// Length checks the length of an array that was read.
func (f *Fields) Length(key string, got, want int) {
	if got != want {
		f.Fail(key, fmt.Errorf("it has %d values, not %d", got, want))
	}
}
