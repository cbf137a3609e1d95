package csvio

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/scalar"
)

const maxFooterLine = 64 << 10

var errTotals = errors.New("the last row looks like a row of totals, but the file is too long to check its sums; " +
	"delete it, or move it up if it is data")

var totalLabels = []string{"total", "totals", "totale", "totaal", "grand total", "sum", "summe", "gesamt", "合計", "合计"}

// mayStartFooter spares most records a closer look.
var mayStartFooter = func() (starts [256]bool) {
	for _, text := range append([]string{" ", `"`, "`"}, totalLabels...) {
		starts[text[0]], starts[strings.ToUpper(text)[0]] = true, true
	}
	return starts
}()

type lineKind int

const (
	dataLine lineKind = iota
	blankLine
	emptyRow
	totalsRow
)

// verdict is what the sample says of a last row that is labelled as totals.
type verdict int

const (
	unchecked verdict = iota
	confirmed
	refuted
)

func (l *Layout) kindOf(line []byte) lineKind {
	first := 0
	for first < len(line) && (line[first] == ' ' || line[first] == l.Separator) {
		first++
	}
	switch rest := line[first:]; {
	case len(rest) == 0 && bytes.IndexByte(line, l.Separator) < 0 || l.fenced && isFence(line):
		return blankLine
	case len(rest) == 0 && !l.KeepEmptyRows:
		return emptyRow
	case l.totals != refuted && startsWithTotal(rest) && l.readTotals(line) != nil:
		return totalsRow
	}
	return dataLine
}

func isFence(line []byte) bool { return bytes.HasPrefix(line, []byte("```")) }

func startsWithTotal(text []byte) bool {
	text = bytes.TrimPrefix(text, []byte(`"`))
	return len(text) > 2 && slices.ContainsFunc(totalLabels, func(label string) bool {
		return text[1]|0x20 == label[1]|0x20 && len(text) >= len(label) && bytes.EqualFold(text[:len(label)], []byte(label))
	})
}

// readTotals returns the numbers by column, if the line is a label for totals followed only by numbers and gaps.
func (l *Layout) readTotals(line []byte) map[int]float64 {
	reader := l.newRowReader()
	var totals map[int]float64
	for i, text := range reader.read(line) {
		switch {
		case len(text) == 0:
		case totals == nil && slices.Contains(totalLabels, strings.ToLower(strings.TrimSuffix(string(text), ":"))):
			totals = map[int]float64{}
		case totals != nil && reader.dressed.ParseEither(text):
			totals[i] = reader.value(text)
		default:
			return nil
		}
	}
	if len(totals) == 0 {
		return nil
	}
	return totals
}

// value returns 0 for what is no number, as a spreadsheet's sum does.
func (r *fieldReader) value(text []byte) float64 {
	plain := r.withPoint(text)
	if r.dressed.Parse(text, r.mark()) {
		plain = r.dressed.Plain
	}
	if f, err := scalar.ParseFloat(plain); err == nil && !math.IsNaN(f) {
		return f
	}
	return 0
}

// withoutFooter returns the sampled data less its footer, or what may be that, and judges a row of totals.
func (l *Layout) withoutFooter(data []Record, whole bool) []Record {
	var totals map[int]float64
	end := len(data)
	for ; end > 0; end-- {
		kind := l.kindOf(data[end-1].Text)
		if kind == dataLine || kind == totalsRow && totals != nil {
			break
		}
		if kind == totalsRow {
			totals = l.readTotals(data[end-1].Text)
		}
	}
	switch {
	case !whole && end == 0: // the start of a slow stream
		return data
	case whole && totals != nil && l.addsUp(data[:end], totals):
		l.totals = confirmed
	case whole && totals != nil:
		l.totals = refuted
		return l.withoutFooter(data, whole)
	case slices.ContainsFunc(data[:end], func(r Record) bool { return l.kindOf(r.Text) == totalsRow }):
		l.totals = refuted // a name like any other
	}
	return data[:end]
}

// addsUp reports whether at least half of the totals are their column's sum. Others may be means.
func (l *Layout) addsUp(data []Record, totals map[int]float64) bool {
	reader := fieldReader{Dialect: l.Dialect}
	sums, terms := make([]float64, len(l.Names)), make([]int, len(l.Names))
	l.eachRow(data, func(row [][]byte, _ int64) {
		for i := range totals {
			if f := reader.value(row[i]); f != 0 {
				sums[i], terms[i] = sums[i]+f, terms[i]+1
			}
		}
	})
	right, wrong := 0, 0
	for i, total := range totals {
		switch isSum := math.Abs(total-sums[i]) <= 1e-3*math.Abs(total); { // cells are rounded for print
		case !isSum:
			wrong++
		case terms[i] > 1:
			right++
		}
	}
	return right > 0 && right >= wrong
}

// footerScan is the progress in lines that are a footer if nothing else follows them.
type footerScan struct {
	end     int   // of the lines looked at
	lines   int64 // line ends in them
	records int   // that they hold, if they are data
	empty   int64 // the line of the first empty row, or 0
	totals  column.Span
}

// scanFooter looks at the lines that b starts with. It reports whether they are a footer, once that is known.
func (s *Splitter) scanFooter(b []byte, atEOF bool) (isFooter, known bool) {
	for f := &s.footer; f.end < len(b); {
		rest := b[f.end:]
		n := lineLength(rest[:min(len(rest), maxFooterLine)])
		if n == maxFooterLine || f.end > column.MaxRecordBytes-2*maxFooterLine {
			return false, true
		}
		if n == len(rest) && !atEOF {
			return false, false
		}
		switch kind := s.layout.kindOf(rest[:n]); {
		case kind == dataLine || kind == totalsRow && f.totals.Line > 0:
			return false, true
		case kind == totalsRow:
			f.totals = column.Span{Start: f.end, End: f.end + n, Line: s.Line() + f.lines}
			f.records++
		case isFence(rest):
			f.records++
		case kind == emptyRow:
			if f.records++; f.empty == 0 {
				f.empty = s.Line() + f.lines
			}
		}
		if n > 0 || rest[0] == '\r' || b[f.end-1] != '\r' {
			f.lines++
		}
		f.end += n + 1
	}
	return atEOF, atEOF
}

func lineLength(b []byte) int {
	for _, end := range []byte("\n\r") {
		if i := bytes.IndexByte(b, end); i >= 0 {
			b = b[:i]
		}
	}
	return len(b)
}

// endInFooter notes what the footer at start holds. Totals that could be data come back as a bad record.
func (s *Splitter) endInFooter(start int) (span column.Span, err error) {
	f := s.footer
	if f.empty > 0 {
		s.notes = append(s.notes, fmt.Sprintf("the empty rows at the end, from line %d, are skipped; "+
			"set keep_empty_rows if they are records whose values are all missing", f.empty))
	}
	switch {
	case f.totals.Line == 0:
	case s.layout.totals == confirmed:
		s.notes = append(s.notes, fmt.Sprintf("line %d is skipped, as it holds the totals of the rows above", f.totals.Line))
	default:
		return column.Span{Start: start + f.totals.Start, End: start + f.totals.End, Line: f.totals.Line}, errTotals
	}
	return span, nil
}
