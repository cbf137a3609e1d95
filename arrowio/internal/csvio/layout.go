package csvio

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/scalar"
)

// layoutRecords is how many records decide the separator and the header.
const layoutRecords = 100

var errTooWide = fmt.Errorf("more columns than the limit of %d", column.MaxColumns)

// Record is one sampled record.
type Record struct {
	Text []byte
	Line int64
}

// Layout is how a file is arranged.
type Layout struct {
	Dialect
	Names    []string // one a field, without the empty ones that a trailing separator makes
	Header   []byte   // nil if there is none
	Preamble int      // records before the data, the header included
	Data     []Record // the sampled ones between the preamble and the footer
	Notes    []string

	styles []style // by field
	fenced bool    // the file starts with a code fence
	totals verdict
}

// DetectLayout looks at a file's first records, of which there is at least one, and which may be the whole file.
// The dialect's separator may be 0, to detect it; preferred then wins a tie.
func DetectLayout(records []Record, whole bool, dialect Dialect, preferred byte, hasHeader bool) (*Layout, error) {
	l := &Layout{Dialect: dialect}
	if l.fenced = isFence(records[0].Text) && len(records) > 1; l.fenced {
		l.Preamble++
		if last := len(records) - 1; last > 1 && isFence(records[last].Text) {
			records = records[:last]
		}
	}
	hint := bytes.Trim(records[l.Preamble].Text, `"`)
	if len(hint) == 5 && bytes.EqualFold(hint[:4], []byte("sep=")) && len(records) > l.Preamble+1 {
		l.Separator = hint[4]
		l.Preamble++
	}
	head := records[l.Preamble:min(len(records), layoutRecords)]
	if l.Separator == 0 {
		l.Separator = detectSeparator(head, preferred)
	}
	rows, width := splitRows(head, l.Separator)
	if width > column.MaxColumns {
		return nil, errTooWide
	}
	top := 0
	if hasHeader {
		if top = findHeader(rows, width); top > 0 {
			l.note("lines %d to %d are skipped, as they stand above the table", head[0].Line, head[top].Line-1)
		}
		if isData(rows[top]) {
			hasHeader = false
			l.note("line %d holds numbers, not names, so the columns are called f0, f1 and so on", head[top].Line)
		}
	}
	l.Preamble += top
	if hasHeader {
		l.Preamble++
		if err := l.readHeader(head[top], records[l.Preamble:]); err != nil {
			return nil, fmt.Errorf("line %d: the header: %w", head[top].Line, err)
		}
	} else {
		for i := range width {
			l.Names = append(l.Names, "f"+strconv.Itoa(i))
		}
	}
	l.quotesAll = l.isAllQuoted(head[top:])
	if hasHeader && isUnits(rows[top+1:]) {
		l.note("line %d is skipped, as it holds the units of the numbers below", head[top+1].Line)
		l.Preamble++
	}
	if l.detectNumbers(records[l.Preamble:]); l.DecimalComma && !dialect.DecimalComma {
		l.note("numbers are read with a decimal comma, so 1,500 is one and a half")
	}
	l.Data = l.withoutFooter(records[l.Preamble:], whole)
	return l, nil
}

// isAllQuoted reports whether the header and the data have every field in quotes.
func (l *Layout) isAllQuoted(records []Record) bool {
	reader := fieldReader{Dialect: l.Dialect}
	for _, record := range records {
		for i := 0; i <= len(record.Text); i++ {
			f, end, err := reader.next(record.Text, i)
			if i = end; err != nil || !f.quoted {
				return false
			}
		}
	}
	return l.Header != nil
}

func (l *Layout) note(format string, args ...any) {
	l.Notes = append(l.Notes, fmt.Sprintf(format, args...))
}

// splitRows returns each record's fields, nil for a malformed one, and the commonest number of them.
func splitRows(records []Record, separator byte) (rows [][]string, width int) {
	reader := fieldReader{Dialect: Dialect{Separator: separator}}
	counts := map[int]int{}
	for _, record := range records {
		row, _ := reader.texts(record.Text)
		rows = append(rows, row)
		if counts[len(row)]++; len(row) > 0 && (width == 0 || counts[len(row)] > counts[width] || counts[len(row)] == counts[width] && width == 1) {
			width = len(row)
		}
	}
	return rows, width
}

// detectSeparator picks the one that gives most records the same number of fields, more than one. The first record
// counts for more, since a separator that the header lacks is probably just text.
func detectSeparator(records []Record, preferred byte) byte {
	best, bestScore := preferred, 0
	for _, separator := range append([]byte{preferred}, usualSeparators...) {
		rows, width := splitRows(records, separator)
		first := slices.IndexFunc(rows, func(row []string) bool { return len(row) > 1 })
		if first < 0 || first > 0 && !looksLikeHeader(rows, first, width) {
			continue
		}
		score := 0
		for _, row := range rows {
			if len(row) == width && width > 1 {
				score += 2
			}
		}
		if first == 0 {
			score++
		}
		if score > bestScore {
			best, bestScore = separator, score
		}
	}
	return best
}

// looksLikeHeader tells a table under a title from one column of text that has commas in it.
func looksLikeHeader(rows [][]string, first, width int) bool {
	if strings.HasPrefix(strings.Join(rows[first-1], ""), "#") {
		return true
	}
	alike := 0
	for _, row := range rows[first:] {
		if len(row) == width {
			alike++
		}
	}
	return 10*alike >= 9*len(rows[first:]) && !slices.ContainsFunc(rows[first], isNumber) && len(rows) > first+1
}

func isNumber(text string) bool {
	_, ok := scalar.ParseDecimal([]byte(strings.Replace(text, ",", ".", 1)))
	return ok
}

func filled(row []string) (n int) {
	for _, text := range row {
		if text != "" {
			n++
		}
	}
	return n
}
