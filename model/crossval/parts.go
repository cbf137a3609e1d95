package crossval

import (
	"context"
	"fmt"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/model/internal/feed"
	"github.com/windrowml/windrow/transform"
)

// Preprocessor fits featurizers. Candidates that point at the same one share its fit in each fold.
type Preprocessor struct {
	// Fit returns what [transform.Fit] does.
	Fit func(ctx context.Context, train Table) (*transform.Transform, *transform.Matrix, error)
}

// Prepare fits the featurizers to a table, and returns them with its training features.
func (p *Preprocessor) Prepare(ctx context.Context, t Table) (*transform.Transform, Part, error) {
	fitted, matrix, err := p.Fit(ctx, t)
	if err != nil {
		return nil, Part{}, fmt.Errorf("fitting the featurizers: %w", err)
	}
	return fitted, newPart(t, fitted, matrix), nil
}

// Parts is what a candidate gets for one fold. It is borrowed, and must not be changed.
type Parts struct {
	// Fold counts from 1.
	Fold int
	// Transform is nil if the candidate has no [Preprocessor].
	Transform *transform.Transform
	// A candidate that stops early on Validation gets too good a score.
	Train, Validation Part
}

// Part is one side of a fold.
type Part struct {
	Table
	// Features is empty if the candidate has no [Preprocessor].
	Features boost.Dataset
}

func newPart(t Table, fitted *transform.Transform, matrix *transform.Matrix) Part {
	p := Part{Table: t, Features: boost.Dataset{Batch: feed.Batch(matrix), Labels: t.Labels, Weights: t.Weights}}
	p.Features.Features, p.Features.Categorical = feed.Features(fitted)
	return p
}

// prepared is a preprocessor's work on one fold, kept while later candidates need it.
type prepared struct {
	transform         *transform.Transform
	train, validation boost.Dataset
	err               error
}

func (p *Preprocessor) prepareFold(ctx context.Context, train, validation Table) (out prepared) {
	out.err = guard(func() error {
		fitted, part, err := p.Prepare(ctx, train)
		if err != nil {
			return err
		}
		binding, err := fitted.Bind(validation.Record.Schema(), nil)
		if err != nil {
			return err
		}
		matrix, err := binding.NewApplier().Apply(validation.Record)
		if err != nil {
			return err
		}
		out.transform, out.train, out.validation = fitted, part.Features, newPart(validation, fitted, matrix).Features
		return nil
	})
	return out
}

// guard turns a panic into an error.
func guard(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return do()
}
