package observe

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// Reporter takes what one node knows of itself. It is safe for concurrent use, and a nil one does nothing.
type Reporter struct {
	recorder *Recorder // whose lock guards the rest

	busy         time.Duration
	failures     int64
	waits        map[any]wait
	latency, age histogram
	shared       bool
	partitions   func() []Partition

	roles      []*Role
	swaps      []Swap
	training   *Training
	learner    func() Learner
	monitoring *Monitoring
}

type reporterKey struct{}

// Attach returns a context in which [From] finds the reporter.
func (r *Reporter) Attach(ctx context.Context) context.Context {
	if r == nil {
		return ctx
	}
	return context.WithValue(ctx, reporterKey{}, r)
}

// From returns the reporter of the node whose Open or Read was given the context, or nil. It may be kept until Close.
func From(ctx context.Context) *Reporter {
	r, _ := ctx.Value(reporterKey{}).(*Reporter)
	return r
}

func (r *Reporter) locked(do func()) {
	if r != nil {
		r.recorder.locked(do)
	}
}

// Failed counts an error that has ended or restarted the job, which is unready from now on, as closing may be slow.
func (r *Reporter) Failed() {
	r.locked(func() { r.failures++ })
	r.Wait(r, "has failed", 0)
}

type wait struct {
	reason string
	from   time.Time
}

// Wait makes the job unready, from the end of the grace until Proceed is called with the same key. Until then, more
// calls with that key change nothing. Anybody may read the reason, with no token.
func (r *Reporter) Wait(key any, reason string, grace time.Duration) {
	r.locked(func() {
		if _, waits := r.waits[key]; !waits {
			r.waits[key] = wait{text(reason), time.Now().Add(grace)}
		}
	})
}

// Proceed ends a Wait, if there is one.
func (r *Reporter) Proceed(key any) { r.locked(func() { delete(r.waits, key) }) }

// Share says how to list the partitions that a source has of its group's. The function is called for each snapshot.
func (r *Reporter) Share(partitions func() []Partition) {
	r.locked(func() { r.shared, r.partitions = true, partitions })
}

func (r *Reporter) awaited() (waits []string) {
	for _, w := range r.waits {
		if !time.Now().Before(w.from) {
			waits = append(waits, w.reason)
		}
	}
	if len(r.roles) > 0 && r.roles[0].model.Version == "" {
		waits = append(waits, "has no model")
	}
	slices.Sort(waits)
	return slices.Compact(waits)
}

// describe needs the recorder's lock. The function that it returns does the part that is slow or calls the node, and must not have it.
func (r *Reporter) describe(n *Node) (finish func()) {
	n.BusySeconds, n.Failures, n.Waits = r.busy.Seconds(), r.failures, r.awaited()
	if n.Role == "source" {
		n.Source = &Source{Latency: r.latency.read(), Age: r.age.read(), Shared: r.shared}
	}
	if len(r.roles) > 0 {
		n.Scoring = &Scoring{Swaps: r.swaps}
		for _, role := range r.roles {
			n.Scoring.Models = append(n.Scoring.Models, role.model)
		}
	}
	if r.training != nil {
		n.Training = new(*r.training)
	}
	if r.monitoring != nil {
		n.Monitoring = new(*r.monitoring)
	}
	partitions, learner, roles := r.partitions, r.learner, r.roles
	return func() {
		if partitions != nil {
			n.Source.Partitions = partitions()
			slices.SortFunc(n.Source.Partitions, func(a, b Partition) int {
				return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Index, b.Index))
			})
		}
		if learner != nil {
			n.Training.Learner = learner()
		}
		for i, role := range roles {
			n.Scoring.Models[i].Scores = role.scores.read()
		}
	}
}
