package observe

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	mostDeadLetters = 50
	mostLetterBytes = 1024
	mostTextBytes   = 500
)

// Recorder follows one job. It is safe for concurrent use. What the engine calls may be called on nil.
type Recorder struct {
	started time.Time

	// mu also guards the reporters.
	mu                 sync.Mutex
	graph              Graph
	reporters          []*Reporter // parallel to the graph's nodes
	edgeRows           []int64     // parallel to its edges
	phase              Phase
	restarts           int64
	checkpoints        histogram
	checkpointFailures int64
	lastCheckpoint     time.Time
	letters            []DeadLetter
}

// Graph is a job as it was planned.
type Graph struct {
	Job     string
	Workers int
	Nodes   []Node
	Edges   []Edge
	// CountRows fills in the nodes' rows and bad values, which the engine counts in any case.
	CountRows func([]Node)
}

// NewRecorder returns the recorder of a job that has yet to start.
func NewRecorder() *Recorder { return &Recorder{started: time.Now(), phase: Starting} }

type recorderKey struct{}

// With returns a context under which a job is recorded.
func With(ctx context.Context, r *Recorder) context.Context {
	return context.WithValue(ctx, recorderKey{}, r)
}

// Of returns the context's recorder, or nil.
func Of(ctx context.Context) *Recorder {
	r, _ := ctx.Value(recorderKey{}).(*Recorder)
	return r
}

func (r *Recorder) locked(do func()) {
	if r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		do()
	}
}

// Begin is called once, before any node is opened.
func (r *Recorder) Begin(g Graph) {
	r.locked(func() {
		r.graph, r.edgeRows = g, make([]int64, len(g.Edges))
		for range g.Nodes {
			r.reporters = append(r.reporters, &Reporter{recorder: r, waits: map[any]wait{}})
		}
	})
}

// Node returns the reporter of the graph's ith node.
func (r *Recorder) Node(i int) (reporter *Reporter) {
	r.locked(func() { reporter = r.reporters[i] })
	return reporter
}

// Enter notes a new phase. Nothing but its end follows Draining.
func (r *Recorder) Enter(phase Phase) {
	r.locked(func() {
		over := phase == Ended || phase == Failed
		if phase == Restarting {
			r.restarts++
		}
		if over || phase == Restarting { // every node is closed
			for _, n := range r.reporters {
				clear(n.waits)
				n.partitions = nil
			}
		}
		if r.phase != Ended && r.phase != Failed && (r.phase != Draining || over) {
			r.phase = phase
		}
	})
}

// Checkpointed notes the end of a checkpoint.
func (r *Recorder) Checkpointed(began time.Time, hadNews bool, err error) {
	r.locked(func() {
		if err != nil {
			r.checkpointFailures++
			return
		}
		if r.lastCheckpoint = time.Now(); hadNews {
			r.checkpoints.add(r.lastCheckpoint.Sub(began), 1)
		}
	})
}

// Reject notes a source's bad records, of which it asks for the last few. It copies their key and value.
func (r *Recorder) Reject(count int, describe func(i int) (letter DeadLetter, key, value []byte)) {
	if r == nil || count == 0 {
		return
	}
	var letters []DeadLetter
	for i, now := max(count-mostDeadLetters, 0), time.Now(); i < count; i++ {
		l, key, value := describe(i)
		l.Time, l.Stream, l.Cause = now, text(l.Stream), text(l.Cause)
		l.Key, l.Value = excerpt(key, mostTextBytes), excerpt(value, mostLetterBytes)
		l.Size, l.Cut = len(value), len(value) > mostLetterBytes
		letters = append(letters, l)
	}
	r.locked(func() { r.letters = keepLast(r.letters, mostDeadLetters, letters...) })
}

// Phase returns where the job is in its life.
func (r *Recorder) Phase() (phase Phase) {
	r.locked(func() { phase = r.phase })
	return phase
}

// Obstacles is [Snapshot.Obstacles], without the cost of a snapshot.
func (r *Recorder) Obstacles() []string {
	var s Snapshot
	r.locked(func() {
		s.Phase = r.phase
		for i, n := range r.graph.Nodes {
			s.Nodes = append(s.Nodes, Node{Name: n.Name, Waits: r.reporters[i].awaited()})
		}
	})
	return s.Obstacles()
}

// Snapshot returns the job as it is now.
func (r *Recorder) Snapshot() Snapshot {
	r.mu.Lock()
	g := r.graph
	s := Snapshot{
		Job: text(g.Job), Time: time.Now(), Started: r.started, Phase: r.phase, Workers: g.Workers, Restarts: r.restarts,
		Checkpoints: Checkpoints{Durations: r.checkpoints.read(), Failures: r.checkpointFailures, Last: r.lastCheckpoint},
		Nodes:       slices.Clone(g.Nodes), Edges: slices.Clone(g.Edges), DeadLetters: r.letters,
	}
	for i, rows := range r.edgeRows {
		s.Edges[i].Rows = rows
	}
	var rest []func()
	for i, reporter := range r.reporters {
		rest = append(rest, reporter.describe(&s.Nodes[i]))
	}
	r.mu.Unlock()

	for _, finish := range rest {
		finish()
	}
	if g.CountRows != nil {
		g.CountRows(s.Nodes)
	}
	for i := range s.Nodes {
		n := &s.Nodes[i]
		n.Detail = text(n.Detail)
		for j := range n.BadValues {
			bad := &n.BadValues[j]
			bad.Column, bad.Cause = text(bad.Column), text(bad.Cause)
		}
	}
	return s
}

// keepLast appends, and drops the oldest. It writes to no element that a snapshot may hold.
func keepLast[T any](list []T, most int, more ...T) []T {
	list = append(list, more...)
	return list[max(len(list)-most, 0):]
}

func text(s string) string { return excerpt(s, mostTextBytes) }

func excerpt[T string | []byte](s T, most int) string {
	return strings.ToValidUTF8(string(s[:min(len(s), most)]), "\uFFFD")
}
