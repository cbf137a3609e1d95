package steps

import (
	"slices"
	"unsafe"

	"github.com/windrowml/windrow/internal/trees/grow"
	"github.com/windrowml/windrow/internal/trees/offload"
)

// Planner follows one tree at a time.
type Planner struct {
	*Layout
	rules      *grow.Rules
	rows       int
	processors int

	scale grow.Scale
	// searched has what the device holds for each node, and free the histograms that none has.
	searched []searched
	free     []uint32

	jobs   []job
	routes []route
	sets   []uint32
	bytes  []byte
}

// searched is a node's span of its depth's list of rows, and its histogram or none.
type searched struct{ from, rows, histogram uint32 }

// Message is to be copied to the device whole. It is valid until the planner's next call.
type Message struct {
	Bytes []byte
	// JobsAt and SetsAt are places in Bytes.
	JobsAt, SetsAt int
	// These are the sizes of a step's launches.
	Jobs, DivideBlocks, FillBlocks int
}

// NewPlanner takes work with at least one feature.
func NewPlanner(w offload.Work, card Card) (*Planner, error) {
	layout, err := NewLayout(w, card)
	if err != nil {
		return nil, err
	}
	return &Planner{Layout: layout, rules: w.Rules, rows: w.Matrix.Rows, processors: card.Processors}, nil
}

// Begin starts a tree whose sample has so many rows, at the start of the first list.
func (p *Planner) Begin(scale grow.Scale, rows uint32) {
	p.scale, p.searched, p.free = scale, append(p.searched[:0], searched{0, rows, none}), p.free[:0]
	for histogram := range uint32(p.Histograms) {
		p.free = append(p.free, histogram)
	}
}

// Step plans the search of the root, or of up to Jobs pairs of siblings. Call Finish with its results.
func (p *Planner) Step(nodes []grow.Node, which []int) Message {
	p.jobs, p.sets = p.jobs[:0], p.sets[:0]
	for siblings := range slices.Chunk(which, 2) {
		if len(siblings) == 1 {
			p.jobs = append(p.jobs, p.rootJob(&nodes[0]))
		} else {
			p.jobs = append(p.jobs, p.childrenJob(nodes, nodes[siblings[0]].Parent))
		}
	}
	m, fillRows := Message{Jobs: len(p.jobs)}, p.fillRows()
	for i := range p.jobs {
		j := &p.jobs[i]
		j.firstDivideBlock, j.firstFillBlock = uint32(m.DivideBlocks), uint32(m.FillBlocks)
		smaller, larger := j.mostFilled()
		j.smallerBlocks = uint32(Blocks(smaller, fillRows))
		if m.FillBlocks += int(j.smallerBlocks) + Blocks(larger, fillRows); !j.isRoot() {
			m.DivideBlocks += Blocks(int(j.rows), RowsPerBlock)
		}
	}
	m.FillBlocks *= len(p.Groups)

	e := &p.rules.Evaluator
	p.bytes = append(p.bytes[:0], Bytes([]header{{
		lambda: e.Lambda, alpha: e.Alpha, maxDeltaStep: e.MaxDeltaStep, minChildWeight: e.MinChildWeight, gainToBeat: e.GainToBeat(),
		gradUnit: 1 / p.scale.Grad, hessUnit: 1 / p.scale.Hess,
		jobs: uint32(m.Jobs), features: uint32(len(p.Features)), groups: uint32(len(p.Groups)), slots: uint32(p.Slots), keys: uint32(p.Keys),
		sharedSlots: uint32(p.SharedSlots), fillRows: uint32(fillRows), resultBytes: uint32(p.ResultBytes),
	}})...)
	m.JobsAt, p.bytes = len(p.bytes), append(p.bytes, Bytes(p.jobs)...)
	return p.withSets(m)
}

func (p *Planner) withSets(m Message) Message {
	m.SetsAt, p.bytes = len(p.bytes), append(p.bytes, Bytes(p.sets)...)
	m.Bytes = p.bytes
	return m
}

func (p *Planner) rootJob(root *grow.Node) job {
	rows := p.searched[0].rows
	return job{leaves: [2]leaf{1: p.leaf(root)}, rows: rows, moved: [2]uint32{0, rows}, histograms: [2]uint32{none, p.take()}}
}

func (p *Planner) childrenJob(nodes []grow.Node, number int) job {
	parent, held := &nodes[number], &p.searched[number]
	j := job{
		route: p.route(parent), leaves: [2]leaf{p.leaf(&nodes[parent.Left]), p.leaf(&nodes[parent.Left+1])},
		source: uint64(parent.Depth%2*p.rows) + uint64(held.from), target: uint64((parent.Depth+1)%2*p.rows) + uint64(held.from),
		rows: held.rows, subtract: 1, histograms: [2]uint32{p.take(), held.histogram},
	}
	if held.histogram == none {
		j.subtract, j.histograms[1] = 0, p.take()
	}
	held.histogram = none
	return j
}

func (j *job) isRoot() bool { return j.histograms[0] == none }

// mostFilled bounds the rows that are added up for each part.
func (j *job) mostFilled() (smaller, larger int) {
	if !j.isRoot() {
		smaller = int(j.rows / 2)
	}
	if j.subtract == 0 {
		larger = int(j.rows)
	}
	return smaller, larger
}

// fillRows gives each processor a few blocks, which evens them out, unless the blocks would then
// be too short to repay emptying their shared memory.
func (p *Planner) fillRows() int {
	const blocksPerProcessor, fewestRows = 4, 1024
	total := 0
	for i := range p.jobs {
		smaller, larger := p.jobs[i].mostFilled()
		total += smaller + larger
	}
	return min(max(Blocks(total*len(p.Groups), blocksPerProcessor*p.processors), fewestRows), 1<<20)
}

func (p *Planner) take() uint32 {
	last := len(p.free) - 1
	histogram := p.free[last]
	p.free = p.free[:last]
	return histogram
}

func (p *Planner) leaf(n *grow.Node) leaf {
	sums := p.scale.Float(n.Sum)
	l := leaf{sum: n.Sum, low: n.Bounds.Low, high: n.Bounds.High, score: p.rules.Score(sums, p.rules.Weight(sums, n.Bounds)), features: none}
	if n.Features != nil {
		l.features, p.sets = uint32(len(p.sets)), append(p.sets, Records[uint32](Bytes(n.Features))...)
	}
	return l
}

func (p *Planner) route(n *grow.Node) route {
	if n.Left == 0 {
		return route{}
	}
	f := &p.Features[p.places[n.Split.Feature]]
	r := route{column: f.column, firstRight: uint32(n.Split.LastLeft + 1), set: none, left: uint32(n.Left)}
	if !n.Split.MissingLeft {
		r.missingRight = 1
	}
	if f.kind != threshold {
		r.set, p.sets = uint32(len(p.sets)), append(p.sets, make([]uint32, Blocks(int(f.column.bins), 32))...)
		for _, bin := range n.Split.Right {
			p.sets[r.set+uint32(bin/32)] |= 1 << (bin % 32)
		}
	}
	return r
}

// Finish takes the results of the latest step, two for each job, and fills in the nodes' splits.
func (p *Planner) Finish(nodes []grow.Node, which []int, results []byte) {
	p.searched = append(p.searched, make([]searched, len(nodes)-len(p.searched))...)
	for i, number := range which {
		if number == 0 {
			i = 1
		}
		j, side, bytes := &p.jobs[i/2], i%2, results[i*p.ResultBytes:][:p.ResultBytes]
		r, node := &Records[result](bytes)[0], &nodes[number]
		node.Split = p.split(r, Records[int32](bytes[unsafe.Sizeof(*r):]))

		s := searched{from: uint32(j.target % uint64(p.rows)), rows: r.rows, histogram: j.histograms[1]}
		if side == 1 {
			s.from += j.rows - r.rows
		}
		// Of equal children, the left is part 0.
		if other := j.rows - r.rows; !j.isRoot() && (r.rows < other || r.rows == other && side == 0) {
			s.histogram = j.histograms[0]
		}
		p.searched[number] = s
	}
	// The next step must find enough free. Without its parent's histogram, a node is added up from its rows.
	for _, number := range slices.Backward(which) {
		if s := &p.searched[number]; nodes[number].Split.Gain == 0 || len(p.free) < 2*p.Jobs {
			p.free, s.histogram = append(p.free, s.histogram), none
		}
	}
}

func (p *Planner) split(r *result, right []int32) grow.Split {
	if r.gain == 0 {
		return grow.Split{}
	}
	f := &p.Features[r.feature]
	s := grow.Split{Gain: r.gain, Feature: int(f.number), MissingLeft: r.missingLeft != 0, Left: r.left}
	switch f.kind {
	case threshold:
		s.LastLeft = int(r.cut) - 1
	case oneAgainstRest:
		s.Right = []int32{int32(r.cut)}
	default:
		s.Right = slices.Clone(right[:r.cut])
	}
	return s
}

// Tree writes a finished tree for the kernel that finds each row's leaf.
func (p *Planner) Tree(nodes []grow.Node) Message {
	p.routes, p.sets = p.routes[:0], p.sets[:0]
	for i := range nodes {
		p.routes = append(p.routes, p.route(&nodes[i]))
	}
	p.bytes = append(p.bytes[:0], Bytes(p.routes)...)
	return p.withSets(Message{})
}
