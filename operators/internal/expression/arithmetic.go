package expression

import (
	"math"
	"time"
)

func arithmeticOperators() table {
	power := try2(func(s *step, a, b float64) float64 { return finite(s, math.Pow(a, b), a, b) })
	return table{
		"+": {binaryLoop(addInts[int64]), binaryLoop(addFloats), binaryLoop(addInts[time.Duration])},
		"-": {binaryLoop(subtractInts[int64]), binaryLoop(subtractFloats), binaryLoop(subtractInts[time.Duration])},
		"*": {binaryLoop(multiplyInts), binaryLoop(multiplyFloats)},
		"/": {binaryLoop(divide)},
		"%": {
			dividing(func(a, b int64) int64 { return a % b }), dividing(math.Mod),
			dividing(func(a uint64, b int64) int64 { return int64(a % magnitude(b)) }),
		},
		"**": {power}, "^": {power},
		"unary +": {identity[int64](), identity[float64]().keepingForm(), identity[time.Duration]()},
		"unary -": {try1(negate[int64]), pure1(func(x float64) float64 { return -x }).keepingForm(), try1(negate[time.Duration])},
	}
}

func addFloats(_ *step, out, a, b []float64) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] + b[i]
	}
}

func subtractFloats(_ *step, out, a, b []float64) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] - b[i]
	}
}

func multiplyFloats(_ *step, out, a, b []float64) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] * b[i]
	}
}

func divide(s *step, out, a, b []float64) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		if out[i] = a[i] / b[i]; b[i] == 0 {
			s.failAt(i, zeroDivisor)
		}
	}
}

func sumOverflows[T ~int64](a, b, sum T) bool { return (a^sum)&(b^sum) < 0 }

func addInts[T ~int64](s *step, out, a, b []T) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		if out[i] = a[i] + b[i]; sumOverflows(a[i], b[i], out[i]) {
			s.failAt(i, outOfRange)
		}
	}
}

func subtractInts[T ~int64](s *step, out, a, b []T) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		if out[i] = a[i] - b[i]; sumOverflows(out[i], b[i], a[i]) {
			s.failAt(i, outOfRange)
		}
	}
}

func productOverflows(a, b int64) bool {
	if a == int64(int32(a)) && b == int64(int32(b)) {
		return false
	}
	return a != 0 && (a*b/a != b || a == -1 && b == math.MinInt64)
}

func multiplyInts(s *step, out, a, b []int64) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		if out[i] = a[i] * b[i]; productOverflows(a[i], b[i]) {
			s.failAt(i, outOfRange)
		}
	}
}

// dividing fails for a divisor of zero.
func dividing[A any, B, R ~int64 | float64](f func(A, B) R) overload {
	return try2(func(s *step, a A, b B) R {
		if b == 0 {
			return fail[R](s, zeroDivisor)
		}
		return f(a, b)
	})
}

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}

func negate[T ~int64](s *step, n T) T {
	if n == math.MinInt64 {
		return fail[T](s, outOfRange)
	}
	return -n
}
