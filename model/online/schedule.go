package online

import (
	"cmp"
	"math"
)

// schedule says when a checkpoint is due, and on which rows it trains. All but CheckedRows are positions.
//
// A model gains about as much from each doubling of its rows, so checkpoints are spaced by the age of the pattern:
// close together at the start and after a change, and ever further apart while nothing changes.
type schedule struct {
	// Checked is the end of the window at the last checkpoint, and CheckedRows the labelled rows by then.
	Checked     int64 `json:"checked"`
	CheckedRows int64 `json:"checked_rows"`
	// Horizon is where retraining starts, as older rows have proved to mislead. It last ran at Retrained.
	Horizon   int64 `json:"horizon"`
	Retrained int64 `json:"retrained"`
	// Change, if past the horizon, is where the loss rose; it is not yet known whether the rows before it still help.
	// Alarmed says that no checkpoint has run since that was noticed.
	Change int64 `json:"change"`
	// RetrainedRecent is where retraining from the change last ran.
	RetrainedRecent int64 `json:"retrained_recent"`
	Alarmed         bool  `json:"alarmed,omitempty"`
}

const (
	leastInterval = 256
	// The least rows to train on, and to validate on.
	leastTraining, leastValidation = 64, 128
	// mostCheapRows limits the rows of a cheap update or a refit.
	mostCheapRows = 1024
	// mostValidation limits the rows that two folds hold back, unless a class is rare.
	mostValidation = 2048
	// A retraining that may be left out takes part once its rows have grown so many times.
	retrainGrowth, recentGrowth = 16, 4
)

// Trigger says why a checkpoint ran.
type Trigger string

// The triggers.
const (
	ByRows    Trigger = "rows"
	ByDrift   Trigger = "drift"
	ByRequest Trigger = "request"
)

func (p *progress) noteChange(at int64) {
	if !p.Alarmed {
		p.Drifts++
	}
	p.Change, p.Alarmed = max(at, p.Horizon+1), true
}

func (w *work) trusted() int64 { return w.Screen.trusted(w.Screened) }

// stretch scales a least number of rows for a stream whose neighbouring rows repeat each other.
func (w *work) stretch(rows int64) int64 {
	if w.serving == nil { // any model is better than none
		return rows
	}
	return int64(float64(rows) / math.Sqrt(w.independence))
}

// interval is the number of rows to wait after a checkpoint at which the pattern had some age. The root spreads
// a checkpoint's fixed cost, and the share its cost for each row. Labels that follow their neighbours come from
// a time series, which never holds still, so there the share is smaller.
func (w *work) interval(age int64) int64 {
	rows := float64(age)
	share := min(0.15+rows/50_000, 3) * w.independence
	wait := int64(float64(20*math.Sqrt(rows*math.Sqrt(w.independence))) + float64(share*rows))
	return max(min(wait, 4*w.config.Settings.windowRows), w.stretch(leastInterval))
}

func (s *schedule) patternAge(at int64) int64 { return max(at-max(s.Horizon, s.Change), 0) }

// validationRows is how many of the newest rows a checkpoint holds back. The model that it publishes has not
// learnt from the last fold of them, so more rows give a surer verdict on a staler model.
func (w *work) validationRows() int64 {
	const leastRare = 20
	s, rows := &w.config.Settings, min(w.patternAge(w.trusted()), w.window.end-w.window.start)
	wanted := max(min(int64(0.08*float64(rows)*w.independence), mostValidation), min(int64(leastRare/w.Series.rareShare()), rows/2))
	return max(wanted, min(w.stretch(leastValidation), w.window.end/4), leastValidation) * s.folds / 2
}

func (w *work) due() Trigger {
	s, fresh := &w.config.Settings, w.window.end-w.Checked
	switch {
	case fresh < leastValidation:
	case w.requested:
		return ByRequest
	case w.Alarmed && !w.Screen.holding() && w.changeIsRipe():
		return ByDrift
	case s.checkpointRows > 0 && w.rows-w.CheckedRows >= s.checkpointRows:
		return ByRows
	case s.checkpointRows > 0, w.Alarmed && !w.Screen.holding():
	case w.serving == nil && fresh >= max(leastInterval, w.Checked/8), fresh >= w.interval(w.patternAge(w.Checked)):
		return ByRows
	}
	return ""
}

// changeIsRipe reports whether enough rows have followed a change to train on some and validate on the rest.
func (w *work) changeIsRipe() bool {
	return w.trusted()-w.Change >= w.stretch(leastTraining)+w.validationRows()
}

// changeIsGrown reports whether a quarter of a retraining's rows have followed the change.
func (w *work) changeIsGrown() bool {
	return 4*(w.trusted()-w.Change) >= w.trusted()-max(w.Horizon, w.window.start)
}

// isSeries reports whether neighbouring labels are so alike that a row is worth under half of one.
func (w *work) isSeries() bool { return w.independence < 0.5 }

// hasGrown reports whether the rows from one position on are some times as many as at another, or four windows more.
func (w *work) hasGrown(from, last, times int64) bool {
	return w.window.end-last >= min((times-1)*(last-from), 4*w.config.Settings.windowRows)
}

// retrainIsDue reports whether a checkpoint that retrains on the rows since a change should do so on all the rows too.
func (w *work) retrainIsDue() bool {
	return w.window.end-w.Retrained >= w.interval(w.Retrained-w.Horizon)
}

// BatchRows is how many more rows can be added at once, with no work starting later for it. Unless it is set, it
// grows with the age of the pattern, beside which the wait stays small.
func (l *learner) BatchRows() int64 {
	const ageShares, mostGrowth = 32, 8
	s := &l.config.Settings
	if s.checkpointRows > 0 || s.has("batch_rows") || l.Screen.Sum > alarm/4 {
		return min(s.batchRows, cmp.Or(s.checkpointRows, s.batchRows))
	}
	return s.batchRows * min(max(l.patternAge(l.Looked)/(ageShares*s.batchRows), 1), mostGrowth)
}

// updateSpan returns the rows that the challenger may learn from next. The newest are kept for validation.
func (w *work) updateSpan() span { return span{w.challenger.seen, w.trusted() - w.validationRows()} }

// updateIsDue lets batches grow with the interval, as only a checkpoint can put what they teach to use.
func (w *work) updateIsDue() bool {
	if w.challenger == nil {
		return false
	}
	rows := w.updateSpan()
	return rows.To-rows.From >= max(w.config.Settings.batchRows, w.stretch(leastInterval), w.interval(w.patternAge(w.Checked))*7/10)
}
