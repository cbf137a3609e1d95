package pipeline

import (
	"errors"
	"fmt"
	"slices"

	"github.com/windrowml/windrow/internal/membership"
)

// planCopies provides for the nodes that need the rows of all copies, and returns those that gather them.
func (p *Plan) planCopies(apart error, found *problems) (gathering []*planNode) {
	for _, n := range p.nodes {
		switch {
		case n.operator.Alone != "":
			for _, member := range members(n.sources()) {
				member.KeepAlone(fmt.Sprintf("node %q %s", n.Name, n.operator.Alone))
			}
		case !n.seat.Gathers:
		case apart != nil:
			found.addf(n.place().in(n.Kind), "cannot gather the rows of the job's copies, as %w", apart)
		default:
			sources := n.sources()
			if i := slices.IndexFunc(sources, func(source *planNode) bool { return source.seat.Source == nil }); i >= 0 {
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
		if !n.seat.Gathers {
			continue
		}
		gatherer, ok := n.transformer.(membership.Gatherer)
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
