package featurizer

import (
	"fmt"
	"slices"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/transform/internal/step"
)

// encoding has the number for a missing value, for an unseen category, and then for each category.
type encoding []float64

func newEncoding(categories int) encoding { return make(encoding, slot(int32(categories))) }

// slot returns a code's place in an encoding.
func slot(code int32) int32 { return code - cell.Missing }

// encoder replaces a category with a number for each feature.
type encoder struct {
	vocabulary
	Encodings []encoding `json:"encodings"`
}

func (e *encoder) shape(name func(string, int) string) (step.Shape, error) {
	slots := int(slot(int32(len(e.Names) + len(e.Rare))))
	if slices.ContainsFunc(e.Encodings, func(values encoding) bool { return len(values) != slots || checkRange(values...) != nil }) {
		return step.Shape{}, fmt.Errorf("an encoding does not have %d numbers that fit a feature", slots)
	}
	return step.Shape{Width: len(e.Encodings), Name: name}, e.prepare()
}

func (e *encoder) NewApply() step.Apply {
	coder := step.Coder{Categories: e.categories}
	return func(in *step.Column, out *step.Output) {
		codes := coder.Codes(in)
		for i, values := range e.Encodings {
			values.encode(out.Dense[i], codes)
		}
	}
}

func (e encoding) encode(dst []float64, codes []int32) {
	dst = dst[:len(codes)]
	for row, code := range codes {
		dst[row] = e[slot(code)]
	}
}
