package steps

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/windrowml/windrow/internal/trees/bins"
	"github.com/windrowml/windrow/internal/trees/grow"
	"github.com/windrowml/windrow/internal/trees/offload"
)

const (
	// mostSparse limits the sparse features, as each gets a code in every row.
	mostSparse = 1024
	mostSlots  = 1 << 26
	// groupFeatures leaves few of a block's threads without a row.
	groupFeatures = 128
)

// Card is what the plan needs to know of a device.
type Card struct {
	SharedBytes, Processors int
	// HistogramBytes limits the histograms that are kept for subtraction. An eighth of it limits
	// those that one step makes.
	HistogramBytes int
}

// Layout says where a matrix and its histograms lie on the device.
type Layout struct {
	// Tables hold the codes, and take CodeBytes together.
	Tables    []Table
	CodeBytes int
	Features  []Feature
	Groups    []Group
	// Slots make a histogram, and Keys the space in which one node's categories are sorted.
	Slots, Keys int
	// SharedSlots is the size of the largest group that fits shared memory.
	SharedSlots int
	// Jobs is the most in a step, and Histograms the most in use at once.
	Jobs, Histograms int
	// ResultBytes is the room for one node's result.
	ResultBytes int

	// places finds a feature by its number in the matrix.
	places []uint32
}

// Table is the codes of some features, row after row.
type Table struct {
	Start, RowBytes int
	// Write fills dst with whole rows, from a given one on. Calls may run side by side.
	Write func(dst []byte, from int)
}

// NewLayout takes work with at least one feature.
func NewLayout(w offload.Work, card Card) (*Layout, error) {
	m := w.Matrix
	if len(m.Sparse) > mostSparse {
		return nil, fmt.Errorf("%w: %d of their features are sparse, and the GPU takes %d; set device to auto or cpu",
			offload.ErrUnsuited, len(m.Sparse), mostSparse)
	}
	l := &Layout{places: make([]uint32, len(m.Features)), ResultBytes: int(unsafe.Sizeof(result{}))}
	addDense(l, w, &m.Narrow)
	addDense(l, w, &m.Wide)
	addSparse[uint8](l, w)
	addSparse[uint16](l, w)
	if l.Slots > mostSlots {
		return nil, fmt.Errorf("%w: their features have %d bins in all, and the GPU takes %d; lower max_bin",
			offload.ErrUnsuited, l.Slots, mostSlots)
	}
	l.group(card.SharedBytes / SumBytes)

	fitting, searched := card.HistogramBytes/(SumBytes*l.Slots), mostSearched(w.Shape, m.Rows)
	if l.Jobs = max(1, min(fitting/16, searched/2, 256)); w.Shape.LeafWise {
		l.Jobs = 1
	}
	l.Histograms = min(fitting, searched) + 2*l.Jobs
	return l, nil
}

// mostSearched bounds the leaves that have been searched, at any moment in a tree's growth.
func mostSearched(s grow.Shape, rows int) int {
	if s.MaxLeaves > 0 {
		rows = min(rows, s.MaxLeaves)
	}
	if s.MaxDepth > 0 {
		rows = min(rows, 1<<min(s.MaxDepth-1, 30))
	}
	return rows
}

func addDense[C bins.Code](l *Layout, w offload.Work, d *bins.Dense[C]) {
	addTable(l, w, d.Features, func(dst []C, from int) { copy(dst, d.ByRow[from*len(d.Features):]) })
}

// addSparse spreads out the sparse features whose codes need a C.
func addSparse[C bins.Code](l *Layout, w offload.Work) {
	var columns []*bins.SparseColumn
	var numbers []int
	var absent []C
	for i := range w.Matrix.Sparse {
		if c := &w.Matrix.Sparse[i]; (w.Matrix.Features[c.Feature].Codes() > 1<<8) == (unsafe.Sizeof(C(0)) > 1) {
			columns, numbers, absent = append(columns, c), append(numbers, c.Feature), append(absent, C(c.Absent))
		}
	}
	addTable(l, w, numbers, func(dst []C, from int) {
		for row := range slices.Chunk(dst, len(absent)) {
			copy(row, absent)
		}
		end := from + len(dst)/len(absent)
		for place, c := range columns {
			for i, _ := slices.BinarySearch(c.Rows, int32(from)); i < len(c.Rows) && int(c.Rows[i]) < end; i++ {
				dst[(int(c.Rows[i])-from)*len(absent)+place] = C(c.Codes[i])
			}
		}
	})
}

func addTable[C bins.Code](l *Layout, w offload.Work, numbers []int, write func(dst []C, from int)) {
	if len(numbers) == 0 {
		return
	}
	size := int(unsafe.Sizeof(C(0)))
	t := Table{roundUp(l.CodeBytes, 256), size * len(numbers), func(dst []byte, from int) { write(Records[C](dst), from) }}
	l.Tables, l.CodeBytes = append(l.Tables, t), t.Start+t.RowBytes*w.Matrix.Rows
	for i, number := range numbers {
		count := w.Matrix.Features[number].Bins()
		l.addFeature(w, number, column{uint64(t.Start + i*size), uint32(t.RowBytes), uint16(size - 1), uint16(count)})
	}
}

func (l *Layout) addFeature(w offload.Work, number int, c column) {
	f := Feature{column: c, number: uint32(number), firstSlot: uint32(l.Slots), direction: int8(w.Rules.Directions[number])}
	if categories := w.Matrix.Features[number].Categories; categories != nil {
		f.kind = oneAgainstRest
		if few, inSets := w.Rules.TwoSets(categories); inSets {
			f.kind, f.few, f.firstKey = twoSets, uint16(few), uint32(l.Keys)
			l.Keys += len(categories)
			l.ResultBytes = max(l.ResultBytes, int(unsafe.Sizeof(result{}))+roundUp(4*len(categories), 16))
		}
	}
	l.places[number] = uint32(len(l.Features))
	l.Features, l.Slots = append(l.Features, f), l.Slots+int(c.bins)
}

// group cuts the features into runs that fit shared memory. A feature that does not is on its own.
func (l *Layout) group(room int) {
	for place, f := range l.Features {
		last := len(l.Groups) - 1
		if last < 0 || l.Groups[last].features == groupFeatures || int(l.Groups[last].slots)+int(f.column.bins) > room {
			l.Groups, last = append(l.Groups, Group{firstFeature: uint32(place), firstSlot: f.firstSlot}), last+1
		}
		g := &l.Groups[last]
		if g.features, g.slots = g.features+1, g.slots+uint32(f.column.bins); int(g.slots) <= room {
			l.SharedSlots = max(l.SharedSlots, int(g.slots))
		}
	}
}

// Blocks counts the blocks of a given size that n things need.
func Blocks(n, size int) int { return (n + size - 1) / size }

func roundUp(n, size int) int { return Blocks(n, size) * size }
