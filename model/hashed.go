package model

import (
	"errors"
	"math"
	"strings"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/private"
)

// hasher hashes the names of one feature. A decoder may spell a boolean or a whole number otherwise
// than Python did in training, so those take the spelling that the model knows.
type hasher struct {
	ensemble *boost.Ensemble
	feature  int
	// truths has the hashes of false and true, if the model knows them in any spelling.
	truths []float64
}

func newHasher(e *boost.Ensemble, feature int) *hasher {
	h := &hasher{ensemble: e, feature: feature}
	for _, names := range [][2]string{{"false", "true"}, {"False", "True"}, {"FALSE", "TRUE"}, {"0", "1"}} {
		if no, yes := hashText(names[0]), hashText(names[1]); private.Of(e).Knows(feature, no) || private.Of(e).Knows(feature, yes) {
			h.truths = []float64{no, yes}
			break
		}
	}
	return h
}

func (h *hasher) ofText(name string) float64 {
	hash := hashText(name)
	other := hash
	switch whole, isWhole := strings.CutSuffix(name, ".0"); {
	case isWhole && private.Of(h.ensemble).Knows(h.feature, hashText(whole)):
		other = hashText(whole)
	case h.truths == nil || len(name) > len("false"):
	case strings.EqualFold(name, "false"):
		other = h.truths[0]
	case strings.EqualFold(name, "true"):
		other = h.truths[1]
	}
	if other == hash || private.Of(h.ensemble).Knows(h.feature, hash) {
		return hash
	}
	return other
}

// reader returns the getter of hashes for a type. As in CatBoost, an integer is spelt in decimal, and a boolean as 0 or 1.
func (h *hasher) reader(t arrow.DataType) (func(arrow.Array, int) float64, error) {
	switch text, integer, number := cell.Text(t), cell.Int(t), cell.Float(t); {
	case t.ID() == arrow.NULL:
		return func(arrow.Array, int) float64 { return math.NaN() }, nil
	case text != nil:
		return func(a arrow.Array, i int) float64 { return h.ofText(text(a, i)) }, nil
	case t.ID() == arrow.BOOL && h.truths != nil:
		return func(a arrow.Array, i int) float64 { return h.truths[int(number(a, i))] }, nil
	case t.ID() == arrow.UINT64:
		return func(a arrow.Array, i int) float64 {
			var s cell.Spelling
			return boost.HashCategory(s.OfUint(a.(*array.Uint64).Value(i)))
		}, nil
	case integer != nil:
		return func(a arrow.Array, i int) float64 {
			var s cell.Spelling
			return boost.HashCategory(s.OfInt(integer(a, i)))
		}, nil
	case number != nil:
		return func(a arrow.Array, i int) float64 {
			var s cell.Spelling
			if x := number(a, i); !math.IsNaN(x) {
				return boost.HashCategory(s.OfFloat(x, 64))
			}
			return math.NaN()
		}, nil
	}
	return nil, errors.New("the model needs category names")
}

func hashText(name string) float64 {
	return boost.HashCategory(unsafe.Slice(unsafe.StringData(name), len(name)))
}

// firstHashed returns the first feature that takes the hash of a name, or -1.
func firstHashed(e *boost.Ensemble) int {
	for i := range e.NumFeatures() {
		if e.Feature(i).Hashed {
			return i
		}
	}
	return -1
}
