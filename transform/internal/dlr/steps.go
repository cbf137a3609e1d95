package dlr

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/reuse"
	"github.com/windrowml/windrow/transform/internal/step"
	"github.com/windrowml/windrow/transform/internal/vocab"
)

var (
	floatKind    = &step.Kind{Name: "dlr_float", Reads: step.Anything, New: func() step.Step { return &floatStep{} }}
	categoryKind = &step.Kind{Name: "dlr_categorical", Reads: step.Anything, New: func() step.Step { return &categoryStep{} }}
	dateKind     = &step.Kind{Name: "dlr_datetime", Reads: step.Anything, New: func() step.Step { return &dateStep{} }}
	textKind     = &step.Kind{Name: "dlr_text", Reads: step.Anything, New: func() step.Step { return &textStep{} }}

	// Kinds lists the steps that the transforms are made of. Each reads one column, and no recipe can name it.
	Kinds = []*step.Kind{floatKind, categoryKind, dateKind, textKind}
)

// warnUnless returns the warning for a column none of whose cells can have one of the forms.
func warnUnless(t arrow.DataType, warning string, forms ...form) (string, error) {
	if f := newReader(t).form; f == nullForm || f == mixedForm || slices.Contains(forms, f) {
		return "", nil
	}
	return warning, nil
}

type floatStep struct {
	// Quiet says that another transform expects text here, so a cell that is no number is not a fault.
	Quiet bool `json:"quiet,omitempty"`
}

func (*floatStep) Prepare() (step.Shape, error) { return step.Shape{Width: 1}, nil }

func (f *floatStep) Check(t arrow.DataType) (string, error) {
	if f.Quiet {
		return "", nil
	}
	return warnUnless(t, "DLR reads only numbers and strings as numbers, so every row gives the fallback", numberForm, textForm)
}

func (f *floatStep) NewApply() step.Apply { return f.newApply(math.NaN()) }

func (f *floatStep) newApply(fallback float64) step.Apply {
	var cells cells
	var plain []float64
	return func(in *step.Column, out *step.Output) {
		plain = reuse.Resize(plain, in.Rows())
		isPlain := in.Values().Len() == in.Rows() && cell.CastAll(plain, in.Values())
		for row := range out.Dense[0] {
			var x float64
			ok := true
			if at := in.Index(row); at >= 0 && isPlain {
				x = plain[at]
			} else if x, ok = numberOf(cells.of(in, row)); !ok {
				x = fallback
			}
			switch out.Dense[0][row] = x; {
			case f.Quiet:
			case !ok:
				markBad(in, row, cells.of(in, row), step.Unparsable)
			case math.IsNaN(x):
				in.Mark(row, step.Null)
			}
		}
	}
}

func numberOf(d datum) (float64, bool) {
	switch d.form {
	case numberForm:
		return d.number(d.values, d.at), true
	case textForm:
		return parseNumber(d.bytes())
	}
	return 0, false
}

// noCategory is CategoricalString's fallback, also for a column of numbers.
const noCategory = -1

type categoryStep struct {
	Map
	floatStep
	keys  *vocab.Table
	codes []float64
}

func (c *categoryStep) Prepare() (step.Shape, error) {
	if c.keys = vocab.NewTable(c.Keys...); c.keys.Len() != len(c.Keys) || len(c.Values) != len(c.Keys) {
		return step.Shape{}, errors.New("the keys repeat, or do not pair with the values")
	}
	c.codes = []float64{noCategory}
	for _, digits := range c.Values {
		c.codes = append(c.codes, value(digits).float())
	}
	if len(c.Keys) == 0 {
		return c.floatStep.Prepare()
	}
	return step.Shape{Width: 1, Name: func(input string, _ int) string { return input + "_code" }}, nil
}

func (c *categoryStep) Check(t arrow.DataType) (string, error) {
	if len(c.Keys) == 0 {
		return c.floatStep.Check(t)
	}
	return warnUnless(t, fmt.Sprintf("only a string matches a key of DLR's Map, such as %.40q, so every row gives -1", c.Keys[0]), textForm)
}

func (c *categoryStep) NewApply() step.Apply {
	if len(c.Keys) == 0 {
		return c.newApply(noCategory)
	}
	var cells cells
	return func(in *step.Column, out *step.Output) {
		for row := range out.Dense[0] {
			d, key := cells.of(in, row), int32(-1)
			if d.form == textForm {
				key = c.keys.Find(d.bytes())
			}
			if out.Dense[0][row] = c.codes[key+1]; key < 0 {
				markBad(in, row, d, step.Unseen)
			}
		}
	}
}

type dateStep struct {
	NaNOnInvalid bool `json:"nan_on_invalid,omitempty"`
}

func (*dateStep) Prepare() (step.Shape, error) {
	return step.Shape{Width: len(partNames), Name: func(input string, i int) string { return input + "_" + partNames[i] }}, nil
}

func (*dateStep) Check(t arrow.DataType) (string, error) {
	if timestamp, ok := t.(*arrow.TimestampType); ok {
		if _, err := timestamp.GetZone(); err != nil {
			return "", errors.New("its time zone is unknown")
		}
		return "DLR's DateTime takes the clock as it was written, and a timestamp keeps no offset; if the input has offsets, make it a string", nil
	}
	return warnUnless(t, "DLR's DateTime reads only strings, dates and times, so every row is invalid", textForm, dateForm, clockForm)
}

func (s *dateStep) NewApply() step.Apply {
	var cells cells
	fallback := invalidParts
	if s.NaNOnInvalid {
		fallback = missingParts
	}
	return func(in *step.Column, out *step.Output) {
		for row := range in.Rows() {
			d := cells.of(in, row)
			found, ok := dateOf(d)
			if !ok {
				found = fallback
				markBad(in, row, d, step.Unparsable)
			}
			for i, part := range found {
				out.Dense[i][row] = part
			}
		}
	}
}

func dateOf(d datum) (parts, bool) {
	switch d.form {
	case textForm:
		return parseDateTime(d.bytes())
	case clockForm:
		return clockParts(d.time(d.values, d.at).Clock()), true
	case dateForm:
		t := d.time(d.values, d.at)
		return partsOf(t), t.Year() >= 1 && t.Year() <= 9999
	}
	return parts{}, false
}

type textStep struct {
	Words []string `json:"words"`
	table *vocab.Table
}

func (t *textStep) Prepare() (step.Shape, error) {
	if t.table = vocab.NewTable(t.Words...); t.table.Len() != len(t.Words) {
		return step.Shape{}, errors.New("a word is repeated")
	}
	return step.Shape{Width: len(t.Words), Sparse: true, Name: func(input string, i int) string { return input + ":" + t.Words[i] }}, nil
}

func (*textStep) Check(t arrow.DataType) (string, error) {
	return warnUnless(t, "DLR's Text reads only strings, so every row gives zeros", textForm)
}

func (t *textStep) NewApply() step.Apply {
	var cells cells
	counter := wordCounter{words: t.table, tally: vocab.NewTally(len(t.Words))}
	return func(in *step.Column, out *step.Output) {
		for row := range in.Rows() {
			if d := cells.of(in, row); d.form != textForm || len(trimSpace(d.bytes())) == 0 {
				markBad(in, row, d, step.Unparsable)
			} else {
				words, counts := counter.count(d.bytes())
				for i, word := range words {
					out.Add(word, float32(counts[i]))
				}
			}
			out.EndRow()
		}
	}
}
