package jsonio

import "bytes"

// IsRemark reports whether text starts with a comment, or with the code fence of a chat or a README.
func IsRemark(text []byte) bool {
	return at(text, 0) == '#' || bytes.HasPrefix(text, []byte("//")) || isFence(text)
}

func isFence(text []byte) bool { return bytes.HasPrefix(text, []byte("```")) }

// skipsStray reports whether a line that is no JSON stands around the data. A comment among the records is not
// skipped, since it may as well be the rest of a broken one.
func (s *Splitter) skipsStray(line []byte) bool {
	if s.lastLine == 0 && IsRemark(line) && bytes.IndexByte(line, '\r') < 0 { // past a lone CR may be the whole file
		if isFence(line) {
			s.fenced = true
		} else {
			s.LastComment = s.Line()
		}
		return true
	}
	return s.fenced && string(bytes.TrimSpace(line)) == "```"
}
