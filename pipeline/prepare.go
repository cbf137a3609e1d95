package pipeline

import (
	"context"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/hint"
)

// Preparation is what an operator knows before its input's schema is settled.
type Preparation struct {
	// Value reaches the plan function as [Input.Prepared].
	Value any
	// Wants, if set, returns the input columns that the operator and the nodes after it will read, each with the type
	// that suits best, or with the null type if any will do. It is given what those later nodes want of any of its outputs.
	// Sources that infer their columns go by this; see [Config.Wanted].
	Wants func(later []arrow.Field) []arrow.Field
	// WantsOf is Wants for further inputs, by the name of their [TypeInput] setting.
	WantsOf map[string]func(later []arrow.Field) []arrow.Field
}

// Wanted returns the columns that the nodes after this one will read, as far as they have said; see
// [Preparation.Wants]. A source may use them to settle types that its input leaves in doubt. A want of the null type, or of
// a dictionary type, leaves the type to the source. A want's metadata is the engine's own.
func (c *Config) Wanted() []arrow.Field { return slices.Clone(c.scope.wanted) }

// prepare carries wants against the flow of rows, so the node's outputs must have been prepared.
func (n *planNode) prepare(ctx context.Context, found *problems) {
	if n.broken {
		return
	}
	n.cfg.scope.wanted = mergeWants(n.outputs)
	if n.kind.Prepare == nil {
		return
	}
	prepared, err := n.kind.Prepare(ctx, n.cfg)
	if err != nil {
		found.add(n.place().in(n.Kind), err)
		n.broken = true
		return
	}
	n.prepared = prepared.Value
	n.wants = map[string][]arrow.Field{}
	if prepared.Wants != nil {
		n.wants[""] = prepared.Wants(n.cfg.Wanted())
	}
	for setting, wants := range prepared.WantsOf {
		n.wants[setting] = wants(n.cfg.Wanted())
	}
}

// mergeWants lists each column once, with the first of the most definite wants. A column stays unparsed only for a
// reader that has it to itself.
func mergeWants(readers []*edge) []arrow.Field {
	var merged []arrow.Field
	places := map[string]int{}
	for _, e := range readers {
		for _, want := range e.to.wants[e.setting] {
			i, listed := places[want.Name]
			if !listed {
				i = len(merged)
				places[want.Name], merged = i, append(merged, want)
			} else if definiteness(want) > definiteness(merged[i]) {
				merged[i] = want
			}
			if hint.IsUnparsed(merged[i]) && (listed || len(readers) > 1) {
				merged[i] = hint.Open(want.Name)
			}
		}
	}
	return merged
}

func definiteness(want arrow.Field) int {
	switch {
	case want.Type.ID() == arrow.NULL:
		return 0
	case hint.IsOpen(want):
		return 1
	case hint.IsAnyNumber(want):
		return 2
	}
	return 3
}
