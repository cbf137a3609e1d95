package monitor

import (
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/model/drift"
)

const (
	// The window moves on by one of so many blocks at a time, so that it needs only their counts, and not its rows.
	blocksPerWindow = 10
	// mostBaselineRows is enough for a steady PSI.
	mostBaselineRows = 10_000
)

// features holds the counts of one version's last rows in the bins of a profile.
type features struct {
	counts
	sources []source
	window  int
	// Either the first rows are being collected, or there is a profile.
	baseline *drift.Baseline
	profile  *drift.Profile
	watched  []watched
	bins     int
	// waiting lists the rows of this batch that are not counted yet.
	waiting []int32
}

type counts struct {
	// IsTrained is true if the profile is that of the training rows.
	IsTrained bool
	// Blocks run from old to new.
	Blocks []block
	// Alarms has one for each watched input. It is true from a detection until the drift has clearly gone.
	Alarms []bool
}

type block struct {
	Rows int
	// Counts has the bins of one watched input after another's.
	Counts []int64
}

// source is the column that feeds one of the model's inputs.
type source struct {
	Input, Column string
	index         int
}

type watched struct {
	source
	profile  *drift.Column
	firstBin int
}

func (m *Monitor) newFeatures() *features { return &features{window: m.Window} }

func (f *features) setProfile(p *drift.Profile) {
	f.baseline, f.profile = nil, p
	byInput := make(map[string]source, len(f.sources))
	for _, s := range f.sources {
		byInput[s.Input] = s
	}
	for _, c := range p.Columns() {
		if s, ok := byInput[c.Name()]; ok {
			f.watched, f.bins = append(f.watched, watched{s, c, f.bins}), f.bins+c.Bins()
		}
	}
	f.Alarms = make([]bool, len(f.watched))
}

func (f *features) blockRows() int { return max(f.window/blocksPerWindow, 1) }

// add notes a row, and reports whether it completes a block or the baseline.
func (f *features) add(row int) bool {
	if f.waiting = append(f.waiting, int32(row)); f.baseline != nil {
		return f.baseline.Rows()+len(f.waiting) >= min(f.window, mostBaselineRows)
	}
	if len(f.Blocks) == 0 || f.Blocks[len(f.Blocks)-1].Rows >= f.blockRows() {
		f.Blocks = append(slices.Delete(f.Blocks, 0, max(len(f.Blocks)+1-blocksPerWindow, 0)), block{Counts: make([]int64, f.bins)})
	}
	last := &f.Blocks[len(f.Blocks)-1]
	last.Rows++
	return last.Rows >= f.blockRows()
}

// count puts the waiting rows into their bins.
func (f *features) count(in arrow.Record) {
	switch {
	case len(f.waiting) == 0:
	case f.baseline != nil:
		columns := make([]arrow.Array, len(f.sources))
		for i, s := range f.sources {
			columns[i] = in.Column(s.index)
		}
		f.baseline.Add(columns, f.waiting)
	default:
		for _, w := range f.watched {
			w.profile.Count(f.Blocks[len(f.Blocks)-1].Counts[w.firstBin:], in.Column(w.index), f.waiting)
		}
	}
	f.waiting = f.waiting[:0]
}

// closeBlock reports the features that have begun to drift.
func (f *features) closeBlock(threshold float64, add func(Report)) {
	if f.baseline != nil {
		f.setProfile(f.baseline.Profile())
		return
	}
	f.compare(func(i int, shift drift.Shift, rows int64) {
		if shift.PSI < threshold/2 {
			f.Alarms[i] = false
		} else if !f.Alarms[i] && hasDrifted(shift, threshold) {
			f.Alarms[i] = true
			add(f.describe(i, shift, rows, threshold))
		}
	})
}

func (f *features) report(threshold float64, add func(Report)) {
	f.compare(func(i int, shift drift.Shift, rows int64) { add(f.describe(i, shift, rows, threshold)) })
}

func (f *features) compare(see func(i int, shift drift.Shift, rows int64)) {
	if len(f.Blocks) == 0 {
		return
	}
	sums, rows := make([]int64, f.bins), int64(0)
	for _, b := range f.Blocks {
		rows += int64(b.Rows)
		for bin, count := range b.Counts {
			sums[bin] += count
		}
	}
	for i, w := range f.watched {
		see(i, w.profile.Compare(sums[w.firstBin:][:w.profile.Bins()]), rows)
	}
}

func hasDrifted(s drift.Shift, threshold float64) bool { return s.PSI >= threshold && s.PSI > s.Noise }

func (f *features) describe(i int, s drift.Shift, rows int64, threshold float64) Report {
	against := "at first"
	if f.IsTrained {
		against = "in training"
	}
	return Report{
		Metric: "psi", Feature: f.watched[i].Column, Value: s.PSI, Baseline: &s.Noise, Rows: rows, Drifted: new(hasDrifted(s, threshold)),
		Detail: fmt.Sprintf("%.1f%% of rows, against %.1f%% %s, are %s", 100*s.Actual, 100*s.Expected, against, s.Bin),
	}
}
