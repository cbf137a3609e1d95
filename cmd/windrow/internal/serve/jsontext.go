package serve

import (
	"bytes"
	"iter"
)

// outsideStrings yields the place of each byte of JSON that is in no string, and the number of brackets and braces
// that are open before it. It checks nothing: it lets limits be applied before a parser spends memory.
func outsideStrings(text []byte) iter.Seq2[int, int] {
	return func(yield func(at, depth int) bool) {
		for at, depth := 0, 0; at < len(text); at++ {
			if text[at] == '"' {
				at = stringEnd(text, at) - 1
				continue
			}
			if !yield(at, depth) {
				return
			}
			switch text[at] {
			case '{', '[':
				depth++
			case '}', ']':
				depth--
			}
		}
	}
}

// stringEnd returns the place after the string that starts at text[at].
func stringEnd(text []byte, at int) int {
	for at++; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			return at + 1
		}
	}
	return len(text)
}

// trimStart drops a byte order mark and white space.
func trimStart(text []byte) []byte {
	return bytes.TrimLeft(bytes.TrimPrefix(text, []byte("\ufeff")), " \t\r\n")
}
