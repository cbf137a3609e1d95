package csvio

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/windrowml/windrow/arrowio/internal/infer"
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
	Notes    []string
}

// DetectLayout looks at a file's first records, of which there is at least one. The dialect's separator may be 0, to
// detect it; preferred then wins a tie.
func DetectLayout(records []Record, dialect Dialect, preferred byte, hasHeader bool) (*Layout, error) {
	l := &Layout{Dialect: dialect}
	if hint := bytes.Trim(records[0].Text, `"`); len(hint) == 5 && bytes.EqualFold(hint[:4], []byte("sep=")) && len(records) > 1 {
		l.Separator, l.Preamble = hint[4], 1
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
	if !l.DecimalComma && l.Separator != ',' && l.hasDecimalCommas(records[l.Preamble:]) {
		l.DecimalComma = true
		l.note("numbers are read with a decimal comma, so 1,500 is one and a half")
	}
	return l, nil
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

// findHeader passes over comments, titles, and a row of group names, as long as a fuller row of names follows.
func findHeader(rows [][]string, width int) int {
	for i, row := range rows[:len(rows)-1] {
		next := rows[i+1]
		switch {
		case len(row) == 0:
			return i
		case filled(row) == 0:
		case strings.HasPrefix(row[0], "#") && (len(row) != width || filled(row) < width && filled(row) == 1):
		case filled(row) == 1 && row[0] != "" && width > 1 && (filled(next) <= 1 && len(next) != width || filled(next) == 0 || isNames(next, row)):
		case len(row) == width && i+2 < len(rows) && isNames(next, row) && filled(next) > filled(row[1:])+1 && slices.ContainsFunc(rows[i+2], isNumber):
		case len(row) < width && len(next) == width && isNames(next, row) && i+2 < len(rows) && slices.ContainsFunc(rows[i+2], isNumber):
		default:
			return i
		}
	}
	return 0
}

// isNames reports whether row could be the header under the sparser row above.
func isNames(row, above []string) bool {
	return filled(row) > filled(above) && !slices.ContainsFunc(row, isNumber) &&
		!slices.ContainsFunc(row, func(text string) bool { return text != "" && scalar.IsMissing([]byte(text)) })
}

// isData reports whether a first row is all numbers, other than the rising integers of years or column positions.
func isData(row []string) bool {
	previous, rising := -1, true
	for _, text := range row {
		if text == "" {
			continue
		}
		if !isNumber(text) {
			return false
		}
		n, err := strconv.Atoi(text)
		previous, rising = n, rising && err == nil && (n == previous+1 || n > previous && n >= 1900 && n <= 2100)
	}
	return !rising
}

func (l *Layout) readHeader(header Record, data []Record) error {
	if !utf8.Valid(header.Text) || bytes.IndexByte(header.Text, 0) >= 0 {
		return column.ErrNotUTF8
	}
	reader := fieldReader{Dialect: l.Dialect}
	names, err := reader.texts(header.Text)
	if err != nil {
		return err
	}
	if len(names) > column.MaxColumns {
		return errTooWide
	}
	used := lastFilled(names)
	for i := 0; used < len(names) && i < len(data); i++ {
		row, _ := reader.texts(data[i].Text)
		used = min(len(names), max(used, lastFilled(row)))
	}
	l.Header, l.Names = bytes.Clone(header.Text), names[:used]
	taken, repeats := map[string]bool{}, map[string]int{}
	for i, name := range l.Names {
		if name == "" {
			name = "column_" + strconv.Itoa(i+1)
		}
		for l.Names[i] = name; taken[l.Names[i]]; {
			repeats[name]++
			l.Names[i] = name + "." + strconv.Itoa(repeats[name])
		}
		if taken[l.Names[i]] = true; repeats[name] == 1 {
			l.note("the header has %q more than once; the second is called %q", name, l.Names[i])
		}
	}
	return nil
}

func lastFilled(row []string) int {
	n := len(row)
	for n > 0 && row[n-1] == "" {
		n--
	}
	return n
}

var (
	commaNumber     = regexp.MustCompile(`^[-+]?[0-9]+,[0-9]+([eE][-+]?[0-9]+)?$`)
	pointNumber     = regexp.MustCompile(`^[-+]?[0-9]+\.[0-9]+$`)
	couldBeGrouping = regexp.MustCompile(`^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$`)
)

// hasDecimalCommas weighs 12,5 against 12.5. That all are like 1,500 is enough only beside semicolons, which
// spreadsheets use because the comma is the decimal mark.
func (l *Layout) hasDecimalCommas(records []Record) bool {
	reader := fieldReader{Dialect: l.Dialect}
	commas := false
	for _, record := range records[:min(len(records), 10*layoutRecords)] {
		row, _ := reader.texts(record.Text)
		for _, text := range row {
			if pointNumber.MatchString(text) && !couldBeGrouping.MatchString(text) {
				return false
			}
			commas = commas || commaNumber.MatchString(text) && (l.Separator == ';' || !couldBeGrouping.MatchString(text))
		}
	}
	return commas
}

// Sample returns the evidence of types in the records that have the right number of fields.
func (l *Layout) Sample(records []Record, dates column.Dates) *infer.Table {
	table := &infer.Table{Dates: dates}
	evidence := make([]*infer.Evidence, len(l.Names))
	for i, name := range l.Names {
		evidence[i] = table.Column([]byte(name))
	}
	reader := fieldReader{Dialect: l.Dialect}
	for _, record := range records {
		row, _ := reader.texts(record.Text)
		if len(row) < len(evidence) || lastFilled(row) > len(evidence) || len(evidence) > 1 && bytes.Equal(record.Text, l.Header) {
			continue
		}
		for i, e := range evidence {
			text := []byte(row[i])
			if _, err := scalar.ParseTime(text, dates.Order, nil); errors.Is(err, scalar.ErrNotTime) {
				text = reader.withPoint(text)
			}
			e.AddBare(text, record.Line)
		}
	}
	return table
}
