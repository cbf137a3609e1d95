//go:build cuda

package cuda

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/gpu/internal/steps"
	"github.com/windrowml/windrow/internal/trees/grow"
	"github.com/windrowml/windrow/internal/trees/offload"
)

//go:embed train.ptx
var trainPTX string

const (
	fillThreads   = 1024
	searchThreads = 64
	// The kernels that move rows keep four counts and a sum in shared memory, and those that search
	// two records for each thread.
	rowShared, searchShared = 32, 32 * searchThreads
	pairBytes               = int(unsafe.Sizeof(loss.Pair{}))
)

// Builder is an [offload.Builder] on one device. Package steps has the design. Each call ends with
// a wait, so the next finds the pinned memory free.
type Builder struct {
	device device
	rows   int
	plan   *steps.Planner
	conduit

	begin, divide, clear, fill, search, choose, findLeaves function
	codes, features, groups                                cu.DevicePtr
	// perRow holds a tree's pairs until they are in sums, and in the end its leaves.
	perRow, sums, order                   cu.DevicePtr
	histograms, keys, candidates, results cu.DevicePtr
}

// OpenBuilder puts a matrix on a device. histogramBytes is as in [steps.Card].
func OpenBuilder(w offload.Work, deviceIndex, histogramBytes int) (*Builder, error) {
	device, err := findDevice(deviceIndex)
	if err != nil {
		return nil, err
	}
	b := &Builder{device: device, rows: w.Matrix.Rows, conduit: conduit{team: w.Team}}
	card := steps.Card{SharedBytes: device.sharedBytes, Processors: device.processors, HistogramBytes: histogramBytes}
	if b.plan, err = steps.NewPlanner(w, card); err != nil {
		return nil, err
	}
	if b.context, err = device.handle.RetainPrimaryCtx(); err != nil {
		return nil, device.named(failed("opening the device", err))
	}
	if err := b.do(b.load); err != nil {
		_ = b.Close() // its failure would only repeat err
		return nil, err
	}
	return b, nil
}

// do runs driver calls, each of which does nothing once one has failed.
func (b *Builder) do(calls func()) error {
	return b.device.named(withContext(b.context, func() error { calls(); return b.err }))
}

func (b *Builder) load() {
	p, find := b.plan, b.module(trainPTX)
	for _, k := range []struct {
		dst                  *function
		name                 string
		threads, sharedBytes int
	}{
		{&b.begin, "begin_tree", steps.RowThreads, rowShared},
		{&b.divide, "divide_rows", steps.RowThreads, rowShared},
		{&b.clear, "clear_histograms", steps.RowThreads, 0},
		{&b.fill, "fill_histograms", fillThreads, steps.SumBytes * p.SharedSlots},
		{&b.search, "search_features", searchThreads, searchShared},
		{&b.choose, "choose_splits", searchThreads, searchShared},
		{&b.findLeaves, "find_leaves", steps.RowThreads, 0},
	} {
		*k.dst = function{find(k.name), "launching " + k.name, k.threads, k.sharedBytes}
	}
	b.acquire("reserving shared memory", func() error { return allowSharedMemory(b.fill.handle, b.fill.sharedBytes) }, nil)
	b.allocate()

	// The features' records are longer than any row of codes.
	b.open(max(pairBytes*b.rows, 2*p.Jobs*p.ResultBytes, len(steps.Bytes(p.Features)), min(p.CodeBytes, pieceBytes)))
	for _, t := range p.Tables {
		b.upload(b.codes+cu.DevicePtr(t.Start), b.rows, t.RowBytes, t.Write)
		b.wait("copying the rows")
	}
	set := func(dst cu.DevicePtr, src []byte) {
		b.uploadBytes(dst, src)
		b.wait("copying the features")
	}
	set(b.features, steps.Bytes(p.Features))
	set(b.groups, steps.Bytes(p.Groups))
	// Results come back with their gaps, which compute-sanitizer would report if nothing had written them.
	set(b.results, make([]byte, 2*p.Jobs*p.ResultBytes))
}

func (b *Builder) allocate() {
	p, total := b.plan, 0
	for _, buffer := range []struct {
		dst   *cu.DevicePtr
		bytes int
	}{
		{&b.codes, p.CodeBytes},
		{&b.features, len(steps.Bytes(p.Features))},
		{&b.groups, len(steps.Bytes(p.Groups))},
		{&b.perRow, pairBytes * b.rows},
		{&b.sums, steps.SumBytes * b.rows},
		{&b.order, 2 * 4 * b.rows},
		{&b.histograms, steps.SumBytes * p.Slots * p.Histograms},
		{&b.keys, 2 * p.Jobs * steps.KeyBytes * p.Keys},
		{&b.candidates, 2 * p.Jobs * steps.CandidateBytes * len(p.Features)},
		{&b.results, 2 * p.Jobs * p.ResultBytes},
	} {
		*buffer.dst, total = b.deviceMemory(buffer.bytes), total+buffer.bytes
	}
	if errors.Is(b.err, cu.OutOfMemory) {
		b.err = fmt.Errorf("training on %d rows of %d features needs %d MiB: %w", b.rows, len(p.Features), steps.Blocks(total, 1<<20), b.err)
	}
}

// Name implements [offload.Builder].
func (b *Builder) Name() string { return "cuda on " + b.device.label }

// Linger is how long a closed builder keeps the device's context. The driver destroys a context
// with its last reference and is slow to make one, which each fold and checkpoint would pay for.
var Linger = time.Minute

// Close implements [offload.Builder]. It frees all but the context at once.
func (b *Builder) Close() error {
	err := withContext(b.context, b.close)
	if err != nil || b.err != nil || Linger == 0 {
		return b.device.named(cmp.Or(err, releaseContext(b.device, b.context)))
	}
	device, context := b.device, b.context // the timer must not keep the fit's rows
	time.AfterFunc(Linger, func() { _ = releaseContext(device, context) })
	return nil
}

// Begin implements [grow.Builder].
func (b *Builder) Begin(pairs []loss.Pair, scale grow.Scale, sample grow.Sample) (grow.Sum, error) {
	root := make([]steps.Root, 1)
	err := b.do(func() {
		b.uploadBytes(b.perRow, steps.Bytes(pairs))
		message := b.send(steps.Bytes(root))
		b.launch(b.begin, steps.Blocks(b.rows, steps.RowsPerBlock), message, b.perRow, b.sums, b.order, word(b.rows),
			floatWord(scale.Grad), floatWord(scale.Hess), word(sample.Seed), floatWord(sample.Share))
		copy(steps.Bytes(root), b.download("beginning a tree", message, len(steps.Bytes(root))))
	})
	b.plan.Begin(scale, root[0].Rows)
	return root[0].Sum, err
}

func floatWord(x float64) word { return word(math.Float64bits(x)) }

// Search implements [grow.Builder].
func (b *Builder) Search(nodes []grow.Node, which []int) error {
	return b.do(func() {
		for batch := range slices.Chunk(which, 2*b.plan.Jobs) {
			results := b.step(b.plan.Step(nodes, batch))
			if b.err != nil {
				return
			}
			b.plan.Finish(nodes, batch, results)
		}
	})
}

func (b *Builder) step(m steps.Message) (results []byte) {
	step, leaves := b.send(m.Bytes), 2*m.Jobs
	jobs, sets, clearBlocks := step+word(m.JobsAt), step+word(m.SetsAt), steps.Blocks(b.plan.Slots, steps.RowsPerBlock)
	b.launch(b.divide, m.DivideBlocks, step, jobs, sets, b.codes, b.order)
	b.launch(b.clear, leaves*clearBlocks, step, jobs, b.histograms, word(clearBlocks))
	b.launch(b.fill, m.FillBlocks, step, jobs, b.features, b.groups, b.codes, b.sums, b.order, b.histograms)
	b.launch(b.search, leaves*len(b.plan.Features), step, jobs, sets, b.features, b.histograms, b.keys, b.candidates)
	b.launch(b.choose, leaves, step, jobs, b.features, b.keys, b.candidates, b.results)
	return b.download("searching for splits", b.results, leaves*b.plan.ResultBytes)
}

// Divide implements [grow.Builder]. Rows move when their children are searched, if ever.
func (b *Builder) Divide([]grow.Node, []int) error { return nil }

// AddLeaves implements [grow.Builder].
func (b *Builder) AddLeaves(nodes []grow.Node, dst grow.Margins) error {
	var leaves []int32
	err := b.do(func() {
		m := b.plan.Tree(nodes)
		tree := b.send(m.Bytes)
		b.launch(b.findLeaves, steps.Blocks(b.rows, steps.RowThreads), tree, tree+word(m.SetsAt), b.codes, b.perRow, word(b.rows))
		leaves = steps.Records[int32](b.download("finding the rows' leaves", b.perRow, 4*b.rows))
	})
	if err != nil {
		return err
	}
	values := make([]float64, len(nodes))
	for i := range nodes {
		values[i] = nodes[i].Value
	}
	b.team.Blocks(b.rows, 1<<14, func(_, from, to int) { dst.AddByLeaf(from, leaves[from:to], values) })
	return nil
}
