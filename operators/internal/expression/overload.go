package expression

// overload is one signature of a function or an operator.
type overload struct {
	params []valueType
	result valueType
	kernel kernel
	// keepsForm says that the result is one of the first argument's values or their negation, so a float32 stays one.
	keepsForm bool
}

func (o overload) keepingForm() overload {
	o.keepsForm = true
	return o
}

// unaryLoop and binaryLoop declare a kernel that has its own loop, over every row whether null or not.

func unaryLoop[A, R any](loop func(s *step, out []R, a []A)) overload {
	return overload{params: []valueType{typeOf[A]()}, result: typeOf[R](), kernel: func(s *step) {
		s.inheritNulls()
		loop(s, result[R](s), argument[A](s, 0))
	}}
}

func binaryLoop[A, B, R any](loop func(s *step, out []R, a []A, b []B)) overload {
	return overload{params: []valueType{typeOf[A](), typeOf[B]()}, result: typeOf[R](), kernel: func(s *step) {
		s.inheritNulls()
		loop(s, result[R](s), argument[A](s, 0), argument[B](s, 1))
	}}
}

// The try functions declare a function of single values, which sees no null and may fail. The pure ones cannot fail.

// start returns the results, of which those that stay null are zero.
func start[R any](s *step) []R {
	s.skipUnneeded()
	out := result[R](s)
	if s.out.nulls != nil {
		clear(out)
	}
	return out
}

// wants reports whether a row needs computing, and makes it the current one.
func (s *step) wants(row int) bool {
	s.row = row
	return !s.out.isNull(row)
}

func try1[A, R any](f func(*step, A) R) overload {
	return overload{params: []valueType{typeOf[A]()}, result: typeOf[R](), kernel: func(s *step) {
		a, out := argument[A](s, 0), start[R](s)
		for i := range out {
			if s.wants(i) {
				out[i] = f(s, a[i])
			}
		}
	}}
}

func try2[A, B, R any](f func(*step, A, B) R) overload {
	return overload{params: []valueType{typeOf[A](), typeOf[B]()}, result: typeOf[R](), kernel: func(s *step) {
		a, b, out := argument[A](s, 0), argument[B](s, 1), start[R](s)
		for i := range out {
			if s.wants(i) {
				out[i] = f(s, a[i], b[i])
			}
		}
	}}
}

func try3[A, B, C, R any](f func(*step, A, B, C) R) overload {
	o := try2(func(s *step, a A, b B) R { return f(s, a, b, valuesOf[C](s.args[2])[s.row]) })
	o.params = append(o.params, typeOf[C]())
	return o
}

func try4[A, B, C, D, R any](f func(*step, A, B, C, D) R) overload {
	o := try3(func(s *step, a A, b B, c C) R { return f(s, a, b, c, valuesOf[D](s.args[3])[s.row]) })
	o.params = append(o.params, typeOf[D]())
	return o
}

func pure1[A, R any](f func(A) R) overload { return try1(func(_ *step, a A) R { return f(a) }) }

func pure2[A, B, R any](f func(A, B) R) overload {
	return try2(func(_ *step, a A, b B) R { return f(a, b) })
}
