package transform

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/transform/internal/recipe"
	"github.com/windrowml/windrow/transform/internal/step"
)

// FitOptions holds what target encoding needs. No other featurizer reads it.
type FitOptions struct {
	// Labels is empty, or has each row's amount, or its class counted from 0.
	Labels []float64
	// Weights is empty, or has one for each row.
	Weights []float64
	// Classes is the number of classes, or 0 if the labels are amounts.
	Classes int
	// Seed chooses the folds.
	Seed uint64
}

// Fit learns a transform from a table, which it does not keep. Columns that the recipe does not name are left out.
//
// The matrix holds the features to train on. They are what [Applier.Apply] gives for the table, except that target
// encoding is out of fold, so that no row's feature has seen that row's label.
func Fit(ctx context.Context, r *Recipe, table arrow.Record, options FitOptions) (*Transform, *Matrix, error) {
	rows := int(table.NumRows())
	if rows == 0 {
		return nil, nil, errors.New("there are no rows to fit the recipe on")
	}
	if err := options.check(rows); err != nil {
		return nil, nil, err
	}
	f := fitter{recipe: r.parsed, table: table, groups: uniqueNames{},
		training: step.Training{Labels: options.Labels, Weights: options.Weights, Classes: options.Classes, Seed: options.Seed, Context: ctx}}
	f.filler.reset(rows)
	for _, column := range r.parsed.Columns {
		if len(column.Chains) == 0 {
			continue
		}
		if err := f.fitColumn(ctx, column); err != nil {
			if ctx.Err() != nil {
				return nil, nil, ctx.Err()
			}
			return nil, nil, recipe.At(column.Line, err)
		}
	}
	t, err := newTransform(f.inputs, f.chains)
	if err != nil {
		return nil, nil, err
	}
	if t.width == 0 {
		return nil, nil, errors.New("the recipe gives no features for this table")
	}
	t.unparsable = f.unparsable
	matrix := f.filler.matrix // a copy, which lets go of the scratch space
	return t, &matrix, nil
}

func (o FitOptions) check(rows int) error {
	switch {
	case len(o.Labels) != 0 && len(o.Labels) != rows:
		return fmt.Errorf("%d labels for %d rows", len(o.Labels), rows)
	case len(o.Weights) != 0 && len(o.Weights) != rows:
		return fmt.Errorf("%d weights for %d rows", len(o.Weights), rows)
	case o.Classes < 0 || o.Classes == 1:
		return fmt.Errorf("the number of classes is %d, but must be at least 2, or 0 for amounts", o.Classes)
	}
	for row, y := range o.Labels {
		if !(math.Abs(y) <= math.MaxFloat32) {
			return fmt.Errorf("row %d: the label is not a finite number", row+1)
		}
		if o.Classes > 0 && (y != math.Trunc(y) || y < 0 || y >= float64(o.Classes)) {
			return fmt.Errorf("row %d: the label is not a class from 0 to %d", row+1, o.Classes-1)
		}
	}
	if row := slices.IndexFunc(o.Weights, func(w float64) bool { return !(w >= 0 && w <= math.MaxFloat32) }); row >= 0 {
		return fmt.Errorf("row %d: the weight is negative, or not a finite number", row+1)
	}
	return nil
}

type fitter struct {
	recipe   *recipe.Recipe
	table    arrow.Record
	training step.Training

	inputs     []arrow.Field
	unparsable []int // by input
	chains     []chain
	groups     uniqueNames
	filler     filler
}

var advice = map[step.Reads]string{
	step.Numbers: ", as they are not numbers; for categories, use ordinal or one_hot",
	step.Times:   " as a date; if they count from 1970, set epoch_unit to their unit",
}

func (f *fitter) fitColumn(ctx context.Context, column recipe.Column) error {
	index, err := findColumn(f.table.Schema(), column.Name)
	if err != nil {
		return err
	}
	field := f.table.Schema().Field(index)
	in := step.NewColumn(field.Type)
	if err := loadColumn(in, f.table, index); err != nil {
		return err
	}
	for _, steps := range column.Chains {
		if err := steps[0].Kind.Reads.Accepts(cell.ValueType(field.Type)); err != nil {
			return wrongType(field, err)
		}
		root, err := f.fit(ctx, steps, in, 0)
		if err != nil {
			return fmt.Errorf("column %q: %w", column.Name, err)
		}
		if bad := in.Count(step.Unparsable); bad > 0 && bad+in.Count(step.Null)+in.Count(step.Empty) >= in.Rows() {
			return fmt.Errorf("column %q: %s can read none of its values%s", column.Name, root.kind.Name, advice[root.kind.Reads])
		}
		if _, err := root.check(cell.ValueType(field.Type)); err != nil {
			return wrongType(field, err)
		}
		f.chains = append(f.chains, chain{len(f.inputs), f.groups.claim(column.Name, func(name string) string { return name }), root})
	}
	f.unparsable = append(f.unparsable, in.Count(step.Unparsable))
	f.inputs = append(f.inputs, arrow.Field{Name: column.Name, Type: bestType(field.Type, column.Chains), Nullable: true})
	return nil
}

func (f *fitter) fit(ctx context.Context, steps recipe.Chain, in *step.Column, depth int) (*node, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	kind, rest, training := steps[0].Kind, steps[1:], f.training
	if kind.NeedsLabels && len(training.Labels) == 0 {
		return nil, fmt.Errorf("%s needs a label column", kind.Name)
	}
	if len(rest) > 0 {
		training.Next = rest[0].Kind.Reads
	}
	fitted, err := kind.Fit(in, f.recipe.Settings(steps[0]), &training)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", kind.Name, err)
	}
	n, err := newNode(kind, fitted)
	if err != nil {
		return nil, err
	}
	apply, chained := fitted.NewApply(), 0
	if cross, ok := fitted.(step.CrossFitter); ok {
		apply = func(in *step.Column, out *step.Output) { cross.CrossFit(in, &training, out) }
	}
	if len(rest) > 0 {
		chained = n.chained()
	}
	return n, f.filler.run(n.shape, apply, in, depth, chained, func(_ int, output *step.Column) error {
		next, err := f.fit(ctx, rest, output, depth+1)
		n.next = append(n.next, next)
		return err
	})
}

// bestType is the type to ask a reader for, so that new data reaches the steps as the training data did.
func bestType(trained arrow.DataType, chains []recipe.Chain) arrow.DataType {
	all := func(reads step.Reads) bool {
		return !slices.ContainsFunc(chains, func(c recipe.Chain) bool { return c.Reads() != reads })
	}
	switch t := cell.ValueType(trained); {
	case t.ID() == arrow.BOOL:
		return t
	case (t.ID() == arrow.INT64 || t.ID() == arrow.UINT64) && !all(step.Numbers): // ids and nanoseconds need every digit
		return t
	case cell.Float(t) != nil || t.ID() == arrow.NULL && all(step.Numbers):
		return arrow.PrimitiveTypes.Float64
	case all(step.Times): // as text, so that the recipe's date order applies
	case t.ID() == arrow.DATE32 || t.ID() == arrow.DATE64:
		return arrow.FixedWidthTypes.Date32
	case t.ID() == arrow.TIMESTAMP:
		return arrow.FixedWidthTypes.Timestamp_us
	}
	return arrow.BinaryTypes.String
}
