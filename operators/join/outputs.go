package join

import (
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/operators/internal/pending"
	"github.com/windrowml/windrow/operators/internal/rowcodec"
	"github.com/windrowml/windrow/pipeline"
)

// output numbers the named outputs.
type output int

const (
	expired output = iota
	unresolved
	duplicateEvents
	lateEvents
	malformedEvents
	duplicateLabels
	correctedLabels
	unmatchedLabels
	malformedLabels
)

var outputs = [...]struct {
	name string
	side int
	// cause is empty where the reader counts, by what is missing.
	cause pipeline.Cause
}{
	expired:         {"expired", events, "expired"},
	unresolved:      {"unresolved", events, "unresolved"},
	duplicateEvents: {"duplicate_events", events, "duplicate"},
	lateEvents:      {"late_events", events, "late"},
	malformedEvents: {"malformed_events", events, ""},
	duplicateLabels: {"duplicate_labels", labels, "duplicate"},
	correctedLabels: {"corrected_labels", labels, "corrected"},
	unmatchedLabels: {"unmatched_labels", labels, "unmatched"},
	malformedLabels: {"malformed_labels", labels, ""},
}

var outputOfFate = [...]output{
	pending.Expired: expired, pending.DuplicateEvent: duplicateEvents, pending.LateEvent: lateEvents,
	pending.DuplicateLabel: duplicateLabels, pending.CorrectedLabel: correctedLabels, pending.UnmatchedLabel: unmatchedLabels,
}

type counts struct {
	joined   *pipeline.Counter
	byOutput [len(outputs)]*pipeline.Counter
}

func newCounts(cfg *pipeline.Config) counts {
	c := counts{joined: cfg.Tally("events", "joined")}
	for i, o := range outputs {
		switch name := [...]string{events: "events", labels: "labels"}[o.side]; {
		case output(i) == expired:
			c.byOutput[i] = cfg.Tally(name, o.cause)
		case o.cause != "":
			c.byOutput[i] = cfg.Counter(name, o.cause)
		}
	}
	return c
}

// writer builds one worker's results.
type writer struct {
	*plan
	events *rowcodec.Builder
	labels *column.Column
	named  [len(outputs)]*rowcodec.Builder // nil for those that nothing reads
	parts  [len(outputs)]pipeline.Part
}

// newWriter takes each side's layouts, as [rowcodec.NewBuilder] does.
func newWriter(p *plan, layouts [2]map[int][]int) *writer {
	w := &writer{plan: p, events: rowcodec.NewBuilder(p.sides[events].schema, layouts[events]), labels: p.newLabelColumn()}
	for i, o := range outputs {
		if p.cfg.IsRead(o.name) {
			w.named[i] = rowcodec.NewBuilder(p.sides[o.side].schema, layouts[o.side])
		}
	}
	return w
}

// write sends each outcome to its output. With cutShort, expiry says nothing about an event's label.
func (w *writer) write(outcomes *pending.Outcomes, cutShort bool) error {
	var joined int
	var routed [len(outputs)]int
	for o := range outcomes.Drain() {
		var err error
		switch to := outputOfFate[o.Fate]; {
		case o.Fate == pending.Joined:
			joined++
			err = w.writeLabelled(o.Data, o.Label)
		case to == expired && cutShort:
			routed[unresolved]++
			err = w.route(unresolved, o.Data)
		default:
			routed[to]++
			if err = w.route(to, o.Data); err == nil && to == expired && w.fallback != nil {
				err = w.writeLabelled(o.Data, w.fallback)
			}
		}
		if err != nil {
			return err
		}
	}
	w.counts.joined.Add(joined)
	for to, count := range routed {
		if count > 0 {
			w.counts.byOutput[to].Add(count)
		}
	}
	return nil
}

func (w *writer) writeLabelled(event, label []byte) error {
	if err := w.events.Append(event); err != nil {
		return err
	}
	return w.labels.AppendText(label)
}

func (w *writer) route(to output, row []byte) error {
	if w.named[to] == nil {
		return nil
	}
	return w.named[to].Append(row)
}

// finish returns the main output, and leaves the others for Parts.
func (w *writer) finish() arrow.Record {
	mem := w.cfg.Env().Allocator
	for i, builder := range w.named {
		if builder != nil {
			w.parts[i].Record = builder.NewRecord(mem)
		}
	}
	rows := w.events.NewRecord(mem)
	if rows == nil {
		return nil
	}
	defer rows.Release()
	values := w.labels.NewArray(mem)
	defer values.Release()
	w.labels.Truncate(0)
	return array.NewRecord(w.schema, append(rows.Columns()[:rows.NumCols():rows.NumCols()], values), rows.NumRows())
}

// Parts implements [pipeline.Splitter].
func (w *writer) Parts() []pipeline.Part { return w.parts[:] }
