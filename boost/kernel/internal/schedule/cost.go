package schedule

import (
	"math"

	"github.com/windrowml/windrow/boost/kernel/internal/isa"
	"github.com/windrowml/windrow/boost/kernel/internal/scan"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

// cost is a time in nanoseconds. The constants below were fitted on a Zen 3, and only their ratios matter.
type cost struct {
	compile float64
	// pass is paid for each block, and row for each row.
	pass, row float64
}

// cachedMasks fit in a second-level cache.
const cachedMasks = 1 << 14

var impossible = cost{row: math.Inf(1)}

func (c cost) plus(d cost) cost { return cost{c.compile + d.compile, c.pass + d.pass, c.row + d.row} }

// of is the time for a block, with its share of compiling if the scorer will see so many rows in all.
func (c cost) of(rows int, lifetime float64) float64 {
	// A mask pass does most of its work once for each half of a block that has rows.
	if rows > stage.MaxRows/2 {
		c.pass *= 1.4
	}
	return c.pass + (c.row+c.compile/lifetime)*float64(rows)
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
	return cost{compile: 2000, pass: 30, row: 6 * max(m.features, m.views)}
}

func (m model) tree(s Strategy, t *shape) cost {
	switch s {
	case Scan:
		return m.scan(t)
	case Masks:
		return m.masks(t)
	}
	step := 1.1
	if m.hasSets {
		step *= 1.8
	}
	if m.set.Lanes == nil {
		step *= 1.9
	}
	return cost{compile: 100*t.leaves + 1000*t.lowSets + 50*t.highCodes, pass: t.path, row: step*(t.path+1.5) + t.width}
}

func (m model) scan(t *shape) cost {
	if t.leaves > scan.MaxLeaves || m.slots > scan.MaxSlots {
		return impossible
	}
	steps, term := t.leaves+2, 0.4
	if t.oblivious {
		steps = t.depth
	}
	if m.outputs > 1 {
		term = 1.2
	}
	step := 0.015 + 0.012*math.Ceil(m.slots/scan.PageSlots)
	if m.set.Scan == nil {
		step = 1.5
	}
	return cost{compile: 100*steps + 20*t.leaves*t.width + 100*t.fresh, pass: 1, row: steps*step + term*t.width}
}

func (m model) masks(t *shape) cost {
	has, windows := m.set.Masks.Shortcuts(), max(1, math.Ceil((t.leaves-1)/255))
	lookup := min(0.05+0.0015*t.leaves, 0.25) * t.width
	if m.doubles {
		lookup = min(0.1+0.003*t.leaves, 0.25) * t.width
	}
	c := cost{compile: 140 * t.leaves, pass: (8+50*lookup)*windows + 1.6*t.leaves, row: lookup * windows}
	if t.oblivious && has.Levels {
		c = cost{compile: 60 * t.leaves, pass: 8 + 50*lookup, row: lookup}
		if windows > 1 {
			c.row = 1.2 * t.width / m.set.MaskCost // in Go
		}
	}
	rung, set := 2.0, 25.0
	if m.fresh > cachedMasks {
		rung = 7
	}
	if has.Sets {
		set = 2.5
	}
	c.compile += 500*t.fresh + 1200*t.lowSets + 600*t.highCodes
	c.pass += rung*t.fresh + set*t.lowSets + 2*rung*t.highCodes
	c.pass, c.row = c.pass*m.set.MaskCost, c.row*m.set.MaskCost
	return c
}
