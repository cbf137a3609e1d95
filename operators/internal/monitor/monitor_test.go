package monitor_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/operators/internal/monitor"
)

func TestEachVersionIsMeasuredOnItsOwnLastRows(t *testing.T) {
	rows := draw(3000, func(i int, r *row) {
		switch r.shadow, r.shadowVersion = r.prediction/2, "next"; {
		case i < 100:
			r.version, r.shadowVersion = "", ""
		case i%10 == 0:
			r.version, r.prediction = "canary", 0.5
		case i%10 == 1:
			r.label = -1
		case i == 2002:
			r.prediction = 1.5
		}
	})
	m := monitor.New(settings())
	reports := append(observe(t, m, rows), m.End()...)
	for track, prediction := range map[string]func(row) (float64, bool){
		"live a":      func(r row) (float64, bool) { return r.prediction, r.version == "a" && r.prediction <= 1 },
		"live canary": func(r row) (float64, bool) { return r.prediction, r.version == "canary" },
		"shadow next": func(r row) (float64, bool) { return r.shadow, r.shadowVersion != "" },
	} {
		got := pick(reports, "rows "+track+" logloss")
		require.Len(t, got, 12, track)
		for _, report := range append(got, pick(reports, "end "+track+" logloss")...) {
			sum, count := 0.0, 0
			for _, r := range slices.Backward(rows[:report.Seen]) {
				if p, counts := prediction(r); counts && r.label >= 0 && count < 500 {
					sum, count = sum-math.Log(math.Abs(float64(1-r.label)-p)), count+1
				}
			}
			assert.EqualValues(t, count, report.Rows)
			assert.InEpsilon(t, sum/float64(count), report.Value, 1e-9, "%s at %d", track, report.Seen)
		}
	}
	for name, want := range map[string]float64{"unscored": 100, "unlabelled": 290, "invalid": 1} {
		assert.InDelta(t, want, pick(reports, "end "+name)[0].Value, 0, name)
	}
	assert.Empty(t, pick(reports, "drift"))
}

func TestARiseAndAFallInTheErrorAreReportedAtOnce(t *testing.T) {
	reports := pick(observe(t, monitor.New(settings()), draw(6000, func(i int, r *row) {
		if i/2000 == 1 && i%3 == 0 {
			r.label = 1 - r.label
		}
	})), "drift")
	require.Len(t, reports, 2)
	for i, want := range []string{"log loss rose", "log loss fell"} {
		r := reports[i]
		assert.Equal(t, want, r.Detail)
		assert.Equal(t, i == 0, *r.Drifted)
		assert.Equal(t, i == 0, r.Value > *r.Baseline)
		assert.InDelta(t, 2000*(i+1)+200, r.Seen, 200)
	}
}

func TestAFeatureAlarmsOnceForEachDriftWithNoLabels(t *testing.T) {
	s := settings()
	s.Label = -1
	reports := observe(t, monitor.New(s), draw(8000, func(i int, r *row) {
		if i/2000%2 == 1 {
			r.shop = "new"
		}
	}))
	alarms := pick(reports, "drift")
	require.Len(t, alarms, 2)
	for i, r := range alarms {
		assert.Equal(t, "shop", r.Feature)
		assert.EqualValues(t, 2050+4000*i, r.Seen)
		assert.Equal(t, "10.0% of rows, against 0.0% at first, are rare or new", r.Detail)
	}
	periodic := pick(reports, "rows live a psi")
	require.Len(t, periodic, 2*30) // the first 500 rows are the baseline
	for _, r := range periodic {
		assert.Equal(t, r.Feature == "shop" && (r.Seen > 2000 && r.Seen < 4500 || r.Seen > 6000), *r.Drifted, "%s at %d", r.Feature, r.Seen)
	}
}

func TestTicksReportWhatIsNew(t *testing.T) {
	m := monitor.New(settings())
	assert.Empty(t, m.Tick())
	assert.Empty(t, m.End())
	observe(t, m, draw(10, func(int, *row) {}))
	assert.Len(t, pick(m.Tick(), "time live a logloss"), 1)
	assert.Empty(t, m.Tick())
	observe(t, m, draw(10, func(_ int, r *row) { r.version = "b" }))
	assert.Len(t, pick(m.Tick(), "time live b"), len(pick(m.End(), "end live a")))
}

func TestStateIsBoundedWhateverTheNumberOfVersions(t *testing.T) {
	m := monitor.New(settings())
	var sizes []int
	for round := range 2 {
		reports := observe(t, m, draw(5000, func(i int, r *row) {
			if i%2 == 1 {
				r.version = fmt.Sprint(round, "-", i/20)
			}
		}))
		assert.Empty(t, pick(reports, "evicted live a"), "a busy version stays")
		assert.Len(t, pick(reports, fmt.Sprint("evicted live ", round, "-100 logloss")), 1)
		state, err := m.Save()
		require.NoError(t, err)
		sizes = append(sizes, len(state))
	}
	assert.InEpsilon(t, sizes[0], sizes[1], 0.1)
}

func TestAFailingStoreIsLeftAloneForAWhile(t *testing.T) {
	for _, c := range []struct {
		retryAfter time.Duration
		calls      int
	}{{time.Hour, 1}, {0, 6}} {
		s, calls, failure := settings(), 0, errors.New("down")
		s.RetryAfter = c.retryAfter
		s.Find = func(context.Context, string) (*model.Model, bool, error) { calls++; return nil, true, failure }
		m, rows := monitor.New(s), draw(600, func(i int, r *row) { r.version = fmt.Sprint(i % 2) })
		observe(t, m, rows)
		observe(t, m, rows)
		assert.Len(t, pick(m.End(), "end live 0 logloss"), 1, "quality needs no store")
		failure = nil
		observe(t, m, slices.Concat(rows, rows))
		observe(t, m, rows)
		assert.Equal(t, c.calls, calls)
		assert.Equal(t, c.retryAfter == 0, len(pick(m.End(), "end live 0 psi")) > 0)
	}
}

func BenchmarkObserve(b *testing.B) {
	s := settings()
	s.Window, s.Every = 10_000, 10_000
	m, in := monitor.New(s), recordOf(draw(4096, func(int, *row) {}))
	for b.Loop() {
		m.Observe(b.Context(), in)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/4096, "ns/row")
}
