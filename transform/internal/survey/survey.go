// Package survey looks at a table, and writes a recipe for it.
//
// Each column is first given a role, from its values and, where those leave doubt, its name. The role and the kind of
// model then choose the steps. Labels are never read, so a recipe made before cross-validation leaks nothing into it.
package survey

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/transform/internal/recipe"
	"github.com/windrowml/windrow/transform/internal/step"
)

// Options says what the recipe is for.
type Options struct {
	Kinds  []*step.Kind
	Ignore []string
	Linear bool
	// Target allows target encoding.
	Target   bool
	Order    scalar.Order
	TimeZone string
}

type role int

const (
	useless role = iota
	rowNumber
	amount
	category
	moment
	prose
)

// finding is what a column holds.
type finding struct {
	role role
	// reason must hold none of the column's text, as recipes are passed around.
	reason        string
	rows, missing int
	// distinct may stop counting above manyNumbers for an amount.
	distinct int

	whole, skewed bool     // of an amount
	calendar      calendar // of a moment
	unspaced      bool     // of prose
}

// Suggest returns a recipe with an entry for every column that is not ignored.
func Suggest(table arrow.Record, o Options) (*recipe.Recipe, error) {
	if table.NumRows() == 0 {
		return nil, errors.New("there are no rows to suggest a recipe from")
	}
	model := "trees"
	if o.Linear {
		model = "a linear model"
	}
	r := &recipe.Recipe{DateOrder: o.Order.String(), TimeZone: o.TimeZone,
		Heading: fmt.Sprintf("Features for %s, chosen from %s. Edit freely.", model, phrase.Counted(table.NumRows(), "row"))}
	var findings []finding
	for i, field := range table.Schema().Fields() {
		if slices.Contains(o.Ignore, field.Name) {
			continue
		}
		if n := len(table.Schema().FieldIndices(field.Name)); n > 1 {
			return nil, fmt.Errorf("%d columns are called %q", n, field.Name)
		}
		f, err := examine(field.Name, table.Column(i), o)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
		findings, r.Columns = append(findings, f), append(r.Columns, recipe.Column{Name: field.Name})
	}
	nothingElse := !slices.ContainsFunc(findings, func(f finding) bool { return f.role > rowNumber })
	for i, f := range findings {
		if f.role == rowNumber && nothingElse {
			f.role, f.reason = amount, "like row numbers, but there is nothing else to learn from"
		}
		if f.missing > 0 && f.role > rowNumber {
			f.reason += "; " + phrase.Count(f.missing) + " missing"
		}
		r.Columns[i].Reason, r.Columns[i].Chains = f.reason, o.choose(f)
	}
	return r, explainIfEmpty(r)
}

func explainIfEmpty(r *recipe.Recipe) error {
	if slices.ContainsFunc(r.Columns, func(c recipe.Column) bool { return len(c.Chains) > 0 }) {
		return nil
	}
	message := "no column can serve as a feature"
	for _, c := range r.Columns[:min(len(r.Columns), 5)] {
		message += fmt.Sprintf("; %q: %s", c.Name, c.Reason)
	}
	return errors.New(message)
}

func examine(name string, values arrow.Array, o Options) (f finding, err error) {
	t := cell.ValueType(values.DataType())
	if readable := step.Names.Accepts(t) == nil; !readable {
		return finding{reason: "no featurizer reads its type, " + t.Name()}, nil
	}
	in := step.NewColumn(values.DataType())
	if err := in.Reset(values); err != nil {
		return f, err
	}
	switch {
	case cell.Text(t) != nil:
		f, err = examineText(name, in, o.Order)
	case step.Numbers.Accepts(t) == nil:
		f = examineNumbers(name, in)
	default:
		f, err = examineTimes(in, o.Order, -1)
	}
	if f.rows = in.Rows(); f.missing == f.rows {
		return finding{reason: "empty"}, err
	}
	switch {
	case f.distinct != 1:
	case f.missing == 0:
		f.role, f.reason = useless, "constant"
	default:
		f.role, f.reason = category, "one value, or none"
	}
	return f, err
}
