//go:build linux

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// table is a section's result.
type table struct {
	title  string
	rows   [][]string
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

// String returns the table as Markdown.
func (t *table) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "### %s\n\n", t.title)
	for _, row := range t.rows {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(row, " | "))
	}
	return text.String()
}

// count writes a number that is not negative, rounded, with commas between thousands.
func count[T int | float64](n T) string {
	text := strconv.FormatFloat(float64(n), 'f', 0, 64)
	for at := len(text) - 3; at > 0; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// percentile returns the least value that at least this percentage of the values do not exceed.
func percentile[T cmp.Ordered](values []T, percent int) T {
	rank := (len(values)*percent + 99) / 100
	return slices.Sorted(slices.Values(values))[max(rank, 1)-1]
}
