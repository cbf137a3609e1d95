package drift

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/scalar"
)

// Kind says what a column's values are taken for, and so how they are put into bins. Missing values always have a bin
// of their own, and so have those that cannot be read as the kind.
type Kind string

// The kinds.
const (
	// Numbers fall into deciles. A value that fills a tenth of the rows alone has a bin to itself.
	Numbers Kind = "numbers"
	// Categories have a bin each if they are common. The rare and the new ones share one.
	Categories Kind = "categories"
	// Dates move on by nature, so they are only told apart as plausible, too early, or decades too late.
	Dates Kind = "dates"
	// Text is measured by its length in characters, as a number.
	Text Kind = "text"
)

// KindOf returns the kind that a type suggests, or "" if its values cannot be profiled.
func KindOf(t arrow.DataType) Kind {
	switch t = cell.ValueType(t); {
	case cell.Float(t) != nil || t.ID() == arrow.NULL:
		return Numbers
	case cell.Text(t) != nil:
		return Categories
	case daysGetter(t) != nil:
		return Dates
	}
	return ""
}

// The bins that every column has. The rest follow, one for each name or each range.
const (
	missingBin = iota
	otherBin
	firstBin
)

// Column is the profile of one column. It is immutable.
type Column struct {
	stored storedColumn
	byName map[string]int
	// rows is the number of equal rows that would say as much as the profile's weighted ones.
	rows float64
}

type storedColumn struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	// Edges ascend. Each is the greatest value of a bin, and one more bin lies above the last.
	Edges  []float32 `json:"edges,omitempty"`
	Names  []string  `json:"names,omitempty"`
	Shares []float32 `json:"shares"`
}

func newColumn(stored storedColumn, rows float64) *Column {
	c := &Column{stored: stored, rows: rows, byName: make(map[string]int, len(stored.Names))}
	for i, name := range stored.Names {
		c.byName[name] = firstBin + i
	}
	return c
}

// Name returns the name of the model's input.
func (c *Column) Name() string { return c.stored.Name }

// Kind returns what the values are taken for.
func (c *Column) Kind() Kind { return c.stored.Kind }

// Bins returns the number of bins.
func (c *Column) Bins() int {
	if c.Kind() == Categories {
		return firstBin + len(c.stored.Names)
	}
	return firstBin + len(c.stored.Edges) + 1
}

// Count adds some rows of an array to counts, which has a place for each bin. The array need not have the type that
// the profile was made from.
func (c *Column) Count(counts []int64, values arrow.Array, rows []int32) {
	if floats, ok := values.(*array.Float64); ok && c.Kind() == Numbers && values.NullN() == 0 { // the usual case
		for _, row := range rows {
			counts[c.binOfMeasure(narrow(floats.Value(int(row))))]++
		}
		return
	}
	in := newCells(values)
	for _, row := range rows {
		counts[c.bin(in, int(row))]++
	}
}

func (c *Column) bin(in *cells, row int) int {
	if c.Kind() == Categories {
		return c.binOfName(in.name(row))
	}
	return c.binOfMeasure(in.measure(c.Kind(), row))
}

func (c *Column) binOfName(name []byte) int {
	if len(name) == 0 {
		return missingBin
	}
	return max(c.byName[string(name)], otherBin)
}

func (c *Column) binOfMeasure(x float32) int {
	switch {
	case math.IsNaN(float64(x)):
		return missingBin
	case x == unreadable:
		return otherBin
	}
	bin := firstBin
	for _, edge := range c.stored.Edges { // with so few edges, a search would only add mispredicted branches
		above := 0
		if x > edge {
			above = 1
		}
		bin += above
	}
	return bin
}

// describe returns a bin in words.
func (c *Column) describe(bin int) string {
	edges, at := c.stored.Edges, bin-firstBin
	switch {
	case bin == missingBin:
		return "missing"
	case bin == otherBin && c.Kind() == Categories:
		return "rare or new"
	case bin == otherBin:
		return "unreadable"
	case c.Kind() == Categories:
		return strconv.Quote(c.stored.Names[at])
	case len(edges) == 0:
		return "present"
	}
	// An edge just below the next one only marks off a single value.
	marksOff := func(i int) bool { return i >= 0 && i+1 < len(edges) && edges[i] == justBelow(edges[i+1]) }
	if marksOff(at - 1) {
		return "exactly " + c.spell(edges[at])
	}
	if at == len(edges) {
		return "over " + c.spell(edges[at-1])
	}
	upper := "up to " + c.spell(edges[at])
	if marksOff(at) {
		upper = "under " + c.spell(edges[at+1])
	}
	if at == 0 {
		return upper
	}
	return "over " + c.spell(edges[at-1]) + ", " + upper
}

func (c *Column) spell(edge float32) string {
	switch c.Kind() {
	case Dates:
		return time.Unix(int64(float64(edge)*scalar.SecondsPerDay), 0).UTC().Format(time.DateOnly)
	case Text:
		return fmt.Sprintf("%.0f characters", edge)
	}
	var s cell.Spelling
	return string(s.OfFloat(float64(edge), 32))
}

func justBelow(x float32) float32 { return math.Nextafter32(x, -math.MaxFloat32) }
