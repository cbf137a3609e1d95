package csvio

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/windrowml/windrow/internal/column"
)

// usualSeparators are in order of preference.
const usualSeparators = ",\t;|"

// Splitter finds where records end, without reading their fields. It passes over blank lines. A row of bare
// separators is a record wherever it stands, as that is how pandas writes a row of nulls.
type Splitter struct {
	Separator  byte  // 0 stands for any of the usual ones
	Lines      int64 // line ends passed
	EmptyFrom  int64 // the line since which every record has been bare separators, or 0
	FirstBlank int64 // the first blank line between two records, or 0

	lastLine int64 // where the last record ended
	spaces   int   // that the current line is known to start with
	afterCR  bool
	scanned  int // bytes of the current record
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
	start := s.skipBlankLines(b)
	if start+s.spaces == len(b) {
		if atEOF {
			start, s.spaces = len(b), 0
		}
		return span, start, nil
	}
	length := s.scanRecord(b[start:], atEOF)
	if length == 0 {
		return span, start, nil
	}
	span = column.Span{Start: start, End: start + length, Line: s.Line()}
	s.noteGaps(b[span.Start:span.End])
	s.Lines += s.quoted
	s.lastLine = s.Line()
	s.spaces, s.scanned, s.inQuotes, s.closedAt, s.quoted, s.afterCR = 0, 0, false, 0, 0, false
	return span, span.End, nil
}

// noteGaps keeps track of the lines that may or may not have been meant as rows.
func (s *Splitter) noteGaps(record []byte) {
	if s.FirstBlank == 0 && s.lastLine > 0 && s.Lines > s.lastLine {
		s.FirstBlank = s.lastLine + 1
	}
	if slices.ContainsFunc(record, func(c byte) bool { return c != ' ' && !s.isSeparator(c) }) {
		s.EmptyFrom = 0
	} else if s.EmptyFrom == 0 {
		s.EmptyFrom = s.Line()
	}
}

// Notes returns the warnings about a file of so many columns, once it has all been split.
func (s *Splitter) Notes(columns int) (notes []string) {
	if s.EmptyFrom > 0 {
		notes = append(notes, fmt.Sprintf("the rows from line %d to the end are empty, and are read as rows of nulls; "+
			"delete them if a spreadsheet left them there", s.EmptyFrom))
	}
	if s.FirstBlank > 0 && columns == 1 {
		notes = append(notes, fmt.Sprintf(`blank lines, such as line %d, are skipped; in a file of one column, write a null as ""`, s.FirstBlank))
	}
	return notes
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
