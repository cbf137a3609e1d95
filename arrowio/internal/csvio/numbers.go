package csvio

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/arrowio/internal/infer"
	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/scalar"
)

// numberRecords is how many records decide the decimal mark and the units.
const numberRecords = 1000

var (
	errWhichMark = errors.New("a number like 1,234 or 1.234 can have decimals or a thousands separator, and no other number " +
		"shows which; set decimal_comma to true if the comma marks decimals, or to false if the point does")
	errCommaMark = fmt.Errorf("%w: it has a decimal comma; set decimal_comma to true", scalar.ErrNotNumber)
)

// style is how the sample writes one column's numbers.
type style struct {
	unit             []byte // that may be dropped
	numbers, others  int
	points, commas   bool  // some value is a number under that decimal mark only
	dressedLine      int64 // of the first number that is not plain
	eitherPointLine  int64 // of the first like 1.234
	eitherCommaFound bool  // like 1,234
}

func (d Dialect) mark() byte {
	if d.DecimalComma {
		return ','
	}
	return '.'
}

// detectNumbers finds each column's unit and, unless it is stated, the file's decimal mark. Columns of mostly text,
// which may hold versions or lists, have no say.
func (l *Layout) detectNumbers(records []Record) {
	l.styles = make([]style, len(l.Names))
	var number scalar.Dressed
	l.eachRow(records[:min(len(records), numberRecords)], func(row [][]byte, line int64) {
		for i, text := range row {
			l.styles[i].add(&number, l.Names[i], text, line)
		}
	})
	shows := func(has func(style) bool) bool {
		return slices.ContainsFunc(l.styles, func(s style) bool { return s.numbers > s.others && has(s) })
	}
	switch {
	case l.MarkIsKnown:
	case shows(func(s style) bool { return s.points }):
		l.MarkIsKnown = true
	case l.Separator == ',': // where "1,2" is as likely a list
	case shows(func(s style) bool { return s.commas }):
		l.DecimalComma, l.MarkIsKnown = true, true
	case l.Separator == ';': // which spreadsheets use because the comma is the decimal mark
		l.DecimalComma = shows(func(s style) bool { return s.eitherCommaFound })
	}
}

func (s *style) add(number *scalar.Dressed, name string, text []byte, line int64) {
	if scalar.IsMissing(text) {
		return
	}
	_, isPlain := scalar.ParseDecimal(text)
	if !isPlain && bytes.Count(text, []byte(",")) == 1 {
		_, isPlain = scalar.ParseDecimal(bytes.Replace(text, []byte(","), []byte("."), 1))
	}
	if !isPlain && !number.ParseEither(text) {
		s.others++
		return
	}
	if s.numbers++; !isPlain {
		if s.dressedLine == 0 {
			s.dressedLine = line
		}
		if s.unit == nil && number.Unit != nil && (scalar.IsCurrency(number.Unit) || namesUnit(name, string(number.Unit))) {
			s.unit = bytes.Clone(number.Unit)
		}
	}
	last := bytes.LastIndexAny(text, ".,")
	if last < 0 {
		return
	}
	isPoint := text[last] == '.'
	switch isDecimalMark := number.Parse(text, text[last]); {
	case !isDecimalMark && !isPlain: // like 1,234,567
		s.points, s.commas = s.points || !isPoint, s.commas || isPoint
	case !isDecimalMark || !number.Ambiguous:
		s.points, s.commas = s.points || isPoint, s.commas || !isPoint
	case !isPoint:
		s.eitherCommaFound = true
	case s.eitherPointLine == 0:
		s.eitherPointLine = line
	}
}

var percentName = regexp.MustCompile(`(?i)pct|percent|%`)

// namesUnit reports whether a column's name ends in the unit, as in weight_kg or Weight (kg).
func namesUnit(name, unit string) bool {
	if unit == "%" {
		return percentName.MatchString(name)
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("_-()[]（）", r) })
	return len(words) > 0 && strings.EqualFold(words[len(words)-1], unit)
}

// undress returns the plain text of a number that is dressed as the file and its column allow, or else nil, with an
// error if that says more than that it is no number.
func (r *fieldReader) undress(text []byte, s *style) ([]byte, error) {
	switch n := &r.dressed; {
	case !n.Parse(text, r.mark()):
		if !r.MarkIsKnown && !r.DecimalComma && n.Parse(text, ',') && n.Unit == nil {
			return nil, errCommaMark
		}
		return nil, nil
	case n.Unit != nil && !bytes.Equal(n.Unit, s.unit):
		return nil, nil
	case n.Ambiguous && !r.MarkIsKnown && bytes.IndexByte(text, r.mark()) < 0:
		return nil, errWhichMark
	default:
		return n.Plain, nil
	}
}

// asNumberText returns a number's plain text, and any other so that it cannot pass for a number.
func (r *fieldReader) asNumberText(text []byte, s *style) ([]byte, error) {
	pointed := r.withPoint(text)
	if _, isNumber := scalar.ParseDecimal(pointed); isNumber {
		return pointed, nil
	}
	if plain, err := r.undress(text, s); plain != nil || err != nil {
		return plain, err
	}
	if _, isNumber := scalar.ParseDecimal(text); isNumber { // under the other decimal mark
		return pointed, nil
	}
	return text, nil
}

// CheckNumbers looks at the columns that are read as numbers. It notes what was made of those that are not plain, and
// fails if one could be wrong by a factor of 1,000.
func (l *Layout) CheckNumbers(schema *arrow.Schema, targets []int) error {
	var dressed []string
	for i, s := range l.styles[:min(len(l.styles), len(targets))] {
		if targets[i] == Ignored {
			continue
		}
		field := schema.Field(targets[i])
		if id := field.Type.ID(); !arrow.IsFloating(id) && !arrow.IsInteger(id) && field.Metadata.FindKey(column.NumberTextKey) < 0 {
			continue
		}
		if s.eitherPointLine > 0 && l.Separator == ';' && !l.MarkIsKnown {
			return fmt.Errorf("line %d: column %q: %w", s.eitherPointLine, field.Name, errWhichMark)
		}
		if s.dressedLine > 0 || l.MarkIsKnown && (l.DecimalComma && s.eitherPointLine > 0 || !l.DecimalComma && s.eitherCommaFound) {
			dressed = append(dressed, field.Name)
		}
	}
	if len(dressed) > 0 {
		l.note("numbers in %s have thousands separators, units or an accountant's minus, which are read where they are "+
			"beyond doubt; declare a column as string to keep its text", infer.ListColumns(dressed))
	}
	return nil
}
