package schedule

import (
	"math"

	"github.com/windrowml/windrow/boost/kernel/internal/isa"
	"github.com/windrowml/windrow/boost/kernel/internal/scan"
)

// cost is a time in nanoseconds. The constants below were fitted on a Zen 3, and only their ratios matter.
type cost struct {
	compile float64
	// pass is paid for each passRows rows or fewer, and row for each row.
	pass, row float64
}

const passRows = 256

var impossible = cost{row: math.Inf(1)}

func (c cost) plus(d cost) cost { return cost{c.compile + d.compile, c.pass + d.pass, c.row + d.row} }

// of is the time for a block, with its share of compiling if the scorer will see so many rows in all.
func (c cost) of(rows int, lifetime float64) float64 {
	return c.pass*float64((rows+passRows-1)/passRows) + (c.row+c.compile/lifetime)*float64(rows)
}

// model prices the strategies for one ensemble on one instruction set.
type model struct {
	*survey
	set *isa.Set
}

// run is the cost of a run before any tree.
func (m model) run(s Strategy) cost {
	switch s {
	case Scan:
		return cost{compile: 3000 + 1500*m.slots, pass: 30, row: 10*m.slots + m.outputs}
	case Masks:
		return cost{compile: 5000 + 1000*m.features, pass: (100 + 60*m.features) * m.set.MaskCost, row: (3*m.features + m.outputs) * m.set.MaskCost}
	}
	return cost{compile: 2000, pass: 30, row: 4 * m.features}
}

func (m model) tree(s Strategy, t *shape) cost {
	switch s {
	case Scan:
		return m.scan(t)
	case Masks:
		return m.masks(t)
	}
	step := 1.0
	if m.hasSets {
		step = 1.5
	}
	return cost{compile: 30*t.leaves + 1000*t.lowSets + 50*t.highCodes, row: step*(t.path+1) + t.width}
}

func (m model) scan(t *shape) cost {
	if m.set.Scan == nil || t.leaves > scan.MaxLeaves || m.slots > scan.MaxSlots {
		return impossible
	}
	steps := t.leaves + 2
	if t.oblivious {
		steps = t.depth
	}
	pages := math.Ceil(m.slots / scan.PageSlots)
	return cost{compile: 60*steps + 10*t.leaves*t.width, row: steps*(0.014+0.008*pages) + 0.4*t.width}
}

func (m model) masks(t *shape) cost {
	has, windows := m.set.Masks.Shortcuts(), math.Ceil((t.leaves-1)/255)
	lookup := min(0.05+0.0012*t.leaves, 0.25)
	if m.doubles {
		lookup = min(0.1+0.003*t.leaves, 0.3)
	}
	c := cost{compile: 100*t.leaves + 300*t.fresh + 1000*t.lowSets + 300*t.highCodes, pass: 10*windows + 1.4*t.leaves, row: lookup * t.width * max(1, windows)}
	if t.oblivious && has.Levels {
		c.compile, c.pass, c.row = 30*t.leaves+300*t.fresh, 10, lookup*t.width
		if windows > 1 {
			c.row = t.width / m.set.MaskCost
		}
	}
	set := 25.0
	if has.Sets {
		set = 6
	}
	c.pass += 6*t.fresh + set*t.lowSets + 2*t.highCodes
	c.pass, c.row = c.pass*m.set.MaskCost, c.row*m.set.MaskCost
	return c
}
