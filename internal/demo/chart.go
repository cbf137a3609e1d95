package demo

import (
	"fmt"
	"math"
	"strings"
	"time"
)

const chartWidth, chartHeight = 68, 6

var eighths = []rune(" ▁▂▃▄▅▆▇█")

// Colours are the terminal's own, so that they suit a light one too.
const red, green, yellow, bold, faint = "31", "32", "33", "1", "2"

// painter colours text, if it is true.
type painter bool

func (p painter) paint(colour, text string) string {
	if !p {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

func colourOf(caught float64) string {
	switch {
	case caught < 0.5:
		return red
	case caught < 0.75:
		return yellow
	}
	return green
}

var marks = map[happening]struct{ sign, colour string }{
	shifted: {"!", red}, alarmed: {"~", yellow}, promoted: {"▲", green}, refused: {"·", faint},
}

func (p painter) mark(what happening) string { return p.paint(marks[what].colour, marks[what].sign) }

// chart draws the readings up to now, on an axis as long as the demo, with the events marked on it.
func (p painter) chart(c chronicle, now, duration time.Duration) []string {
	column := func(at time.Duration) int { return min(int(float64(at)/float64(duration)*chartWidth), chartWidth-1) }
	var heights [chartWidth]float64
	for _, r := range c.readings {
		for x := column(r.at); x <= column(now); x++ {
			heights[x] = r.caught
		}
	}
	lines := []string{p.paint(bold, "  Fraud caught") + ", at 1% false alarms"}
	for row := chartHeight - 1; row >= 0; row-- {
		line := "       │"
		if top := float64(row+1) / chartHeight; top == 1 || top == 0.5 {
			line = fmt.Sprintf("  %3.0f%% ┤", 100*top)
		}
		for _, height := range heights[:column(now)+1] {
			filled := min(max(int(math.Round(8*height*chartHeight))-8*row, 0), 8)
			line += p.paint(colourOf(height), string(eighths[filled]))
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	axis := strings.Split(strings.Repeat("─", chartWidth), "")
	for _, what := range []happening{alarmed, promoted, shifted} { // the later one wins a column
		for _, e := range c.events {
			if e.what == what {
				axis[column(e.at)] = p.mark(what)
			}
		}
	}
	return append(lines, "    0% └"+strings.Join(axis, ""))
}
