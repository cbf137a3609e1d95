package dlr

// scanner reads a cell from left to right. A method that does not find its part takes nothing.
type scanner struct{ rest []byte }

func (s *scanner) done() bool { return len(s.rest) == 0 }

// word takes a word, which is given in lower case, in any letter case.
func (s *scanner) word(word string) bool {
	if len(s.rest) < len(word) {
		return false
	}
	for i := range len(word) {
		if lower(s.rest[i]) != word[i] {
			return false
		}
	}
	s.rest = s.rest[len(word):]
	return true
}

// digits takes a whole run of digits of an allowed length, and returns its value, or else -1.
func (s *scanner) digits(least, most int) (value int) {
	before := s.rest
	n := s.skipDigits()
	if n < least || n > most {
		s.rest = before
		return -1
	}
	for _, c := range before[:n] {
		value = value*10 + int(c-'0')
	}
	return value
}

func (s *scanner) skipDigits() (n int) {
	for n < len(s.rest) && s.rest[n]-'0' <= 9 {
		n++
	}
	s.rest = s.rest[n:]
	return n
}

func lower(c byte) byte {
	if c-'A' < 26 {
		c += 'a' - 'A'
	}
	return c
}

// trimSpace trims ASCII white space only, where bytes.TrimSpace would trim Unicode's.
func trimSpace(b []byte) []byte {
	isSpace := func(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }
	for len(b) > 0 && isSpace(b[0]) {
		b = b[1:]
	}
	for len(b) > 0 && isSpace(b[len(b)-1]) {
		b = b[:len(b)-1]
	}
	return b
}
