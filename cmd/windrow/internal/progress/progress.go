// Package progress tells a person how far a job has got: by a live line on a terminal, and otherwise by a log line
// now and then. A job that ends quickly shows nothing.
package progress

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/windrowml/windrow/internal/console"
	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/pipeline"
)

const (
	quietFor    = time.Second
	redrawEvery = 250 * time.Millisecond
	// A file ends, so its log can afford more lines than that of a stream.
	logFileEvery, logStreamEvery = 10 * time.Second, time.Minute
)

// Run is the part of [pipeline.Run] that is watched.
type Run interface {
	Stats() pipeline.Stats
	Done() <-chan struct{}
}

// Screen is the part of [console.Console] that shows the live line.
type Screen interface {
	SetStatus(lines ...string)
}

// Totals sums a job up over its sources.
type Totals struct {
	Elapsed        time.Duration
	Read, Rejected int64
	// Fraction is the share of the input that has been read, or -1 if any source does not know it.
	Fraction float64
}

// Sum adds up the job's sources.
func Sum(stats pipeline.Stats) Totals {
	totals, sources, known := Totals{Elapsed: stats.Elapsed}, 0, true
	for _, node := range stats.Nodes {
		if node.Role == pipeline.RoleSource {
			sources++
			totals.Read += node.RowsIn
			totals.Rejected += node.Rejected
			totals.Fraction += node.Progress
			known = known && node.Progress >= 0
		}
	}
	if totals.Fraction /= float64(sources); !known || sources == 0 {
		totals.Fraction = -1
	}
	return totals
}

// Watch reports until the run is done, to the screen or, if that is nil, to the log.
func Watch(run Run, screen Screen, log *slog.Logger) {
	if screen != nil {
		defer screen.SetStatus()
	}
	ticker := time.NewTicker(redrawEvery)
	defer ticker.Stop()
	var last Totals // at the previous report
	for {
		select {
		case <-run.Done():
			return
		case <-ticker.C:
		}
		now := Sum(run.Stats())
		since := now.Elapsed - last.Elapsed
		switch {
		case screen != nil && since >= quietFor:
			screen.SetStatus(now.line(last))
		case screen == nil && (since >= logStreamEvery || since >= logFileEvery && now.Fraction >= 0):
			log.Info("progress", now.attributes(last)...)
		default:
			continue
		}
		last = now
	}
}

func (t Totals) rateSince(last Totals) int64 {
	return int64(float64(t.Read-last.Read) / (t.Elapsed - last.Elapsed).Seconds())
}

func (t Totals) line(last Totals) string {
	line := fmt.Sprintf("%s  %s rows/s", phrase.Counted(t.Read, "row"), phrase.Count(t.rateSince(last)))
	if t.Rejected > 0 {
		line += fmt.Sprintf("  %s rejected", phrase.Count(t.Rejected))
	}
	if t.Fraction <= 0 {
		return line + "  " + t.Elapsed.Round(time.Second).String()
	}
	left := time.Duration(float64(t.Elapsed) * (1 - t.Fraction) / t.Fraction)
	return fmt.Sprintf("%s %3d%%  %s  %s left", console.Bar(t.Fraction, 20), int(100*t.Fraction), line, left.Round(time.Second))
}

func (t Totals) attributes(last Totals) []any {
	attributes := []any{"rows", t.Read, "rejected", t.Rejected, "rows_per_second", t.rateSince(last)}
	if t.Fraction >= 0 {
		attributes = append(attributes, "percent", int(100*t.Fraction))
	}
	return attributes
}
