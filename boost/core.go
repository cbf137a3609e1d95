package boost

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/windrowml/windrow/internal/derived"
	"github.com/windrowml/windrow/internal/private"
)

// Isolation turns the sum s of an isolation forest into its margin, Offset - 2^s.
type Isolation struct{ Offset float64 }

// Core returns the part that a kernel runs: the same trees, with every derived feature as a column
// after the inputs, and with plain sums as margins. Most ensembles are their own core. For the
// others, a deriver comes before the core and Finish after it.
func (e *internals) Core() *Ensemble {
	if e.core == nil {
		return e.public()
	}
	return e.core
}

// NumDerived counts the features that tables derive from the inputs, as CatBoost's counters do. A split
// names them from NumFeatures on.
func (e *Ensemble) NumDerived() int { return len(e.tableOf) }

// Sources lists, in order, the inputs that get the credit for a feature, derived or not. As in CatBoost,
// those that its table only tests get none, unless the table has no others.
func (e *Ensemble) Sources(feature int) []int {
	if feature < len(e.features) {
		return []int{feature}
	}
	var sources, tested []int
	for _, part := range e.tables[e.tableOf[feature-len(e.features)]].parts {
		if part.Kind == derived.HashPart || part.Kind == derived.NumberPart {
			sources = append(sources, part.Feature)
		} else {
			tested = append(tested, part.Feature)
		}
	}
	if sources == nil {
		sources = tested
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}

// Knows reports whether a table on a hashed feature alone has an entry for a hash.
func (e *internals) Knows(feature int, hash float64) bool {
	for i := range e.tables {
		if x := &e.tables[i]; len(x.parts) == 1 && x.parts[0] == (derived.Part{Feature: feature}) {
			key := [1]uint64{derived.NextKey(0, hashPart(hash))}
			if x.find(key[:]); key[0] != 0 {
				return true
			}
		}
	}
	return false
}

// IsIsolation reports whether the margin is an isolation forest's score, and so not a sum.
func (e *Ensemble) IsIsolation() bool { return e.isolation != nil }

// Finish turns the margins of the core into the ensemble's own, in place.
func (e *internals) Finish(margins []float64) {
	if e.isolation != nil {
		mapInPlace(margins, func(sum float64) float64 { return e.isolation.Offset - math.Exp2(sum) })
	}
}

// numDerived counts the features of the spec's tables.
func (s *Spec) numDerived() (n int) {
	for _, table := range private.Of(s) {
		n += len(table.Absent)
	}
	return n
}

// setCore is the last step of a build. Until then, used covers the derived features too.
func (e *Ensemble) setCore(spec *Spec) error {
	inputs := len(e.features)
	for i, f := range e.features {
		if f.Hashed && (e.used[i] || len(f.Categories) > 0) {
			return fmt.Errorf("feature %d is hashed, so it has no codes and only a table can read it", i)
		}
	}
	tables := private.Of(spec)
	if len(tables) == 0 && spec.Isolation == nil {
		return nil
	}
	if e.IsLinear() {
		return errors.New("a linear model has neither tables nor an isolation score")
	}
	core := *e
	core.holdInternals()
	core.features = make([]Feature, len(e.used))
	e.core, e.used = &core, slices.Clone(e.used[:inputs])
	for i := range tables {
		x, err := newIndex(&tables[i], e.features)
		if err != nil {
			return fmt.Errorf("table %d: %w", i, err)
		}
		for _, part := range x.parts {
			e.used[part.Feature] = true
		}
		e.tables, e.tableOf = append(e.tables, x), append(e.tableOf, slices.Repeat([]int32{int32(i)}, x.width)...)
	}
	if spec.Isolation != nil {
		if e.isolation = new(*spec.Isolation); !isFinite(e.isolation.Offset) {
			return fmt.Errorf("the isolation score's offset is %v", e.isolation.Offset)
		}
	}
	return nil
}
