//go:build cuda

package cuda

import (
	_ "embed"
	"math"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/gpu/internal/layout"
)

//go:embed score.ptx
var scorePTX string

// program is an ensemble that is resident on a device, with the kernels that suit it.
type program struct {
	resources
	inputs         boost.Precision
	features       []int
	slots, outputs int
	rank, walk     kernel
}

// kernel takes its input, its output, the number of rows, and then the model's arguments.
type kernel struct {
	function cu.Function
	// Each run of threads rows takes blocksPerRun blocks: one for each slot, or for each output.
	threads, blocksPerRun, sharedBytes int
	modelArguments                     []uint64
}

// loadProgram reports failure in the program's err. The caller releases it either way.
func loadProgram(e *boost.Ensemble, m *layout.Model) *program {
	const rankThreads = 256
	p := &program{inputs: e.Inputs(), features: m.Features, slots: len(m.Slots), outputs: len(m.Outputs)}
	r := &p.resources
	find := r.module(scorePTX)

	p.rank = kernel{find("rank_" + e.Inputs().String()), rankThreads, p.slots, 0, []uint64{
		uint64(upload(r, m.Slots)), uint64(uploadFloats(r, m.Edges, e.Inputs())),
		uint64(m.KeyShift), math.Float64bits(e.LowestCode()),
	}}
	variant, nodes := uploadNodes(r, m)
	p.walk = kernel{find("walk_" + variant + "_" + e.Sums().String()), m.Threads, p.outputs, m.SharedBytes, []uint64{
		uint64(upload(r, m.Outputs)), uint64(p.outputs), uint64(upload(r, m.Tiles)), uint64(upload(r, m.Groups)),
		uint64(nodes), uint64(uploadFloats(r, m.Values, e.Sums())),
		uint64(m.TileWords), uint64(m.SharedSlots), uint64(m.KeyShift), uint64(m.SlotBits), 1<<m.ChildBits - 1,
	}}
	r.acquire("reserving shared memory", func() error { return allowSharedMemory(p.walk.function, m.SharedBytes) }, nil)
	r.acquire("copying the model", cu.Stream{}.Synchronize, nil)
	return p
}

// uploadNodes also returns the variant of the walk kernel that reads them.
func uploadNodes(r *resources, m *layout.Model) (variant string, nodes cu.DevicePtr) {
	if m.Wide {
		return "wide", upload(r, m.Nodes)
	}
	if nodes = upload(r, converted[uint32](m.Nodes)); m.Categorical {
		return "narrow", nodes
	}
	return "numeric", nodes
}

func uploadFloats(r *resources, values []float64, p boost.Precision) cu.DevicePtr {
	if p == boost.Float32 {
		return upload(r, converted[float32](values))
	}
	return upload(r, values)
}

type number interface {
	uint32 | uint64 | float32 | float64
}

func converted[To, From number](values []From) []To {
	out := make([]To, len(values))
	convertInto(out, values)
	return out
}

func convertInto[To, From number](dst []To, src []From) {
	if same, ok := any(&dst).(*[]From); ok {
		copy(*same, src)
		return
	}
	dst = dst[:len(src)]
	for i, x := range src {
		dst[i] = To(x)
	}
}

// The bytes that one row takes in each of a lane's buffers.
func (p *program) keyBytes() int    { return 4 * p.slots }
func (p *program) marginBytes() int { return 8 * p.outputs }
func (p *program) inputBytes() int {
	if p.inputs == boost.Float32 {
		return 4 * len(p.features)
	}
	return 8 * len(p.features)
}

// launcher is a kernel bound to one lane's buffers.
type launcher struct {
	*kernel
	// The binding reads eight bytes for every argument, and the kernel the low ones that it needs.
	arguments []uint64
	pointers  []unsafe.Pointer
}

func (k *kernel) bind(input, output cu.DevicePtr) launcher {
	l := launcher{kernel: k, arguments: append([]uint64{uint64(input), uint64(output), 0}, k.modelArguments...)}
	for i := range l.arguments {
		l.pointers = append(l.pointers, unsafe.Pointer(&l.arguments[i]))
	}
	return l
}

func (l *launcher) launch(stream cu.Stream, rows int) error {
	blocks := (rows + l.threads - 1) / l.threads * l.blocksPerRun
	if blocks == 0 {
		return nil
	}
	l.arguments[2] = uint64(rows)
	return l.function.Launch(blocks, 1, 1, l.threads, 1, 1, l.sharedBytes, stream, l.pointers)
}
