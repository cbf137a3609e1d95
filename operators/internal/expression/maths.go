package expression

import (
	"cmp"
	"math"
	"time"
)

func mathsFunctions() table {
	t := table{
		"abs": {
			try1(absolute[int64]), identity[uint64](), pure1(math.Abs).keepingForm(), try1(absolute[time.Duration]),
		},
		"round": {pure1(math.Round), try2(roundTo)},
		"isNaN": {pure1(math.IsNaN)}, "isFinite": {pure1(isFinite)},
		"atan2": {pure2(math.Atan2)}, "hypot": {pure2(math.Hypot)},
		"sign":  {pure1(sign)},
		"clamp": {try3(clamp[int64]), try3(clamp[float64])},

		"bitand": {pure2(func(a, b int64) int64 { return a & b })},
		"bitor":  {pure2(func(a, b int64) int64 { return a | b })},
		"bitxor": {pure2(func(a, b int64) int64 { return a ^ b })},
		"bitnot": {pure1(func(a int64) int64 { return ^a })},
	}
	for name, f := range map[string]func(float64) float64{
		"floor": math.Floor, "ceil": math.Ceil, "sqrt": math.Sqrt, "exp": math.Exp,
		"log": math.Log, "log2": math.Log2, "log10": math.Log10, "log1p": math.Log1p,
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan, "tanh": math.Tanh,
		"sigmoid": func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
	} {
		t[name] = []overload{try1(func(s *step, x float64) float64 { return finite(s, f(x), x, 0) })}
	}
	return t
}

func isFinite(x float64) bool { return x-x == 0 }

// finite fails where numbers that are finite give one that is not, as log(0) does.
func finite(s *step, result, a, b float64) float64 {
	if !isFinite(result) && isFinite(a) && isFinite(b) {
		return fail[float64](s, outOfRange)
	}
	return result
}

func absolute[T ~int64](s *step, n T) T {
	if n < 0 {
		return negate(s, n)
	}
	return n
}

func sign(x float64) float64 {
	if x == 0 || math.IsNaN(x) {
		return x
	}
	return math.Copysign(1, x)
}

func roundTo(s *step, x float64, decimals int64) float64 {
	const mostDecimals = 22 // the last power of ten that a float holds exactly
	if magnitude(decimals) > mostDecimals {
		return fail[float64](s, outOfRange)
	}
	scale := math.Pow10(int(magnitude(decimals)))
	switch {
	case decimals < 0:
		return math.Round(x/scale) * scale
	case math.Abs(x*scale) >= 1<<52: // it has no more decimals than that
		return x
	}
	return math.Round(x*scale) / scale
}

func clamp[T int64 | float64](s *step, x, low, high T) T {
	if low > high {
		return fail[T](s, outOfRange)
	}
	return min(max(x, low), high)
}

// extreme is min or max of several values. As in the library, the first stays unless another beats it.
func (c *compiler) extreme(name string, args []*node) *node {
	args, t := c.unify(args, name)
	pick, ok := map[kind]kernel{
		intKind: pickBy(name, lessThan[int64]), uintKind: pickBy(name, lessThan[uint64]), floatKind: pickBy(name, lessThan[float64]),
		textKind: pickBy(name, lessThan[string]), timeKind: pickBy(name, time.Time.Before), durationKind: pickBy(name, lessThan[time.Duration]),
	}[t.kind]
	if !ok {
		c.fail("%s takes one list, or numbers, strings or times, not %s", name, t)
	}
	best := args[0]
	for _, arg := range args[1:] {
		best = c.apply(t, pick, best, arg)
	}
	return best
}

func lessThan[T cmp.Ordered](a, b T) bool { return a < b }

func pickBy[T any](name string, isLess func(a, b T) bool) kernel {
	beats := beatsFor(name, isLess)
	return pure2(func(best, next T) T {
		if beats(next, best) {
			return next
		}
		return best
	}).kernel
}

func beatsFor[T any](name string, isLess func(a, b T) bool) func(next, best T) bool {
	if name == "min" {
		return isLess
	}
	return func(next, best T) bool { return isLess(best, next) }
}
