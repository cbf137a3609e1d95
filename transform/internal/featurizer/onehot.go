package featurizer

import (
	"slices"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/reuse"
	"github.com/windrowml/windrow/transform/internal/step"
)

var oneHotKind = &step.Kind{
	Name: "one_hot", Doc: "A sparse feature for each category, which is 1 in its rows.",
	Reads: step.Names, Last: true, Settings: raritySettings,
	Fit: fitOneHot,
	New: func() step.Step { return &oneHot{} },
}

// oneHot has a feature for each of Names, then perhaps one for missing values, then perhaps one for everything else.
type oneHot struct {
	vocabulary
	HasMissing bool `json:"has_missing,omitempty"`
	HasRare    bool `json:"has_rare,omitempty"`
}

func fitOneHot(in *step.Column, s step.Settings, _ *step.Training) (step.Step, error) {
	c := takeCensus(in)
	if c.missing > 0 {
		c.counts = append(c.counts, c.missing)
	}
	rare := findRare(c.counts, s)
	return &oneHot{newVocabulary(c.names, rare), c.missing > 0 && !rare[len(c.names)], slices.Contains(rare, true)}, nil
}

func (o *oneHot) Prepare() (step.Shape, error) {
	if err := o.prepare(); err != nil {
		return step.Shape{}, err
	}
	names := slices.Clone(o.Names)
	if o.HasMissing {
		names = append(names, o.unused("(missing)"))
	}
	if o.HasRare {
		names = append(names, o.unused("(rare)"))
	}
	return step.Shape{Width: len(names), Sparse: true, Name: func(input string, i int) string { return input + "=" + names[i] }}, nil
}

func (o *oneHot) NewApply() step.Apply {
	const none = -1
	coder, common := step.Coder{Categories: o.categories}, int32(len(o.Names))
	missing, other := int32(none), int32(none)
	switch {
	case o.HasMissing && o.HasRare:
		missing, other = common, common+1
	case o.HasMissing:
		missing = common
	case o.HasRare:
		missing, other = common, common
	}
	return func(in *step.Column, out *step.Output) {
		codes := coder.Codes(in)
		starts, indexes, n := reuse.Resize(out.Starts, len(codes)+1), reuse.Resize(out.Indexes, len(codes)), 0
		starts[0] = 0
		for row, code := range codes {
			if code == cell.Missing {
				code = missing
			} else if code < 0 || code >= common {
				code = other
			}
			if indexes[n] = code; code != none {
				n++
			}
			starts[row+1] = int32(n)
		}
		out.Starts, out.Indexes, out.Values = starts, indexes[:n], reuse.Resize(out.Values, n)
		for i := range out.Values {
			out.Values[i] = 1
		}
	}
}
