package scalar

// The methods here take one token of a date off the front of its spelling.

func (s *spelling) take(prefix string) bool {
	if len(s.rest) < len(prefix) || string(s.rest[:len(prefix)]) != prefix {
		return false
	}
	s.rest = s.rest[len(prefix):]
	return true
}

// spaces also takes the no-break ones, which Java and browsers put before AM and PM.
func (s *spelling) spaces() bool {
	before := len(s.rest)
	for s.take(" ") || s.take("\u00a0") || s.take("\u202f") {
	}
	return len(s.rest) < before
}

// mark takes and returns what may stand between the numbers of a date.
func (s *spelling) mark() string {
	for _, mark := range [...]string{"-", "/", "."} {
		if s.take(mark) {
			return mark
		}
	}
	return ""
}

// gap takes what may stand beside a name.
func (s *spelling) gap() bool {
	before := len(s.rest)
	s.mark()
	s.take(",")
	s.spaces()
	return len(s.rest) < before
}

func (s *spelling) isAtDigit() bool { return len(s.rest) > 0 && s.rest[0]-'0' <= 9 }

// number takes a run of digits. The value of a long one is meaningless.
func (s *spelling) number() (value, digits int) {
	for ; s.isAtDigit(); digits++ {
		value, s.rest = value*10+int(s.rest[0]-'0'), s.rest[1:]
	}
	return value, digits
}

// smallNumber takes a day or a month, and returns 0 unless it has one or two digits.
func (s *spelling) smallNumber() int {
	if value, digits := s.number(); digits <= 2 {
		return value
	}
	return 0
}

// twoDigits takes minutes or seconds, and returns too many unless they have two digits.
func (s *spelling) twoDigits() int {
	if value, digits := s.number(); digits == 2 {
		return value
	}
	return 99
}

func (s *spelling) word() []byte {
	n := 0
	for n < len(s.rest) && s.rest[n]|0x20-'a' < 26 {
		n++
	}
	word := s.rest[:n]
	s.rest = s.rest[n:]
	return word
}

func (s *spelling) takeWord(words ...string) bool {
	before := s.rest
	if isWord(s.word(), words...) {
		return true
	}
	s.rest = before
	return false
}

// name takes one of the names, or three or more of its first letters, and returns its number from 1, or else 0.
func (s *spelling) name(names []string) int {
	before := s.rest
	if word := s.word(); len(word) >= 3 {
		for i, name := range names {
			if word[0]|0x20 == name[0] && len(word) <= len(name) && isWord(word, name[:len(word)]) {
				return i + 1
			}
		}
	}
	s.rest = before
	return 0
}
