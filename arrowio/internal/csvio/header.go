package csvio

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/scalar"
)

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

// isUnits reports whether the first of the rows has nothing but units or dashes, each above a column of numbers.
func isUnits(rows [][]string) bool {
	if len(rows) < 3 || filled(rows[0]) == 0 {
		return false
	}
	var number scalar.Dressed
	for i, unit := range rows[0] {
		if unit == "" {
			continue
		}
		if bare := strings.Trim(unit, "()[]"); bare != "-" && !scalar.IsUnit([]byte(bare)) {
			return false
		}
		numbers := 0
		for _, row := range rows[1:] {
			switch {
			case i >= len(row) || scalar.IsMissing([]byte(row[i])):
			case isNumber(row[i]) || number.ParseEither([]byte(row[i])):
				numbers++
			case !startsWithTotal([]byte(row[i])):
				return false // then the dash may be how this file writes a gap
			}
		}
		if numbers == 0 {
			return false
		}
	}
	return true
}
