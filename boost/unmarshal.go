package boost

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/windrowml/windrow/internal/derived"
	"github.com/windrowml/windrow/internal/private"
)

// Unmarshal reads what [Ensemble.MarshalBinary] wrote. Its memory is linear in the size of data,
// whatever counts that claims.
func Unmarshal(data []byte) (*Ensemble, error) {
	if !bytes.HasPrefix(data, []byte(storedMagic)) {
		return nil, errors.New("the bytes are not a stored ensemble")
	}
	r := &decoder{data: data, at: len(storedMagic)}
	version := r.count(math.MaxInt32)
	if r.err == nil && (version < 1 || version > storedVersion) {
		return nil, fmt.Errorf("the ensemble is stored in format %d, but this release reads %d: upgrade Windrow", version, storedVersion)
	}
	spec := Spec{
		Info: Info{
			Library: r.text(), Version: r.text(), Objective: r.text(), Parameter: r.number(),
			Classifier: r.count(1) == 1, Rounds: r.count(math.MaxInt32), SavedRounds: r.count(math.MaxInt32),
		},
		Inputs: Precision(r.count(int(Float32))), Sums: Precision(r.count(int(Float32))),
		TruncateNegativeCodes: r.count(1) == 1,
		Link:                  Link{Kind: LinkKind(r.count(math.MaxUint8)), Scale: r.number()},
		Base:                  r.numbers(), Weights: r.numbers(),
		Features: readList(r, 2, func(int) Feature {
			return Feature{Name: r.text(), Categories: r.texts()}
		}),
		Trees: readList(r, smallestNode, func(int) TreeSpec {
			return TreeSpec{Output: r.count(MaxOutputs), Nodes: readList(r, smallestNode, r.node)}
		}),
	}
	if version > 1 {
		r.tail(&spec)
	}
	if r.at < len(data) {
		r.fail("there is more after its end")
	}
	if r.err != nil {
		return nil, r.err
	}
	return New(spec)
}

func (r *decoder) tail(spec *Spec) {
	for i := range spec.Features {
		spec.Features[i].Hashed = r.count(1) == 1
	}
	spec.Classes = Classes{Names: r.texts(), Text: r.count(1) == 1, Cut: r.number()}
	if r.count(1) == 1 {
		spec.Isolation = &Isolation{Offset: r.number()}
	}
	private.Set(spec, readList(r, 18, func(int) derived.Table {
		return derived.Table{
			Parts: readList(r, 10, func(int) derived.Part {
				return derived.Part{Feature: r.count(MaxFeatures), Kind: derived.PartKind(r.count(math.MaxUint8)), Operand: r.number()}
			}),
			Keys:   readList(r, 8, func(int) uint64 { return r.word() }),
			Values: r.floats(), Absent: r.floats(),
		}
	}))
}

// smallestNode is the bytes in a split on no categories.
const smallestNode = 12

// decoder keeps its first error, after which it returns zeros.
type decoder struct {
	data []byte
	at   int
	err  error
}

func (r *decoder) fail(cause string) {
	if r.err == nil {
		r.err = fmt.Errorf("the stored ensemble is damaged at byte %d: %s", r.at, cause)
	}
	r.at = len(r.data)
}

func (r *decoder) count(most int) int {
	n, size := binary.Uvarint(r.data[r.at:])
	switch {
	case size == 0:
		r.fail("it is cut short")
	case size < 0 || n > uint64(most):
		r.fail("a count is out of range")
	default:
		r.at += size
		return int(n)
	}
	return 0
}

func (r *decoder) take(n int) []byte {
	if n > len(r.data)-r.at {
		r.fail("it is cut short")
		return nil
	}
	r.at += n
	return r.data[r.at-n : r.at]
}

func (r *decoder) text() string { return string(r.take(r.count(math.MaxInt32))) }

func (r *decoder) texts() []string { return readList(r, 1, func(int) string { return r.text() }) }

func (r *decoder) word() uint64 {
	if b := r.take(8); b != nil {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

func (r *decoder) number() float64 { return math.Float64frombits(r.word()) }

func (r *decoder) floats() []float32 {
	return readList(r, 4, func(int) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(r.take(4))) })
}

func (r *decoder) numbers() []float64 { return readList(r, 8, func(int) float64 { return r.number() }) }

// readList reads items that take at least itemBytes each.
func readList[T any](r *decoder, itemBytes int, item func(i int) T) []T {
	n := r.count(math.MaxInt32)
	if n > (len(r.data)-r.at)/itemBytes {
		r.fail("it is cut short")
	}
	if n == 0 || r.err != nil {
		return nil
	}
	list := make([]T, n)
	for i := range list {
		list[i] = item(i)
	}
	return list
}

func (r *decoder) node(i int) NodeSpec {
	flags := r.count(storedFlagsEnd - 1)
	n := NodeSpec{Cover: r.number()}
	if flags&storedLeaf != 0 {
		if n.LeafID, n.Values = r.count(math.MaxInt32), r.numbers(); len(n.Values) == 0 {
			r.fail("a leaf has no values")
		}
		if flags&storedLinear != 0 {
			n.Linear = &LinearLeaf{Constant: r.number(), Terms: readList(r, 9, func(int) Term {
				return Term{Feature: r.count(MaxFeatures), Weight: r.number()}
			})}
		}
		return n
	}
	n.Feature, n.Left, n.Right = r.count(MaxFeatures), i+1, r.count(MaxNodes)
	n.Categorical, n.MissingLeft, n.ZeroMissing = flags&storedCategorical != 0, flags&storedMissingLeft != 0, flags&storedZeroMissing != 0
	if n.Categorical {
		n.Categories = readList(r, 1, func(int) int32 { return int32(r.count(MaxCode)) })
	} else {
		n.Threshold = r.number()
	}
	return n
}
