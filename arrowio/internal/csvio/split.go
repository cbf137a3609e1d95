package csvio

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/windrowml/windrow/internal/column"
)

// usualSeparators are in order of preference.
const usualSeparators = ",\t;|"

// Splitter finds where records end, without reading their fields. It passes over blank lines. A row of bare
// separators is a record, as that is how pandas writes a row of nulls, unless it is in the footer.
type Splitter struct {
	Separator byte  // 0 stands for any of the usual ones
	Lines     int64 // line ends passed

	layout     *Layout // nil until it is known, and no footer is looked for
	footer     footerScan
	cleared    int // coming records that are known to be no footer
	notes      []string
	firstBlank int64 // the first blank line between two records, or 0

	lastLine int64 // where the last record ended
	spaces   int   // that the current line is known to start with
	afterCR  bool
	scanned  int // bytes of the current record
	inQuotes bool
	closedAt int   // just after its last closing quote
	quoted   int64 // line ends within its quotes
}

// NewSplitter returns a splitter for the file's data, which starts after so many line ends.
func (l *Layout) NewSplitter(lines int64) *Splitter {
	return &Splitter{Separator: l.Separator, Lines: lines, layout: l}
}

// Line returns the line on which the next record starts.
func (s *Splitter) Line() int64 { return s.Lines + 1 }

func (s *Splitter) isSeparator(c byte) bool {
	return c == s.Separator || s.Separator == 0 && strings.IndexByte(usualSeparators, c) >= 0
}

// Next looks for a record in b, and returns its place (empty if there is none yet) and how many bytes to drop
// before the next call. A record that comes with an error is a bad one.
func (s *Splitter) Next(b []byte, atEOF bool) (span column.Span, advance int, err error) {
	start := s.skipBlankLines(b)
	if start+s.spaces == len(b) {
		if atEOF {
			start, s.spaces = len(b), 0
		}
		return span, start, nil
	}
	if c := b[start]; (mayStartFooter[c] || c == s.Separator) && s.layout != nil && s.cleared == 0 {
		switch isFooter, known := s.scanFooter(b[start:], atEOF); {
		case !known:
			return span, start, nil
		case isFooter:
			span, err = s.endInFooter(start)
			s.spaces = 0
			return span, len(b), err
		}
		s.cleared, s.footer = max(1, s.footer.records), footerScan{}
	}
	length := s.scanRecord(b[start:], atEOF)
	if length == 0 {
		return span, start, nil
	}
	span = column.Span{Start: start, End: start + length, Line: s.Line()}
	if s.firstBlank == 0 && s.lastLine > 0 && s.Lines > s.lastLine {
		s.firstBlank = s.lastLine + 1
	}
	s.cleared = max(0, s.cleared-1)
	s.Lines += s.quoted
	s.lastLine = s.Line()
	s.spaces, s.scanned, s.inQuotes, s.closedAt, s.quoted, s.afterCR = 0, 0, false, 0, 0, false
	return span, span.End, nil
}

// Notes returns the warnings about the file, once it has all been split.
func (s *Splitter) Notes() []string {
	if s.firstBlank > 0 && len(s.layout.Names) == 1 {
		return append(s.notes, fmt.Sprintf(`blank lines, such as line %d, are skipped; in a file of one column, write a null as ""`, s.firstBlank))
	}
	return s.notes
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
	s.lastLine = s.Line()
}
