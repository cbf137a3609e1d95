// Package parity compares a model's results with the user's own, as a sink at the end of a scoring job.
package parity

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/pipeline"
)

// KindName is the sink's name in the registry.
const KindName = "check"

// worstKept is the number of differing rows that a report names.
const worstKept = 5

// Check says what to compare, and collects the outcome. It serves one run.
type Check struct {
	// Ours is the column of Windrow's results. Theirs holds the user's: one column, or one for each output.
	Ours   string
	Theirs []string
	// Identify lists columns that are shown beside the number of a differing row.
	Identify []string
	// A value passes when |ours - theirs| <= Atol + Rtol * |theirs|.
	Rtol, Atol float64

	mu    sync.Mutex
	total tally
}

// tally is the outcome for a run of rows, which it counts from 1.
type tally struct {
	rows, blank, differing int64
	// largest is the largest difference between two values, within the tolerance or not.
	largest float64
	worst   []mismatch
}

type mismatch struct {
	row      int64
	identity string
	// excess is the difference over what is allowed, and infinite where the values cannot be compared.
	excess  float64
	problem string
}

// Kind declares the sink.
func (c *Check) Kind() pipeline.Kind {
	return pipeline.Kind{Name: KindName, Doc: "Compares two sets of results.", PlanSink: c.plan}
}

func (c *Check) plan(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.SinkPlan, error) {
	names := slices.Concat([]string{c.Ours}, c.Theirs, c.Identify)
	columns := make([]int, len(names))
	for i, name := range names {
		var err error
		if columns[i], err = cfg.Column(KindName, in.Schema, name); err != nil {
			return pipeline.SinkPlan{}, err
		}
	}
	if in.Schema.Field(columns[0]).Type.ID() == arrow.STRING && len(c.Theirs) > 1 {
		return pipeline.SinkPlan{}, fmt.Errorf("%s is one name, and cannot be compared with %d columns", c.Ours, len(c.Theirs))
	}
	s := sink{check: c, ours: columns[0], theirs: columns[1:][:len(c.Theirs)], identify: columns[1+len(c.Theirs):]}
	return pipeline.SinkPlan{Open: func(context.Context) (pipeline.Sink, error) { return s, nil }}, nil
}

type sink struct {
	check            *Check
	ours             int
	theirs, identify []int
}

func (s sink) NewWriter() (pipeline.Writer, error) { return &writer{sink: s}, nil }
func (sink) Flush(context.Context) error           { return nil }
func (sink) Close() error                          { return nil }

type writer struct {
	sink
	batch     tally
	got, want []float64
}

func (w *writer) Encode(record arrow.Record) error {
	for row := range int(record.NumRows()) {
		w.batch.rows++
		if names, ok := record.Column(w.ours).(*array.String); ok {
			w.compareLabel(record, row, names.Value(row))
			continue
		}
		w.got, _ = appendNumbers(w.got[:0], record.Column(w.ours), row)
		w.want = w.want[:0]
		numeric := true
		for _, column := range w.theirs {
			var ok bool
			w.want, ok = appendNumbers(w.want, record.Column(column), row)
			numeric = numeric && ok
		}
		switch {
		case !numeric:
			w.note(record, row, math.Inf(1), func() string {
				return "your value is not a number or a list of numbers; to compare names, use --emit label"
			})
		case !slices.ContainsFunc(w.want, func(x float64) bool { return !math.IsNaN(x) }):
			w.batch.blank++
		case len(w.want) != len(w.got):
			w.note(record, row, math.Inf(1), func() string {
				problem := fmt.Sprintf("you have %s, and the model gives %d", phrase.Counted(len(w.want), "value"), len(w.got))
				if len(w.want) == 2 && len(w.got) == 1 {
					problem += "; of two classes, give only the second's probability"
				}
				return problem
			})
		default:
			w.compare(record, row)
		}
	}
	return nil
}

// compareLabel also takes a number or a boolean for the name that spells it, as the user's column may be read as such.
func (w *writer) compareLabel(record arrow.Record, row int, ours string) {
	column := record.Column(w.theirs[0])
	if column.IsNull(row) {
		w.batch.blank++
		return
	}
	theirs := string(arrowio.AppendText(nil, column, row))
	var a, b cell.Spelling
	value := a.OfText(theirs)
	if theirs != ours && (column.DataType().ID() == arrow.STRING || value == nil || !bytes.Equal(value, b.OfText(ours))) {
		w.note(record, row, math.Inf(1), func() string { return fmt.Sprintf("windrow %.40q, yours %.40q", ours, theirs) })
	}
}

func (w *writer) compare(record arrow.Record, row int) {
	at, excess := -1, 0.0
	for i, want := range w.want {
		if w.got[i] == want { // infinities too
			continue
		}
		difference, allowed := math.Abs(w.got[i]-want), w.check.Atol+w.check.Rtol*math.Abs(want)
		over := math.Inf(1)
		if !math.IsNaN(difference) && !math.IsInf(difference, 0) {
			if w.batch.largest = max(w.batch.largest, difference); difference <= allowed {
				continue
			}
			over = difference / max(allowed, 1e-30) // with no tolerance, rows still rank by their difference
		}
		if at < 0 || over > excess {
			at, excess = i, over
		}
	}
	if at < 0 {
		return
	}
	w.note(record, row, excess, func() string {
		problem := fmt.Sprintf("windrow %.9g, yours %.9g, off by %.2g", w.got[at], w.want[at], math.Abs(w.got[at]-w.want[at]))
		if len(w.got) > 1 {
			problem = fmt.Sprintf("output %d: %s", at, problem)
		}
		return problem
	})
}

// note counts a differing row, and describes it only if it is among the worst.
func (w *writer) note(record arrow.Record, row int, excess float64, problem func() string) {
	w.batch.differing++
	if worst := w.batch.worst; len(worst) == worstKept && excess <= worst[worstKept-1].excess {
		return
	}
	var identity []string
	for _, column := range w.identify {
		value := fmt.Sprintf("%.40s", arrowio.AppendText(nil, record.Column(column), row))
		identity = append(identity, phrase.Text(record.ColumnName(column))+" "+phrase.Text(value))
	}
	w.batch.rank(mismatch{row: w.batch.rows, identity: strings.Join(identity, ", "), excess: excess, problem: problem()})
}

func (t *tally) rank(m mismatch) {
	t.worst = append(t.worst, m)
	slices.SortStableFunc(t.worst, func(a, b mismatch) int { return cmp.Compare(b.excess, a.excess) })
	t.worst = t.worst[:min(len(t.worst), worstKept)]
}

// Write is called in the order of the input, so only here do rows get their numbers.
func (w *writer) Write(context.Context) error {
	w.check.mu.Lock()
	defer w.check.mu.Unlock()
	total := &w.check.total
	for _, m := range w.batch.worst {
		m.row += total.rows
		total.rank(m)
	}
	total.rows += w.batch.rows
	total.blank += w.batch.blank
	total.differing += w.batch.differing
	total.largest = max(total.largest, w.batch.largest)
	w.batch = tally{}
	return nil
}
