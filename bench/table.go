//go:build linux

package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/windrowml/windrow/internal/phrase"
)

// table is a section's result.
type table struct {
	title  string
	rows   [][]string
	notes  []string // paragraphs below the table
	missed bool
}

func newTable(title string, header ...string) *table {
	return &table{title: title, rows: [][]string{header, slices.Repeat([]string{"---"}, len(header))}}
}

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

// judge returns the cell that says whether a target was met, and remembers a miss.
func (t *table) judge(met bool) string {
	if met {
		return "pass"
	}
	t.missed = true
	return "**miss**"
}

func (t *table) note(format string, args ...any) {
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}

// String returns the table as Markdown.
func (t *table) String() string {
	return strings.Join(append([]string{"### " + t.title, t.grid()}, t.notes...), "\n\n") + "\n"
}

func (t *table) grid() string {
	lines := make([]string, len(t.rows))
	for i, row := range t.rows {
		lines[i] = "| " + strings.Join(row, " | ") + " |"
	}
	return strings.Join(lines, "\n")
}

// count writes a number, rounded, with commas between thousands.
func count[T int | float64](n T) string { return phrase.Count(int64(math.RoundToEven(float64(n)))) }

// percentile returns the least value that at least this percentage of the values do not exceed.
func percentile[T cmp.Ordered](values []T, percent int) T {
	rank := (len(values)*percent + 99) / 100
	return slices.Sorted(slices.Values(values))[max(rank, 1)-1]
}
