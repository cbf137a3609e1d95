package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/windrowml/windrow/internal/membership"
)

// Gatherer is the [Operator] of a plan that [OperatorPlan.Gathers]. Every copy of the job adds to one log, in the
// transaction that commits the rows' offsets, and the copy that [Config.Leads] reads it with [Config.ReadGathered].
type Gatherer interface {
	// Hand lends put the values that are new since the last call, each of at most [MaxEntryValue] bytes. It is called while
	// no batch is under way.
	Hand(put func(value []byte) error) error
}

// Cursor is a place in a [Gatherer]'s log. The zero value is its start.
type Cursor struct {
	// Stream is the topic, and ID tells it from an earlier one of that name.
	Stream string `json:"stream"`
	ID     string `json:"id"`
	Next   int64  `json:"next"`
}

// ReadGathered lends each committed value from a place on, with the place after it, up to where the log ended at the
// call. It stops short of that at an open transaction, and reports whether it did not. Calls must not overlap, and are
// possible until the operator's Close returns.
func (c *Config) ReadGathered(ctx context.Context, from Cursor, each func(value []byte, after Cursor) error) (whole bool, err error) {
	if c.scope.gathered == nil {
		return false, errors.New("the node's plan does not gather")
	}
	return c.scope.gathered.ReadGathered(ctx, c.scope.node, membership.Cursor(from), func(value []byte, after membership.Cursor) error {
		return each(value, Cursor(after))
	})
}

// planCopies provides for the nodes that need the rows of all copies, and returns those that gather them.
func (p *Plan) planCopies(apart error, found *problems) (gathering []*planNode) {
	for _, n := range p.nodes {
		switch {
		case n.operator.Alone != "":
			for _, member := range members(n.sources()) {
				member.KeepAlone(fmt.Sprintf("node %q %s", n.Name, n.operator.Alone))
			}
		case !n.operator.Gathers:
		case apart != nil:
			found.addf(n.place().in(n.Kind), "cannot gather the rows of the job's copies, as %w", apart)
		default:
			sources := n.sources()
			if i := slices.IndexFunc(sources, func(source *planNode) bool { return source.source.Member == nil }); i >= 0 {
				found.addf(n.place().in(n.Kind), "cannot gather the rows of the job's copies, as each would add those of %q; read them from a topic", sources[i].Name)
			}
			gathering = append(gathering, n)
		}
	}
	return gathering
}

// handOver puts what the gatherers have into the transaction, and reports whether that was anything.
func (r *attempt) handOver() (handed bool, err error) {
	for _, n := range r.nodes {
		if !n.operator.Gathers {
			continue
		}
		gatherer, ok := n.transformer.(Gatherer)
		if !ok {
			return false, n.wrap(errors.New("its plan gathers, but its operator is no Gatherer"))
		}
		err := gatherer.Hand(func(value []byte) error {
			handed = true
			return r.plan.transactor.Gather(r.ctx, n.Name, value)
		})
		if err != nil {
			return false, n.wrap(err)
		}
	}
	return handed, nil
}
