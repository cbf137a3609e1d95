package xgboost

import (
	"fmt"
	"strconv"

	"github.com/windrowml/windrow/boost/format/internal/document"
)

// fields reads the members of objects and keeps the first error, so that a run of reads needs
// one check.
type fields struct{ err error }

func (f *fields) fail(key string, err error) {
	if f.err == nil && err != nil {
		f.err = fmt.Errorf("%s: %w", key, err)
	}
}

func (f *fields) ints(object document.Value, key string) []int64 {
	values, err := object.Get(key).Ints()
	f.fail(key, err)
	return values
}

func (f *fields) floats(object document.Value, key string) []float32 {
	values, err := object.Get(key).Floats()
	f.fail(key, err)
	return values
}

func (f *fields) items(object document.Value, key string) []document.Value {
	values, err := object.Get(key).Items()
	f.fail(key, err)
	return values
}

// count reads a parameter, which XGBoost writes as a string. An absent one is 0.
func (f *fields) count(object document.Value, key string, limit int) int {
	value := object.Get(key)
	if value.Kind() == document.Absent {
		return 0
	}
	n, err := strconv.Atoi(value.Text())
	if err != nil || n < 0 || n > limit {
		f.fail(key, fmt.Errorf("%.40q is not a whole number from 0 to the limit of %d", value.Text(), limit))
		return 0
	}
	return n
}

// length checks the length of an array that was read.
func (f *fields) length(key string, got, want int) {
	if got != want {
		f.fail(key, fmt.Errorf("it has %d values, not %d", got, want))
	}
}
