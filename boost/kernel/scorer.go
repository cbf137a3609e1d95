package kernel

import (
	"fmt"
	"strings"
	"sync"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/isa"
	"github.com/windrowml/windrow/boost/kernel/internal/lanes"
	"github.com/windrowml/windrow/boost/kernel/internal/masks"
	"github.com/windrowml/windrow/boost/kernel/internal/scan"
	"github.com/windrowml/windrow/boost/kernel/internal/schedule"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
	"github.com/windrowml/windrow/internal/reuse"
)

// The two programs of a scorer.
const few, many = 0, 1

// scorer carries out a schedule, one block of rows at a time.
type scorer struct {
	name     string
	ensemble *boost.Ensemble
	programs [2][]*part
	manyFrom int
	// frugal keeps the last few rows of a large batch from compiling a program of their own.
	frugal bool
	idle   reuse.Stock[*area]
}

// area holds the stages of each program that one call has needed.
type area [2][]stage.Add

// part is a run, which is compiled when it is first needed.
type part struct {
	schedule.Run
	stage func() stage.Stage
}

func newScorer(e *boost.Ensemble, set *isa.Set, plan schedule.Schedule) *scorer {
	s, parts := &scorer{name: set.Name, ensemble: e, manyFrom: plan.ManyFrom}, map[schedule.Run]*part{}
	for program, runs := range [...][]schedule.Run{few: plan.Few, many: plan.Many} {
		for _, run := range runs {
			if parts[run] == nil {
				p := &part{Run: run}
				parts[run], p.stage = p, sync.OnceValue(func() stage.Stage { return p.compile(e, set) })
			}
			s.programs[program] = append(s.programs[program], parts[run])
		}
	}
	return s
}

// compile falls back on lanes if the run proves too large for its strategy.
func (p *part) compile(e *boost.Ensemble, set *isa.Set) (compiled stage.Stage) {
	trees := stage.Trees{Ensemble: e, First: p.First, End: p.End}
	switch p.Strategy {
	case schedule.Scan:
		compiled = scan.New(trees, set.Scan)
	case schedule.Masks:
		compiled = masks.New(trees, set.Masks)
	}
	if compiled == nil {
		p.Strategy, compiled = schedule.Lanes, lanes.New(trees, set.Lanes)
	}
	return compiled
}

func (s *scorer) compileAll() {
	for program, parts := range s.programs {
		for _, p := range parts {
			if program == many || s.manyFrom > 1 {
				p.stage()
			}
		}
	}
}

func (s *scorer) Name() string { return s.name }

func (s *scorer) Margins(dst []float64, batch boost.Batch) error {
	if err := s.ensemble.Check(dst, batch); err != nil {
		return err
	}
	a, outputs := s.idle.Take(), s.ensemble.NumOutputs()
	if a == nil {
		a = new(area)
	}
	for start := 0; start < batch.Rows; start += stage.MaxRows {
		block, program := stage.Block{Columns: batch.Columns, Start: start, Rows: min(stage.MaxRows, batch.Rows-start)}, many
		if block.Rows < s.manyFrom && (start == 0 || !s.frugal) {
			program = few
		}
		for _, p := range s.programs[program][len(a[program]):] {
			a[program] = append(a[program], p.stage()())
		}
		for _, add := range a[program] {
			add(dst[start*outputs:][:block.Rows*outputs], block)
		}
	}
	s.idle.Put(a)
	return nil
}

// Close has nothing to wait for: a call in progress owns its area.
func (s *scorer) Close() error {
	s.idle.Clear()
	return nil
}

// strategies describes the schedule, such as "scan below 40 rows, else masks".
func (s *scorer) strategies() string {
	s.compileAll()
	large := s.describe(many)
	if s.manyFrom == 1 || s.describe(few) == large {
		return large
	}
	return fmt.Sprintf("%s below %d rows, else %s", s.describe(few), s.manyFrom, large)
}

func (s *scorer) describe(program int) string {
	var used []schedule.Strategy
	trees := map[schedule.Strategy]int{}
	for _, p := range s.programs[program] {
		if _, known := trees[p.Strategy]; !known {
			used = append(used, p.Strategy)
		}
		trees[p.Strategy] += p.End - p.First
	}
	if len(used) == 1 {
		return used[0].String()
	}
	counts := make([]string, len(used))
	for i, strategy := range used {
		counts[i] = fmt.Sprintf("%s (%d of %d trees)", strategy, trees[strategy], s.ensemble.NumTrees())
	}
	return strings.Join(counts, " + ")
}
