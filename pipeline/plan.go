package pipeline

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/membership"
)

const (
	maxWorkers                = 1024
	defaultStreamWorkers      = 4
	maxNodes                  = 1000
	defaultCheckpointInterval = time.Second
)

// Plan is a checked job. It runs once, since planning may have consumed the start of standard input.
type Plan struct {
	name     string
	workers  int
	interval time.Duration
	stateDir string
	env      Env
	nodes    []*planNode // each after its inputs
	// commitAtEnd says that a sink is durable only once finished, so no checkpoint before the last may commit.
	commitAtEnd bool
	started     atomic.Bool
	again       func(context.Context) (*Plan, error)

	exactlyOnce, changelog, checkKeys bool
	whyLocal                          error                 // that sharded state has no changelog, if the job did not ask for that
	transactor                        membership.Transactor // nil unless the job is exactly once or has a changelog
}

// planNode is a node with its edges resolved. Of source, operator and sink, the one that matches its kind is filled.
type planNode struct {
	Node
	kind  *Kind
	cfg   *Config
	index int // in Plan.nodes

	inputs       []*edge            // those of from, those of settings, and then dead letters
	readers      map[string][]*edge // by output
	outputs      []*edge            // all of those
	onError      errorPolicy
	deadLetter   *edge
	writesStdout bool
	readsStdin   bool
	transacts    bool // it is a sink, and writes in the job's transactions

	// flow is what leaves the node's main output, or enters a sink.
	flow    Input
	planned bool
	broken  bool // a problem has been reported, and more would only follow from it

	prepared any
	wants    map[string][]arrow.Field // of each input, by setting

	reached sourceProgress
	seat    membership.Seat

	source   SourcePlan
	operator OperatorPlan
	sink     SinkPlan
}

func (n *planNode) isSource() bool { return n.kind != nil && n.kind.role() == RoleSource }
func (n *planNode) isSink() bool   { return n.kind != nil && n.kind.role() == RoleSink }
func (n *planNode) place() place   { return nodePlace(n.Name) }

// holdsCommits reports whether the node is a sink that must be finished before its sources commit.
func (n *planNode) holdsCommits() bool { return n.sink.DurableAtFinish && n.flow.Resumes }

// Plan checks the job and settles every schema. It reads models and the start of input files, but dials nothing and
// creates nothing. Its error is a [*JobError], unless ctx ended.
func (j *Job) Plan(ctx context.Context, registry *Registry, env Env) (*Plan, error) {
	from := cmp.Or(j.origin, &origin{})
	found := &problems{origin: from, list: slices.Clone(from.problems)}
	p := &Plan{
		name:     j.Name,
		workers:  j.Workers,
		interval: cmp.Or(j.CheckpointInterval, defaultCheckpointInterval),
		stateDir: resolvePath(j.Dir, j.StateDir),
		env:      env.withDefaults(),
	}
	asGiven := *j
	p.again = func(ctx context.Context) (*Plan, error) { return asGiven.Plan(ctx, registry, env) }
	settings := Map{{"workers", p.workers}, {"checkpoint_interval", p.interval}, {keyDelivery, string(cmp.Or(j.Delivery, AtLeastOnce))}}
	if j.State != "" {
		settings = append(settings, Entry{keyState, string(j.State)})
	}
	cfg := checkSettings(jobFields, settings, &scope{}, nil, found)
	p.exactlyOnce, p.checkKeys = Delivery(cfg.String(keyDelivery)) == ExactlyOnce, !j.SkipKeyCheck
	switch {
	case len(j.Nodes) == 0:
		found.addf(place{keyNodes}, "the job has no nodes")
		return nil, found.err()
	case len(j.Nodes) > maxNodes:
		found.addf(place{keyNodes}, "the job has more than %d nodes", maxNodes)
		return nil, found.err()
	}

	nodes := j.declareNodes(registry, p.env, found)
	connect(nodes, found)
	whole := len(found.list) == 0
	checkFiles(nodes, from.file, found)
	p.nodes = sortNodes(nodes, found)
	for _, n := range slices.Backward(p.nodes) {
		n.prepare(ctx, found)
	}
	for _, n := range p.nodes {
		n.plan(ctx, found)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	for _, n := range p.nodes {
		n.checkUse(whole, found)
	}
	p.checkDurability(found)
	if len(found.list) == 0 {
		p.planDelivery(StateHome(cfg.String(keyState)), found)
	}
	p.workers = cmp.Or(p.workers, p.defaultWorkers())
	if err := found.err(); err != nil {
		return nil, err
	}
	return p, nil
}

// defaultWorkers holds back on a stream. Each worker keeps batches in memory, and a stream job scales by processes.
func (p *Plan) defaultWorkers() int {
	limit := maxWorkers
	if slices.ContainsFunc(p.nodes, func(n *planNode) bool { return n.source.Resumes || n.source.Unbounded }) {
		limit = defaultStreamWorkers
	}
	return min(runtime.GOMAXPROCS(0), limit)
}

func (e Env) withDefaults() Env {
	if e.Stdin == nil {
		e.Stdin = os.Stdin
	}
	if e.Stdout == nil {
		e.Stdout = os.Stdout
	}
	if e.Logger == nil {
		e.Logger = slog.Default()
	}
	if e.Allocator == nil {
		e.Allocator = memory.DefaultAllocator
	}
	return e
}

// declareNodes finds each node's kind and checks its settings.
func (j *Job) declareNodes(registry *Registry, env Env, found *problems) []*planNode {
	nodes := make([]*planNode, len(j.Nodes))
	for i, node := range j.Nodes {
		n := &planNode{Node: node, kind: registry.kinds[node.Kind], readers: map[string][]*edge{}}
		nodes[i] = n
		if n.kind == nil {
			n.broken = true
			if reported := node.Kind == "" && len(found.origin.problems) > 0; !reported {
				found.addf(n.place().in(node.Kind), "unknown kind %q%s", node.Kind, hintOrList(node.Kind, registry.names(), "kinds"))
			}
			continue
		}
		s := &scope{node: node.Name, dir: j.Dir, env: env, readers: n.readers, seat: &n.seat, stateDir: resolvePath(j.Dir, j.StateDir)}
		s.env.Logger = env.Logger.With("node", node.Name)
		before := found.count
		n.cfg = checkSettings(n.kind.Fields, node.Settings, s, n.place().in(node.Kind), found)
		n.broken = found.count > before
		if n.isSource() {
			n.onError = setting[errorPolicy](n.cfg, onErrorField.Name, typeErrorPolicy)
		}
	}
	return nodes
}

// plan calls the kind's plan function, if the node's settings and inputs are sound.
func (n *planNode) plan(ctx context.Context, found *problems) {
	in, ok := n.planInputs(found)
	if n.broken || !ok {
		return
	}
	in.Prepared, n.cfg.scope.unread = n.prepared, in.Unread
	var err error
	var opens bool
	switch {
	case n.isSource():
		n.source, err = n.kind.PlanSource(ctx, n.cfg)
		in = Input{Schema: n.source.Schema, Unbounded: n.source.Unbounded, Resumes: n.source.Resumes, Timed: n.source.Timed, Unread: n.source.Unread}
		opens = n.source.Open != nil
	case n.isSink():
		n.sink, err = n.kind.PlanSink(ctx, n.cfg, in)
		opens, n.operator.Outputs = n.sink.Open != nil, n.sink.Outputs
		err = cmp.Or(err, n.operator.checkOutputs())
	default:
		n.operator, err = n.kind.PlanOperator(ctx, n.cfg, in)
		in, opens = n.outflow(in), n.operator.Open != nil
		err = cmp.Or(err, n.operator.checkOutputs())
	}
	if err == nil && (in.Schema == nil && len(n.operator.Outputs) == 0 && !n.kind.Terminal || !opens) {
		err = errors.New("the kind's plan lacks a Schema or an Open function")
	}
	if err != nil {
		found.add(n.place().in(n.Kind), err)
		return
	}
	n.flow, n.planned = in, true
}

// checkDurability refuses a job that could never commit.
func (p *Plan) checkDurability(found *problems) {
	endless := slices.IndexFunc(p.nodes, func(n *planNode) bool { return n.source.Unbounded })
	for _, n := range p.nodes {
		if !n.holdsCommits() {
			continue
		}
		p.commitAtEnd = true
		if endless >= 0 {
			found.addf(n.place().in(n.Kind), "this output is safe only once it is closed, but source %q never ends, so "+
				"nothing could be committed; write a format that can be appended to, or make the source stop",
				p.nodes[endless].Name)
		}
	}
}

// Schema returns the schema of "NODE" or "NODE.OUTPUT", a sink's input schema, or nil if there is no such thing.
func (p *Plan) Schema(name string) *arrow.Schema {
	node, output, _ := strings.Cut(name, outputSeparator)
	for _, n := range p.nodes {
		if n.Name == node {
			return n.schemaOf(output)
		}
	}
	return nil
}
