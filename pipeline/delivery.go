package pipeline

import (
	"errors"
	"fmt"
	"slices"

	"github.com/windrowml/windrow/internal/membership"
)

const (
	keyDelivery  = "delivery"
	keyState     = "state"
	keyCheckKeys = "check_keys"
)

// Delivery says what a crash may do to the output.
type Delivery string

// No row is lost under either. The zero value is AtLeastOnce for a job, and the job's for a sink.
const (
	AtLeastOnce Delivery = "at_least_once"
	ExactlyOnce Delivery = "exactly_once"
)

// StateHome says where the state of [Sharded] operators is kept. The zero value is Changelog if the job's sources
// allow it, and otherwise Local.
type StateHome string

const (
	// Changelog keeps state by partition beside the job's input, so that it moves between the copies of the job.
	Changelog StateHome = "changelog"
	// Local keeps state whole, in the state directory if there is one. The job can have only one copy.
	Local StateHome = "local"
)

// Changelog reports whether the state of the job's [Sharded] operators is by partition. It is known from Open on.
func (c *Config) Changelog() bool { return c.scope.changelog }

// Leads reports whether this process is the one, among the copies of the job, that reads the first partition upstream
// of the node. It is always true where the sources are not shared, as files are not. The answer changes with a rebalance,
// and a process that has been cut off from its group learns so late, so what a leader writes needs a guard of its own.
// It may be called from any goroutine.
func (c *Config) Leads() bool {
	for _, source := range c.scope.sources[""] {
		if source.seat.Source != nil {
			return source.seat.Source.Leads()
		}
	}
	return true
}

func (n *planNode) isSharded() bool { return n.operator.Keys != nil }

// planDelivery settles what goes into the job's transactions, if it needs any. Every node has been planned.
func (p *Plan) planDelivery(home StateHome, found *problems) {
	terms, apart := membership.Terms{Interval: p.interval}, p.whyNoTransactions()
	if p.exactlyOnce && apart != nil {
		found.addf(place{keyDelivery}, "delivery: exactly_once cannot be had, as %w", apart)
		return
	}
	for _, n := range p.nodes {
		if n.Delivery != "" && (!n.isSink() || n.Delivery != AtLeastOnce) {
			found.addf(n.place().in(keyDelivery), "delivery: a node can have only at_least_once, which takes a sink out of the job's exactly_once")
		} else if n.isSink() && p.exactlyOnce && p.joinsTransaction(n, found) {
			n.transacts, terms.Sinks = true, append(terms.Sinks, n.seat.Sink)
		}
	}
	terms.Changelogs = p.planState(home, apart, found)
	gathering := p.planCopies(apart, found)
	for _, n := range gathering {
		terms.Gatherers = append(terms.Gatherers, n.Name)
	}
	if !p.exactlyOnce && len(terms.Changelogs)+len(gathering) == 0 || found.count > 0 {
		return
	}
	terms.Sources = members(p.nodes)
	var err error
	if p.transactor, err = terms.Sources[0].Unite(terms); err != nil {
		found.add(place{keyNodes}, err)
	}
	for _, n := range gathering {
		n.seat.Transactor = p.transactor
	}
}

func members(nodes []*planNode) (sources []membership.Source) {
	for _, n := range nodes {
		if n.seat.Source != nil {
			sources = append(sources, n.seat.Source)
		}
	}
	return sources
}

// firstMember is nil if no source reads as a member of a group.
func (p *Plan) firstMember() *planNode {
	if i := slices.IndexFunc(p.nodes, func(n *planNode) bool { return n.seat.Source != nil }); i >= 0 {
		return p.nodes[i]
	}
	return nil
}

// whyNoTransactions returns nil if one transaction can commit the positions of all the sources.
func (p *Plan) whyNoTransactions() error {
	first := p.firstMember()
	if first == nil {
		return errors.New("no source reads as a consumer group; a job on files needs none, since it writes its output anew in each run")
	}
	for _, n := range p.nodes {
		switch member := n.seat.Source; {
		case n.holdsCommits():
			return fmt.Errorf("sink %q is safe only once it is closed; write a format that can be appended to", n.Name)
		case !n.source.Resumes:
		case member == nil:
			return fmt.Errorf("source %q has no transactions", n.Name)
		case member.Cluster() != first.seat.Source.Cluster():
			return fmt.Errorf("sources %q and %q name different brokers; if that is one cluster, give both the same list", first.Name, n.Name)
		case member.Group() != first.seat.Source.Group():
			return fmt.Errorf("sources %q and %q are in different groups; give both the same group", first.Name, n.Name)
		}
	}
	return nil
}

// joinsTransaction decides about one sink of a job that is exactly once.
func (p *Plan) joinsTransaction(n *planNode, found *problems) bool {
	const accept = `or put "delivery: at_least_once" beside its "from", to accept that a crash repeats rows there`
	var cause string
	first := p.firstMember()
	reread := slices.IndexFunc(n.flow.upstream, func(up *planNode) bool { return up.isSource() && up.seat.Source == nil })
	switch {
	case n.Delivery == AtLeastOnce:
		return false
	case n.seat.Sink == nil:
		cause = fmt.Sprintf("a %s cannot take part in a transaction; write to a topic,", n.Kind)
	case n.seat.Sink.Cluster() != first.seat.Source.Cluster():
		cause = fmt.Sprintf("it names other brokers than source %q, and a transaction cannot span clusters; give both the same list,", first.Name)
	case reread >= 0:
		cause = fmt.Sprintf("the rows of source %q come again in each run; read them from a topic,", n.flow.upstream[reread].Name)
	default:
		return true
	}
	if !n.getsOnlyDeadLetters() {
		found.addf(n.place(), "cannot be exactly_once, as %s %s", cause, accept)
	}
	return false
}

func (n *planNode) getsOnlyDeadLetters() bool {
	return len(n.inputs) > 0 && !slices.ContainsFunc(n.inputs, func(e *edge) bool { return !e.deadLetters && !e.from.getsOnlyDeadLetters() })
}

// planState settles where sharded state lives. The job has one home for it, since it commits in one way.
func (p *Plan) planState(home StateHome, apart error, found *problems) (changelogs []membership.Changelog) {
	sharded := slices.DeleteFunc(slices.Clone(p.nodes), func(n *planNode) bool { return !n.isSharded() })
	for _, n := range sharded {
		if apart == nil {
			apart = n.whyNoPartitions()
		}
	}
	if home == Changelog && apart != nil && len(sharded) > 0 {
		found.addf(place{keyState}, "state: a changelog cannot be had, as %w", apart)
		return nil
	}
	p.changelog = home != Local && apart == nil && len(sharded) > 0
	if home != Local {
		p.whyLocal = apart
	}
	for _, n := range sharded {
		if n.cfg.scope.changelog = p.changelog; p.changelog {
			changelogs = append(changelogs, membership.Changelog{Node: n.Name, Kind: n.Kind, Sources: members(n.feeders())})
			continue
		}
		for _, member := range members(n.feeders()) {
			member.KeepAlone(fmt.Sprintf("the state of node %q cannot be shared with it; "+
				"stop one, or give the state a changelog (windrow plan says why it has none)", n.Name))
		}
	}
	return changelogs
}

// feeders are the nodes whose chunks can bring rows to a sharded node.
func (n *planNode) feeders() (nodes []*planNode) {
	for _, in := range n.cfg.scope.inputs {
		nodes = union(nodes, in.upstream)
	}
	for _, up := range nodes {
		if up.isSharded() {
			nodes = union(nodes, up.feeders())
		}
	}
	return nodes
}

// whyNoPartitions returns nil if each row that a sharded node gets has a partition to go by.
func (n *planNode) whyNoPartitions() error {
	for _, up := range n.feeders() {
		if up.isSource() && up.seat.Source == nil || up.operator.EmitEvery > 0 && !up.isSharded() {
			return fmt.Errorf("the rows that node %q gets from %q belong to no partition of a topic", n.Name, up.Name)
		}
	}
	return nil
}

// describeDelivery is the printed plan's line about what a crash does to a node, if there is something to say.
func (p *Plan) describeDelivery(n *planNode) string {
	switch {
	case n.transacts:
		return "exactly once"
	case n.isSink() && p.exactlyOnce:
		return "at least once: a crash can repeat rows here"
	case n.seat.Gathers:
		return "works in one copy of the job, on the rows of all"
	case n.operator.Alone != "" && len(members(n.sources())) > 0:
		return "allows only one copy of the job"
	case !n.isSharded() || !n.flow.Resumes:
		return ""
	case p.changelog:
		return "state is by partition, with a changelog"
	}
	text := "state is in state_dir, for one copy of the job"
	if p.stateDir == "" {
		text = "state lasts for this run only, for one copy of the job"
	}
	if p.whyLocal != nil {
		text += fmt.Sprint("; it has no changelog, as ", p.whyLocal)
	}
	return text
}
