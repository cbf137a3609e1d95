// Package monitor is the work of the monitor node: it turns scored rows into reports on each model version.
//
// Each version in each role has a track, which holds its last predictions and labels, an ADWIN on their losses, and the
// counts of its features' bins. Rows are taken strictly one after another, and everything that reports by rows depends
// on is a function of that sequence, so that batch sizes and restarts change nothing. Only the binning of features
// is put off, to run a column at a time, until a result needs it or the batch ends.
//
// The least recently seen track makes way for a new one, which bounds memory.
package monitor

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/boost/metric"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/drift"
)

// Settings are the node's, checked. docs/monitoring.md says what they mean.
type Settings struct {
	Schema *arrow.Schema
	// Label is the index of its column, or -1.
	Label int
	// Roles lists the live predictions first.
	Roles []Role
	// Task and Classes may be empty, to go by the model.
	Task    Task
	Classes []string
	// Metrics and Features may be empty too.
	Metrics  []metric.Metric
	Features []string

	Window, Every, Versions int
	Delta, Threshold        float64

	// Find is nil if there are no models to go by. It returns a version's model; or if that is gone, with isExact
	// false, another for the same task, or nil. After an error it is left alone for RetryAfter.
	Find       func(ctx context.Context, version string) (m *model.Model, isExact bool, err error)
	RetryAfter time.Duration
	// Version is that of all rows, if no column tells.
	Version string
	Log     *slog.Logger
}

// Live is the name of the first role.
const Live = "live"

// Role is a pair of columns that a score node added. An index is -1 for a column that the input lacks.
type Role struct {
	Name                string
	Prediction, Version int
}

// mostVersionBytes keeps a wrong column from filling memory.
const mostVersionBytes = 100

// Monitor is not safe for concurrent use.
type Monitor struct {
	Settings
	tally
	tracks  []*track
	reports []Report
	retryAt time.Time
	warned  map[string]bool
}

// tally counts rows since the job first started. All but Seen and Ticked are of live predictions.
type tally struct {
	Seen, Unscored, Unlabelled, Invalid int64
	// Ticked is Seen at the last report by the clock.
	Ticked int64
}

// track is all that is known of one version in one role.
type track struct {
	role, version string
	// lastRow is the number of its latest row, from 1.
	lastRow int64
	// isPending says that its model has yet to be found.
	isPending bool
	quality   *quality  // nil if the task is not known
	features  *features // nil if there are none to watch
	saved     []byte    // its stored form, if it has not changed since
}

// New returns a monitor that has seen nothing.
func New(s Settings) *Monitor { return &Monitor{Settings: s, warned: map[string]bool{}} }

// Observe takes a batch, and returns the reports that fell due, which are valid until the next call of any method.
func (m *Monitor) Observe(ctx context.Context, in arrow.Record) []Report {
	m.reports = m.reports[:0]
	for _, t := range m.tracks {
		if t.isPending && time.Now().After(m.retryAt) {
			m.describe(ctx, t)
		}
	}
	labels, lanes := newColumn(in, m.Label), make([]lane, len(m.Roles))
	for i, role := range m.Roles {
		lanes[i] = lane{role: role.Name, isLive: i == 0, versions: newColumn(in, role.Version), predictions: newPredictions(in, role.Prediction)}
	}
	for row := range int(in.NumRows()) {
		m.Seen++
		for i := range lanes {
			m.observeRow(ctx, in, &lanes[i], labels, row)
		}
		if m.Every > 0 && m.Seen%int64(m.Every) == 0 {
			m.countFeatures(in)
			m.reportAll(byRows, m.Seen-int64(m.Every))
		}
	}
	m.countFeatures(in)
	return m.reports
}

// lane reads one role in one batch.
type lane struct {
	role        string
	isLive      bool
	versions    *column
	predictions *predictions
	last        *track
}

func (m *Monitor) observeRow(ctx context.Context, in arrow.Record, l *lane, labels *column, row int) {
	count := func(counter *int64) {
		if l.isLive {
			*counter++
		}
	}
	version := m.Version
	if l.versions != nil {
		version = l.versions.textAt(row)
		version = version[:min(len(version), mostVersionBytes)]
	}
	if l.predictions.isNull(row) || l.predictions == nil && l.versions != nil && version == "" {
		count(&m.Unscored)
		return
	}
	if l.last == nil || l.last.version != version || l.last.lastRow == 0 {
		l.last = m.track(ctx, in, l.role, version)
	}
	t := l.last
	t.lastRow, t.saved = m.Seen, nil
	if f := t.features; f != nil && f.add(row) {
		f.count(in)
		f.closeBlock(m.Threshold, m.reporter(byDrift, t))
	}
	switch {
	case labels == nil:
	case labels.isMissing(row):
		count(&m.Unlabelled)
	case t.quality == nil:
		count(&m.Invalid)
	default:
		switch change, ok := t.quality.add(l.predictions.at(row), labels, row); {
		case !ok:
			count(&m.Invalid)
		case change.Direction != drift.Steady:
			m.reporter(byDrift, t)(t.quality.reportChange(change))
		}
	}
}

// track finds or starts a version's track.
func (m *Monitor) track(ctx context.Context, in arrow.Record, role, version string) *track {
	for _, t := range m.tracks {
		if t.version == version && t.role == role {
			return t
		}
	}
	for len(m.tracks) >= m.Versions {
		m.countFeatures(in)
		stalest := slices.MinFunc(m.tracks, func(a, b *track) int { return cmp.Compare(a.lastRow, b.lastRow) })
		m.report(byEviction, stalest)
		stalest.lastRow = 0 // tells a lane that still holds it
		m.tracks = slices.DeleteFunc(m.tracks, func(t *track) bool { return t == stalest })
	}
	t := &track{role: role, version: strings.Clone(version)}
	m.describe(ctx, t)
	m.tracks = append(m.tracks, t)
	return t
}

func (m *Monitor) countFeatures(in arrow.Record) {
	for _, t := range m.tracks {
		if t.features != nil {
			t.features.count(in)
		}
	}
}

// Tick reports on the versions that have had rows since the last tick.
func (m *Monitor) Tick() []Report {
	if m.reports = m.reports[:0]; m.Seen > m.Ticked {
		m.reportAll(byTime, m.Ticked)
		m.Ticked = m.Seen
	}
	return m.reports
}

// End reports on every version that is still tracked.
func (m *Monitor) End() []Report {
	m.reports = m.reports[:0]
	m.reportAll(byEnd, 0)
	return m.reports
}

// reportAll reports on the versions that have had rows after one, and then on the rows that could not be measured.
func (m *Monitor) reportAll(trigger string, afterRow int64) {
	for _, t := range m.tracks {
		if t.lastRow > afterRow {
			m.report(trigger, t)
		}
	}
	add := m.reporter(trigger, &track{})
	for _, c := range []struct {
		name  string
		count int64
	}{{"unscored", m.Unscored}, {"unlabelled", m.Unlabelled}, {"invalid", m.Invalid}} {
		if c.count > 0 {
			add(Report{Metric: c.name, Value: float64(c.count), Rows: m.Seen})
		}
	}
}

func (m *Monitor) report(trigger string, t *track) {
	add := m.reporter(trigger, t)
	if t.quality != nil {
		t.quality.report(m.Metrics, add)
	}
	if t.features != nil {
		t.features.report(m.Threshold, add)
	}
}

// reporter returns a function that adds a report, with what all those on one occasion have in common.
func (m *Monitor) reporter(trigger string, t *track) func(Report) {
	return func(r Report) {
		r.Trigger, r.Seen, r.Role, r.Version = trigger, m.Seen, t.role, t.version
		m.reports = append(m.reports, r)
	}
}
