package demo

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/windrowml/windrow/internal/console"
	"github.com/windrowml/windrow/pipeline"
)

const (
	rowsShown = 8
	// A terminal is redrawn in place, and anything else gets a line a second.
	frameEvery, lineEvery = 200 * time.Millisecond, time.Second
	// suspectEvery is the number of frames for each suspect payment that is shown.
	suspectEvery = 3
	tableHeader  = "   payment     amount  merchant     channel  km from home  fraud probability"
)

// view is all that the demo prints.
type view struct {
	screen   *console.Console
	duration time.Duration
	rows     []string
}

func (v *view) introduce(plan *pipeline.Plan, brokers string) error {
	nodes := plan.Nodes()
	scorer := nodes[slices.IndexFunc(nodes, func(n pipeline.NodeInfo) bool { return n.Role == pipeline.RoleOperator })]
	_, err := fmt.Fprintf(v.screen, `Windrow demo: scoring generated card payments for fraud

  broker  embedded, at %s
  job     topic %s -> score -> topic %s (--job prints its YAML)
  model   %s

`, brokers, paymentsTopic, scoresTopic, scorer.Detail)
	return err
}

// follow shows the stream until ctx ends.
func (v *view) follow(ctx context.Context, book *ledger, start time.Time) error {
	every := lineEvery
	if v.screen.Live() {
		every = frameEvery
	}
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	type sample struct {
		at     time.Time
		scored int64
	}
	samples := []sample{{start, book.snapshot().scored}} // those of the last second
	for frame := 1; ; frame++ {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		now, t := time.Now(), book.snapshot()
		rate := float64(t.scored-samples[0].scored) / now.Sub(samples[0].at).Seconds()
		if samples = append(samples, sample{now, t.scored}); len(samples) > int(time.Second/every) {
			samples = samples[1:]
		}
		shown := t.latest
		if frame%suspectEvery == 0 && t.suspect.Prediction != nil {
			shown = t.suspect
		}
		figures := fmt.Sprintf("%s scored  %s/s  latency %s", console.Count(t.scored), console.Count(int64(rate)), latencies(&t.latency))
		if err := v.show(now.Sub(start), figures, shown); err != nil {
			return err
		}
	}
}

func (v *view) show(elapsed time.Duration, figures string, s score) error {
	if !v.screen.Live() {
		line := fmt.Sprintf("%3.0fs  %s", elapsed.Seconds(), figures)
		if s.Prediction != nil {
			line += fmt.Sprintf("  payment %d: %.2f at %s -> %.4f", s.ID, s.Amount, s.Merchant, *s.Prediction)
		}
		_, err := fmt.Fprintln(v.screen, line)
		return err
	}
	if row := tableRow(s); row != "" && !slices.Contains(v.rows, row) {
		v.rows = append(v.rows[max(len(v.rows)+1-rowsShown, 0):], row)
	}
	bar := console.Bar(float64(elapsed)/float64(v.duration), 12)
	v.screen.SetStatus(slices.Concat([]string{"  " + bar + "  " + figures, "", tableHeader}, v.rows)...)
	return nil
}

func tableRow(s score) string {
	if s.Prediction == nil {
		return ""
	}
	row := fmt.Sprintf("%10d %10.2f  %-12s %-8s %12.1f  %.4f", s.ID, s.Amount, s.Merchant, s.Channel, s.KmFromHome, *s.Prediction)
	if *s.Prediction > flagAbove {
		row += "  <- suspect"
	}
	return row
}

func latencies(h *histogram) string {
	ms := func(q float64) float64 { return float64(h.quantile(q)) / float64(time.Millisecond) }
	return fmt.Sprintf("p50 %.1f ms, p99 %.1f ms", ms(0.5), ms(0.99))
}

// summarize fails unless every payment came out.
func (v *view) summarize(t totals, elapsed time.Duration) error {
	var b strings.Builder
	if len(v.rows) > 0 {
		fmt.Fprintf(&b, "%s\n%s\n", tableHeader, strings.Join(v.rows, "\n"))
	}
	fmt.Fprintf(&b, "\nSummary\n  payments  %s in, %s out, %s lost, %s repeated\n",
		console.Count(t.sent), console.Count(t.scored), console.Count(t.sent-t.scored), console.Count(t.repeated))
	fmt.Fprintf(&b, "  rate      %s a second for %.1f s\n", console.Count(int64(float64(t.latency.total)/elapsed.Seconds())), elapsed.Seconds())
	fmt.Fprintf(&b, "  latency   %s, from produce to scored output\n", latencies(&t.latency))
	fmt.Fprintf(&b, "  fraud     caught %s of %s, with %s\n",
		console.Count(t.caught), console.Count(t.frauds), console.Counted(t.flagged-t.caught, "false alarm"))
	if t.sent == t.scored {
		b.WriteString("\nEvery payment came out. To score with your own model: windrow init --help\n")
	}
	if _, err := io.WriteString(v.screen, b.String()); err != nil {
		return err
	}
	if t.sent != t.scored {
		return fmt.Errorf("%s did not come out", console.Counted(t.sent-t.scored, "payment"))
	}
	return nil
}
