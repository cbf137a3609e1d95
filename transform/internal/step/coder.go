package step

import (
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"golang.org/x/text/unicode/norm"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/reuse"
	"github.com/windrowml/windrow/internal/scalar"
)

// Coder looks categories up, for one worker and one column.
type Coder struct {
	Categories *cell.Categories

	read           func(arrow.Array, int) int32
	codes, entries []int32
}

// CheckCategories says why values of a type cannot name the categories.
func CheckCategories(categories *cell.Categories, t arrow.DataType) error {
	if timeGetter(t) != nil {
		return nil
	}
	_, err := categories.Reader(t)
	return err
}

// Codes returns each row's code, [cell.Unseen] or [cell.Missing], and marks the rows with no code.
// The result is valid until the next call.
func (k *Coder) Codes(c *Column) []int32 {
	k.codes = reuse.Resize(k.codes, c.rows)
	k.lookUp(c)
	codes := k.codes
	for row := firstNegative(codes); row < len(codes); row += 1 + firstNegative(codes[row+1:]) {
		codes[row] = k.reconsider(c, row, codes[row])
	}
	return codes
}

// firstNegative returns the number of codes if none is.
func firstNegative(codes []int32) (i int) {
	for rest := codes; len(rest) >= 4 && rest[0]|rest[1]|rest[2]|rest[3] >= 0; rest = rest[4:] {
		i += 4
	}
	for i < len(codes) && codes[i] >= 0 {
		i++
	}
	return i
}

func (k *Coder) reconsider(c *Column, row int, code int32) int32 {
	switch {
	case code == cell.Missing:
		code = k.Categories.OfName(c.Text(row)) // marks the row, and finds the fill
	case c.text != nil && k.Categories.AllPlain():
		code = k.Categories.OfName(c.Numeral(row))
	case c.text != nil:
		code = k.ofOtherSpelling(c, row)
	}
	if code == cell.Unseen {
		c.Mark(row, Unseen)
	}
	return code
}

var booleanSpellings = map[bool][]string{true: {"true", "True", "TRUE"}, false: {"false", "False", "FALSE"}}

// ofOtherSpelling finds a name that only its way here has changed: the CSV reader drops the spaces around a field, JSON
// has one spelling for booleans, and macOS saves accents decomposed.
func (k *Coder) ofOtherSpelling(c *Column, row int) int32 {
	name := c.Trimmed(row)
	if code := k.Categories.OfName(name); code != cell.Unseen {
		return code
	}
	if value, ok := scalar.ParseBoolWord(Bytes(name)); ok {
		for _, spelling := range booleanSpellings[value] {
			if code := k.Categories.OfName(spelling); code >= 0 {
				return code
			}
		}
	}
	for _, form := range [...]norm.Form{norm.NFC, norm.NFD} {
		if form.QuickSpanString(name) == len(name) {
			continue
		}
		if code := k.Categories.OfName(form.String(name)); code >= 0 {
			return code
		}
	}
	return cell.Unseen
}

func (k *Coder) lookUp(c *Column) {
	if c.values == nil {
		for row, x := range c.numbers {
			k.codes[row] = k.Categories.OfNumber(x)
		}
		return
	}
	if k.read == nil && c.time == nil {
		k.read, _ = k.Categories.Reader(c.valueType)
	}
	switch names, plain := c.values.(*array.String); {
	case plain && !c.encoded:
		k.Categories.OfNames(k.codes, names)
		for _, row := range c.nulls {
			k.codes[row] = cell.Missing
		}
	case k.read == nil:
		for row := range k.codes {
			k.codes[row] = k.Categories.OfName(c.Text(row))
		}
	case c.encoded && c.values.Len() <= c.rows: // looking each entry up once pays only if the rows outnumber them
		k.entries = append(k.entries[:0], cell.Missing)
		for at := range c.values.Len() {
			k.entries = append(k.entries, k.read(c.values, at))
		}
		for row, at := range c.indexes {
			k.codes[row] = k.entries[at+1]
		}
	default:
		for row := range k.codes {
			if at := c.Index(row); at >= 0 {
				k.codes[row] = k.read(c.values, at)
			} else {
				k.codes[row] = cell.Missing
			}
		}
	}
}
