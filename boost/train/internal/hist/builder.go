// Package hist is the [grow.Builder] that runs on the CPU.
//
// Of two siblings only the one with fewer rows is added up; the other's histogram is what remains of
// the parent's. Dense features have a slot for every code. Sparse ones keep a list of the slots that
// are not empty, so that a node costs as much as its entries, however many features there are.
//
// Threads share every step. Rows are divided by lane, a fixed range that stays in one core's cache;
// histograms are filled in equal shares of rows; and they are searched by node and feature. As all
// sums are integers, the way that work is shared has no effect on the result.
package hist

import (
	"slices"

	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/internal/reuse"
	"github.com/windrowml/windrow/internal/trees/bins"
	"github.com/windrowml/windrow/internal/trees/grow"
	"github.com/windrowml/windrow/internal/trees/team"
)

// Builder never returns an error.
type Builder struct {
	team    *team.Team
	matrix  *bins.Matrix
	workers []*worker
	rows    partition
	dense   denseFeatures
	shards  []shard

	pairs []loss.Pair
	scale grow.Scale
	jobs  []job
	// found has the best split of each task of a search, for the job's two nodes.
	found [][2]grow.Split
}

// worker is one thread's work area.
type worker struct {
	scanner scanner
	entries []entry
	// spare and codes have room for a lane. codes is all zero between uses.
	spare []int32
	codes []uint16
	sparseWork
}

// job makes and searches the histograms of a node and its sibling.
type job struct {
	// added is the node whose rows are added up, and rows their number.
	added, rows int
	// derived gets the rest of the parent's histogram. It is 0, as parent is -1, for the root.
	derived, parent int
	// parts are the dense histograms to which the rows of added, and of derived if the parent's
	// histogram is gone, were added.
	parts [2][]histogram
}

// New prepares to grow trees on a matrix.
func New(t *team.Team, m *bins.Matrix, rules *grow.Rules) *Builder {
	b := &Builder{team: t, matrix: m, rows: newPartition(m, t.Size()), dense: newDenseFeatures(m), shards: newShards(t, m)}
	for range t.Size() {
		b.workers = append(b.workers, &worker{scanner: scanner{rules: rules}, spare: make([]int32, b.rows.laneRows)})
	}
	return b
}

// Begin implements [grow.Builder].
func (b *Builder) Begin(pairs []loss.Pair, scale grow.Scale, sample grow.Sample) (grow.Sum, error) {
	b.pairs, b.scale = pairs, scale
	b.dense.releaseAll()
	for _, w := range b.workers {
		w.cells = w.cells[:0]
	}
	return b.gatherRoot(sample), nil
}

// Search implements [grow.Builder].
func (b *Builder) Search(nodes []grow.Node, which []int) error {
	b.dense.held = reuse.SetLen(b.dense.held, len(nodes))
	for i := range b.shards {
		b.shards[i].lists = reuse.SetLen(b.shards[i].lists, len(nodes))
	}
	for batch := range slices.Chunk(which, 2*b.dense.batch) {
		b.jobs = b.jobs[:0]
		for siblings := range slices.Chunk(batch, 2) {
			j := job{added: siblings[0], rows: b.rows.count(siblings[0]), parent: nodes[siblings[0]].Parent}
			if len(siblings) == 2 {
				j.derived = siblings[1]
				if rows := b.rows.count(j.derived); rows < j.rows {
					j.added, j.derived, j.rows = j.derived, j.added, rows
				}
			}
			b.jobs = append(b.jobs, j)
		}
		b.fillDense()
		b.scan(nodes)
		b.releaseDense(nodes)
	}
	return nil
}

// scan searches each job's features, in as many groups as keep the threads busy.
func (b *Builder) scan(nodes []grow.Node) {
	groups := min(len(b.dense.features), 1+4*(b.team.Size()-1)/len(b.jobs))
	tasks := len(b.shards) + groups
	b.found = reuse.SetLen(b.found, len(b.jobs)*tasks)
	b.team.Run(len(b.found), func(worker, task int) {
		w, j, found := b.workers[worker], &b.jobs[task/tasks], &b.found[task]
		if group := task%tasks - len(b.shards); group >= 0 {
			all := b.dense.features
			*found = b.scanDense(w, nodes, j, all[len(all)*group/groups:len(all)*(group+1)/groups])
		} else {
			*found = b.scanSparse(w, nodes, j, &b.shards[task%tasks])
		}
	})
	for task := range b.found {
		for side, node := range b.jobs[task/tasks].nodes {
			if found := &b.found[task][side]; found.Beats(&nodes[node].Split) {
				nodes[node].Split = *found
			}
		}
	}
}

// nodes yields added as side 0, and derived, if there is one, as side 1.
func (j *job) nodes(yield func(side, node int) bool) {
	if yield(0, j.added) && j.derived != 0 {
		yield(1, j.derived)
	}
}
