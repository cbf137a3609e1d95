package demo

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/windrowml/windrow/internal/console"
	"github.com/windrowml/windrow/internal/phrase"
)

const (
	// A terminal is redrawn in place, and anything else gets a line now and then.
	frameEvery, lineEvery = 200 * time.Millisecond, 2 * time.Second
	screenWidth           = 80
)

// view is all that the demo prints.
type view struct {
	painter
	screen   *console.Console
	duration time.Duration
	told     int // the number of events that have been printed
}

func newView(screen *console.Console, duration time.Duration) view {
	return view{painter: painter(screen.Live() && os.Getenv("NO_COLOR") == ""), screen: screen, duration: duration}
}

func (v *view) introduce(brokers, page string) error {
	_, err := fmt.Fprintf(v.screen, `%s

  payments ──▶ score ──▶ scores     a YAML job, which --job prints
                 │  ▲               generated payments, 2%% of them fraud
                 │  ╰── store ◀─╮   an embedded broker at %s
                 ▼              │
  outcomes ──▶ join_labels ──▶ train
                 ╰──▶ monitor ──▶ quality

  Live page: %s
  It ends with the demo. For more time to look around: --duration 10m

`, v.paint(bold, "Windrow demo: a fraud model that keeps learning"), brokers, v.paint(bold, page))
	return err
}

// follow shows the stream until ctx ends.
func (v *view) follow(ctx context.Context, book *ledger, s *story) error {
	ticker := time.NewTicker(frameEvery)
	defer ticker.Stop()
	nextLine := lineEvery
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		t, c := book.snapshot(), s.snapshot()
		now, text := time.Since(c.start), v.news(c)
		figures := fmt.Sprintf("%s scored  p99 %s", phrase.Count(t.scored), milliseconds(t.latency.quantile(0.99)))
		var last reading
		if len(c.readings) > 0 {
			last = c.readings[len(c.readings)-1]
			figures = fmt.Sprintf("%s caught by version %d  %s", v.paint(bold, fmt.Sprintf("%3.0f%%", 100*last.caught)), last.version, figures)
		}
		if v.screen.Live() {
			lines := append([]string{""}, v.chart(c, now, v.duration)...)
			v.screen.SetStatus(append(lines, seconds(now)+"    "+figures)...)
		} else if now >= nextLine {
			nextLine = now.Truncate(lineEvery) + lineEvery
			text += fmt.Sprintf("%s    %s %s\n", seconds(now), console.Bar(last.caught, 12), figures)
		}
		if _, err := io.WriteString(v.screen, text); err != nil {
			return err
		}
	}
}

// news returns the lines for the events that have not been printed.
func (v *view) news(c chronicle) string {
	var b strings.Builder
	for _, e := range c.events[v.told:] {
		lead := seconds(e.at) + "  " + v.mark(e.what) + " "
		for _, line := range wrap(e.text, screenWidth-10) {
			if e.what == refused {
				line = v.paint(faint, line)
			}
			b.WriteString(lead + line + "\n")
			lead = "         "
		}
	}
	v.told = len(c.events)
	return b.String()
}

func wrap(text string, width int) []string {
	var lines []string
	for _, word := range strings.Fields(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

func seconds(d time.Duration) string { return fmt.Sprintf("%4ds", d/time.Second) }

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", 1000*d.Seconds()) }

// summarize fails unless every payment came out.
func (v *view) summarize(t totals, c chronicle, elapsed time.Duration) error {
	var b strings.Builder
	b.WriteString(v.news(c))
	if len(c.readings) > 0 {
		fmt.Fprintf(&b, "\n%s\n", strings.Join(v.chart(c, elapsed, v.duration), "\n"))
	}
	fmt.Fprintf(&b, "\n%s\n", v.paint(bold, "Summary"))
	if before, worst, last, ok := c.arc(); ok {
		fmt.Fprintf(&b, "  caught    %.0f%% before the change, %.0f%% at worst, %.0f%% at the end\n", 100*before.caught, 100*worst.caught, 100*last.caught)
	}
	fmt.Fprintf(&b, "  models    %d promoted and %d refused, while scoring went on\n", c.promotions, c.refusals)
	fmt.Fprintf(&b, "  payments  %s in, %s out, %s lost, %s repeated, in %.0f s\n",
		phrase.Count(t.sent), phrase.Count(t.scored), phrase.Count(t.sent-t.scored), phrase.Count(t.repeated), elapsed.Seconds())
	fmt.Fprintf(&b, "  malformed %s in, %s kept as dead letters\n", phrase.Count(t.malformed), phrase.Count(t.deadLetters))
	fmt.Fprintf(&b, "  latency   p50 %s, p99 %s, from produce to scored output\n", milliseconds(t.latency.quantile(0.5)), milliseconds(t.latency.quantile(0.99)))
	missing := t.sent - t.scored + max(t.malformed-t.deadLetters, 0)
	if missing == 0 {
		b.WriteString("\nEvery payment came out. To score with your own model: windrow init --help\n")
	}
	if _, err := io.WriteString(v.screen, b.String()); err != nil {
		return err
	}
	if missing != 0 {
		return fmt.Errorf("%s did not come out", phrase.Counted(missing, "payment"))
	}
	return nil
}
