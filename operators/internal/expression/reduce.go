package expression

import (
	"slices"
	"time"
)

// items is one list.
type items[T any] struct {
	values []T
	nulls  []bool // nil if there are none
}

// all yields the items that are not null, with their indexes.
func (l items[T]) all(yield func(int, T) bool) {
	for i, value := range l.values {
		if (l.nulls == nil || !l.nulls[i]) && !yield(i, value) {
			return
		}
	}
}

// reducing declares a function from a list to one value.
func reducing[T, R any](f func(*step, items[T]) R) overload {
	o := try1(func(s *step, list span) R {
		from := s.args[0].items
		l := items[T]{values: valuesOf[T](from)[list.start:list.end]}
		if from.nulls != nil {
			l.nulls = from.nulls[list.start:list.end]
		}
		return f(s, l)
	})
	o.params[0] = listOf(typeOf[T]())
	return o
}

func listFunctions() table {
	return merge(table{
		"len":  {pure1(func(list span) int64 { return int64(list.length()) })},
		"sum":  {reducing(sumInts), reducing(sumFloats)},
		"mean": {reducing(mean)}, "median": {reducing(median)},

		"count":         {counting(func(yes, _ int64) int64 { return yes })},
		"any":           {counting(func(yes, _ int64) bool { return yes > 0 })},
		"none":          {counting(func(yes, _ int64) bool { return yes == 0 })},
		"one":           {counting(func(yes, _ int64) bool { return yes == 1 })},
		"all":           {counting(func(_, no int64) bool { return no == 0 })},
		"findIndex":     {finding(true)},
		"findLastIndex": {finding(false)},
	}, extremes(lessThan[int64]), extremes(lessThan[float64]), extremes(lessThan[uint64]), extremes(lessThan[string]), extremes(time.Time.Before))
}

func extremes[T any](isLess func(a, b T) bool) table {
	t := table{}
	for _, name := range []string{"min", "max"} {
		beats := beatsFor(name, isLess)
		best := func(s *step, l items[T]) int64 {
			at := -1
			for i, value := range l.all {
				if at < 0 || beats(value, l.values[at]) {
					at = i
				}
			}
			if at < 0 {
				return null[int64](s)
			}
			return int64(at)
		}
		t["arg"+name] = []overload{reducing(best)}
		t[name] = []overload{reducing(func(s *step, l items[T]) (value T) {
			if at := best(s, l); !s.out.isNull(s.row) {
				value = l.values[at]
			}
			return value
		}).keepingForm()}
	}
	return t
}

func sumInts(s *step, l items[int64]) (sum int64) {
	for _, n := range l.all {
		if sumOverflows(sum, n, sum+n) {
			return fail[int64](s, outOfRange)
		}
		sum += n
	}
	return sum
}

func sumFloats(_ *step, l items[float64]) (sum float64) {
	for _, x := range l.all {
		sum += x
	}
	return sum
}

func mean(s *step, l items[float64]) float64 {
	count := 0
	for range l.all {
		count++
	}
	if count == 0 {
		return null[float64](s)
	}
	return sumFloats(s, l) / float64(count)
}

func median(s *step, l items[float64]) float64 {
	s.floats = s.floats[:0]
	for _, x := range l.all {
		s.floats = append(s.floats, x)
	}
	slices.Sort(s.floats)
	switch middle := len(s.floats) / 2; {
	case len(s.floats) == 0:
		return null[float64](s)
	case len(s.floats)%2 == 1:
		return s.floats[middle]
	default:
		return (s.floats[middle-1] + s.floats[middle]) / 2
	}
}

func counting[R any](result func(yes, no int64) R) overload {
	return reducing(func(_ *step, l items[bool]) R {
		var yes, no int64
		for _, flag := range l.all {
			if flag {
				yes++
			} else {
				no++
			}
		}
		return result(yes, no)
	})
}

func finding(first bool) overload {
	return reducing(func(s *step, l items[bool]) int64 {
		at := -1
		for i, flag := range l.all {
			if flag && (at < 0 || !first) {
				at = i
			}
		}
		if at < 0 {
			return null[int64](s)
		}
		return int64(at)
	})
}
