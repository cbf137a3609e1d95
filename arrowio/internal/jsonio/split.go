package jsonio

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/windrowml/windrow/internal/column"
)

// maxQuickLine keeps a line of very many objects from becoming one record.
const maxQuickLine = 32 << 10

// Splitter finds records without parsing them: lines, indented objects, or the items of top-level arrays.
//
// A line that ends in } and is followed by { is a record, which settles JSON lines at the speed of a byte search.
// Anything else is scanned for its closing bracket. A broken record ends where a line starts with a brace that
// cannot belong to it, so it does not take its neighbours along.
type Splitter struct {
	LastComment int64 // the line of the last one above the records, or 0

	line      int64 // line ends passed
	lastLine  int64 // where the last record ended
	indent    int   // bytes of white space since the last one
	arrayLine int64 // where the open top-level array began, or 0
	hasLines  bool  // an object has been seen on one line of its own
	fenced    bool  // a code fence stands above the records
	scan      scan
}

// scan is the progress in the current record, kept while more input is awaited.
type scan struct {
	pos, depth    int
	lines         int64
	inString      bool
	last          byte // the last byte outside strings and white space
	lastEnd       int
	linesAtLast   int64
	indent        int
	atLineStart   bool
	opensOnItsOwn bool // the first line holds only the bracket
	doubt         doubt
}

// doubt is a line that starts with a brace where a value may follow. It is either that value, or a record of its own
// after one that was cut short.
type doubt struct {
	end, depth  int   // of the record before that line; end is 0 if there is no such line
	lines, line int64 // line ends before end, and before the brace
}

// broken returns the extent of a record that is never closed. If its last line is a whole object, that is left out.
func (p *scan) broken() (length int, lines int64) {
	if d := p.doubt; d.end > 0 && d.line == p.linesAtLast && d.depth == p.depth && p.last == '}' {
		return d.end, d.lines
	}
	return p.lastEnd, p.linesAtLast
}

// Next looks for a record in b, and returns its place (empty if there is none yet) and how many bytes to drop
// before the next call.
func (s *Splitter) Next(b []byte, atEOF bool) (span column.Span, advance int, err error) {
	start := s.skipBetween(b)
	for start < len(b) && b[start] != '{' && s.arrayLine == 0 {
		n := s.scanStray(b[start:], atEOF)
		if n == 0 || !s.skipsStray(b[start:start+n]) {
			break
		}
		s.scan = scan{}
		start += n + s.skipBetween(b[start+n:])
	}
	if start == len(b) {
		if atEOF && s.arrayLine != 0 {
			err = fmt.Errorf("the JSON array that starts on line %d is never closed: the input is truncated", s.arrayLine)
		}
		return span, start, err
	}
	n, lines := s.quickLine(b[start:]), int64(0)
	if n == 0 {
		n, lines = s.scanRecord(b[start:], atEOF)
	}
	if n == 0 {
		return span, start, nil
	}
	span = column.Span{Start: start, End: start + n, Line: s.line + 1}
	s.hasLines = s.hasLines || lines == 0 && s.arrayLine == 0 && b[start] == '{'
	s.line += lines
	s.lastLine = s.line + 1
	s.scan = scan{}
	return span, span.End, nil
}

// Line returns the line on which the next record starts.
func (s *Splitter) Line() int64 { return s.line + 1 }

func (s *Splitter) skipBetween(b []byte) int {
	for i, c := range b {
		switch {
		case c == '{':
			return i
		case c == '\n':
			s.line++
			s.indent = 0
		case isSpace(c) || c == ',' || c == '\x1e': // the last starts each record of application/json-seq
			s.indent++
		case c == '[' && s.arrayLine == 0 && !s.hasLines:
			s.arrayLine = s.line + 1
		case c == ']' && s.arrayLine != 0:
			s.arrayLine = 0
		default:
			return i
		}
	}
	return len(b)
}

func (s *Splitter) quickLine(b []byte) int {
	if s.arrayLine != 0 || s.scan.pos != 0 || b[0] != '{' || s.line < s.lastLine {
		return 0
	}
	end := bytes.IndexByte(b[:min(len(b), maxQuickLine)], '\n')
	if end < 0 || at(b, end+1) != '{' {
		return 0
	}
	if b[end-1] == '\r' {
		end--
	}
	if b[end-1] != '}' {
		return 0
	}
	return end
}

// scanRecord returns the length of the record that b starts with and the line ends in it, or 0 if it needs more.
func (s *Splitter) scanRecord(b []byte, atEOF bool) (length int, lines int64) {
	if b[0] != '{' && (s.arrayLine == 0 || b[0] != '[' && b[0] != '"') {
		return s.scanStray(b, atEOF), 0
	}
	p := &s.scan
	for ; p.pos < len(b); p.pos++ {
		if p.inString {
			p.pos = skipPlain(b, p.pos)
		} else if p.depth > 0 {
			end := skipFlat(b, p.pos)
			last := end
			for last > p.pos && b[last-1] == ' ' {
				last--
			}
			if last > p.pos {
				p.mark(b[last-1], last)
			}
			p.indent += end - last
			p.pos = end
		}
		if p.pos == len(b) {
			break
		}
		switch c := b[p.pos]; {
		case c == '\n':
			if p.inString {
				p.mark('"', p.pos)
			}
			p.opensOnItsOwn = p.opensOnItsOwn || p.lastEnd == 1
			p.lines++
			p.inString, p.atLineStart, p.indent = false, true, 0
		case p.inString && c == '\\':
			if p.pos+1 == len(b) && !atEOF {
				return 0, 0
			}
			if next := at(b, p.pos+1); next == '"' || next == '\\' {
				p.pos++
			}
		case p.inString && c != '"':
		case isSpace(c):
			p.indent++
		case c == '{' && p.atLineStart && s.startsNext():
			return p.broken()
		default:
			if c == '{' && p.atLineStart {
				s.noteDoubt()
			}
			switch p.mark(c, p.pos+1); c {
			case '"':
				p.inString = !p.inString
			case '{', '[':
				p.depth++
			case '}', ']':
				p.depth--
			}
			if p.depth <= 0 && !p.inString {
				return s.withTail(b, atEOF)
			}
		}
	}
	switch {
	case !atEOF:
		return 0, 0
	case p.inString:
		return len(b), p.lines
	}
	return p.broken()
}

func (s *Splitter) noteDoubt() {
	p := &s.scan
	if s.arrayLine == 0 && !p.opensOnItsOwn && p.indent <= s.indent && (p.last != ',' || p.linesAtLast == 0) {
		p.doubt = doubt{end: p.lastEnd, depth: p.depth, lines: p.linesAtLast, line: p.lines}
	}
}

// skipFlat passes what cannot end a record, eight bytes at a time: all but brackets, backslashes and control
// characters. If it meets one of those inside a string, it stops at the string's opening quote.
func skipFlat(b []byte, i int) int {
	const ones, lows, highs = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x8080808080808080
	zeros := func(w uint64) uint64 { return ^(w&lows + lows | w) & highs }
	start, quotes := i, 0
	for ; i+8 <= len(b); i += 8 {
		w := binary.LittleEndian.Uint64(b[i:])
		folded := w | ones*0x20 // [ to {, ] to }
		stops := zeros(folded^ones*'{') | zeros(folded^ones*'}') | zeros(w^ones*'\\') | zeros(w&(ones*0xe0))
		quotes += bits.OnesCount64(zeros(w^ones*'"') & (stops - 1) &^ stops)
		if stops != 0 {
			i += bits.TrailingZeros64(stops) >> 3
			break
		}
	}
	if quotes%2 == 1 {
		return start + bytes.LastIndexByte(b[start:i], '"')
	}
	return i
}

func (p *scan) mark(c byte, end int) {
	p.last, p.lastEnd, p.linesAtLast, p.atLineStart = c, end, p.lines, false
}

// withTail ends a record at its closing bracket. In JSON lines, stray text after the bracket belongs to the record,
// which then fails as a whole instead of yielding a row that lacks the rest.
func (s *Splitter) withTail(b []byte, atEOF bool) (length int, lines int64) {
	p := &s.scan
	if limit := p.lastEnd + maxQuickLine; len(b) > limit { // the tail is read again whenever more arrives
		b, atEOF = b[:limit], true
	}
	rest := bytes.TrimLeft(b[p.lastEnd:], " ,\t\r")
	next := at(rest, 0)
	awaitsLineEnd := !atEOF && p.lines == 0 && s.line > 0
	if s.arrayLine != 0 || len(rest) == 0 && !awaitsLineEnd || next == '\n' || next == '{' || next == '[' {
		return p.lastEnd, p.lines
	}
	if end := bytes.IndexByte(rest, '\n'); end >= 0 {
		return len(b) - len(rest) + end, p.lines
	} else if atEOF {
		return len(b), p.lines
	}
	p.depth++ // come back to this bracket when more has arrived
	return 0, 0
}

// startsNext reports whether a brace at the start of a line begins another record.
func (s *Splitter) startsNext() bool {
	p := &s.scan
	if p.indent > s.indent {
		return false
	}
	valueMayFollow := p.last == ':' || p.last == '[' || p.last == ',' && p.depth > 1
	return !valueMayFollow || !p.opensOnItsOwn && s.hasLines
}

// scanStray passes text that is no object: to the end of the line, or in an array to the end of the item.
func (s *Splitter) scanStray(b []byte, atEOF bool) int {
	ends := "\n"
	if s.arrayLine != 0 {
		ends = "\n,]"
	}
	end := len(b)
	if i := bytes.IndexAny(b[s.scan.pos:], ends); i >= 0 {
		end = s.scan.pos + i
	} else if !atEOF {
		s.scan.pos = len(b)
		return 0
	}
	return len(bytes.TrimSuffix(b[:end], []byte("\r")))
}
