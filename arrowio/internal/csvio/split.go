package csvio

import (
	"bytes"
	"strings"

	"github.com/windrowml/windrow/arrowio/internal/column"
)

// usualSeparators are in order of preference.
const usualSeparators = ",\t;|"

// Splitter finds where records end, without reading their fields. It passes over blank lines, and over the rows of
// bare separators that spreadsheets leave after the data. Such a row between others is a row of nulls.
type Splitter struct {
	Separator   byte  // 0 stands for any of the usual ones
	Lines       int64 // line ends passed
	DroppedFrom int64 // the line where the rows of bare separators at the end began, or 0

	spaces   int // that the current line is known to start with
	afterCR  bool
	empty    int  // bytes ahead that hold only separators and white space
	hasData  bool // something else follows them
	scanned  int  // bytes of the current record
	inQuotes bool
	closedAt int   // just after its last closing quote
	quoted   int64 // line ends within its quotes
}

// Line returns the line on which the next record starts.
func (s *Splitter) Line() int64 { return s.Lines + 1 }

func (s *Splitter) isSeparator(c byte) bool {
	return c == s.Separator || s.Separator == 0 && strings.IndexByte(usualSeparators, c) >= 0
}

// Next looks for a record in b, and returns its place (empty if there is none yet) and how many bytes to drop
// before the next call.
func (s *Splitter) Next(b []byte, atEOF bool) (span column.Span, advance int, err error) {
	for !s.hasData && s.empty < len(b) {
		if c := b[s.empty]; c == '\n' || c == '\r' || c == ' ' || s.isSeparator(c) {
			s.empty++
		} else {
			s.hasData = true
		}
	}
	advance = s.skipBlankLines(b)
	if s.hasData {
		if length := s.scanRecord(b[advance:], atEOF); length > 0 {
			span = column.Span{Start: advance, End: advance + length, Line: s.Line()}
			advance, s.spaces = span.End, 0
			s.Lines += s.quoted
			s.scanned, s.inQuotes, s.closedAt, s.quoted, s.afterCR = 0, false, 0, 0, false
		}
	} else if atEOF {
		if len(bytes.Trim(b[advance:], " ")) > 0 {
			s.DroppedFrom = s.Line()
		}
		advance, s.spaces = len(b), 0
	}
	if s.empty -= advance; s.empty < 0 {
		s.empty, s.hasData = 0, false
	}
	return span, advance, nil
}

func (s *Splitter) skipBlankLines(b []byte) (start int) {
	i := s.spaces
	for ; i < len(b) && (b[i] == ' ' || b[i] == '\n' || b[i] == '\r'); i++ {
		if b[i] == ' ' {
			continue
		}
		if b[i] == '\r' || !s.afterCR || i > start {
			s.Lines++
		}
		start, s.afterCR = i+1, b[i] == '\r'
	}
	s.spaces = i - start
	return start
}

// scanRecord returns the length of the record that b starts with, or 0 if it needs more.
func (s *Splitter) scanRecord(b []byte, atEOF bool) int {
	if s.scanned == 0 {
		const maxQuickLine = 4096 // bounds the search in a file whose lines end in CR alone
		if end := bytes.IndexByte(b[:min(len(b), maxQuickLine)], '\n'); end > 0 && bytes.IndexByte(b[:end], '"') < 0 {
			if cr := bytes.IndexByte(b[:end], '\r'); cr >= 0 {
				return cr
			}
			return end
		}
	}
	for ; s.scanned < len(b); s.scanned++ {
		switch i := s.scanned; b[i] {
		case '"':
			if s.inQuotes {
				s.closedAt = i + 1
			}
			s.inQuotes = !s.inQuotes && s.opensQuotes(b, i)
		case '\n', '\r':
			if !s.inQuotes {
				return i
			}
			if b[i] == '\r' || b[i-1] != '\r' {
				s.quoted++
			}
		}
	}
	if atEOF {
		return len(b)
	}
	return 0
}

// opensQuotes reports whether the quote at b[i] starts a field, or is the second half of "" in a quoted one.
func (s *Splitter) opensQuotes(b []byte, i int) bool {
	if i > 0 && i == s.closedAt {
		return true
	}
	for i > 0 && b[i-1] == ' ' && s.Separator != ' ' {
		i--
	}
	return i == 0 || s.isSeparator(b[i-1])
}

// Pass counts the line ends inside a record that the caller leaves out.
func (s *Splitter) Pass(record []byte) {
	s.Lines += int64(bytes.Count(record, []byte("\n")) + bytes.Count(record, []byte("\r")) - bytes.Count(record, []byte("\r\n")))
}
