package featurizer

import (
	"fmt"
	"strconv"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/transform/internal/step"
	"github.com/windrowml/windrow/transform/internal/vocab"
)

var hashKind = &step.Kind{
	Name: "hash", Doc: "A sparse 1 or -1 in the feature that the category's hash chooses. It needs no list of categories.",
	Reads: step.Names, Last: true,
	Settings: []step.Setting{
		{Name: "buckets", Type: step.Int, Min: 1, Max: step.MaxWidth, Default: "1024", Doc: "The number of features."},
		{Name: "signed", Type: step.Bool, Default: "true", Doc: "Lets the hash choose the sign too, so that collisions tend to cancel."},
	},
	Fit: func(in *step.Column, s step.Settings, _ *step.Training) (step.Step, error) {
		return &hash{Buckets: s.Int("buckets"), Signed: s.Bool("signed"), ByValue: holdsNumbers(in)}, nil
	},
	New: func() step.Step { return &hash{} },
}

type hash struct {
	Buckets int  `json:"buckets"`
	Signed  bool `json:"signed"`
	// ByValue hashes a number's plain spelling, so that 60 and "60.0" agree.
	ByValue bool `json:"by_value,omitempty"`
}

func holdsNumbers(in *step.Column) bool {
	for row := range in.Rows() {
		if _, ok := plainName(in.Text(row)); !ok {
			return false
		}
	}
	return true
}

func (h *hash) Prepare() (step.Shape, error) {
	if h.Buckets < 1 {
		return step.Shape{}, fmt.Errorf("%d buckets", h.Buckets)
	}
	return step.Shape{Width: h.Buckets, Sparse: true, Name: func(input string, i int) string { return input + "#" + strconv.Itoa(i) }}, nil
}

func (h *hash) NewApply() step.Apply {
	spelling := new(cell.Spelling)
	return func(in *step.Column, out *step.Output) {
		for row := range in.Rows() {
			if term := h.term(in, row, spelling); len(term) > 0 {
				bucket, sign := vocab.Bucket(term, h.Buckets)
				if !h.Signed {
					sign = 1
				}
				out.Add(bucket, float32(sign))
			}
			out.EndRow()
		}
	}
}

func (h *hash) term(in *step.Column, row int, spelling *cell.Spelling) []byte {
	if !h.ByValue {
		return step.Bytes(in.Trimmed(row))
	}
	text := in.Numeral(row)
	if plain := spelling.OfText(text); plain != nil {
		return plain
	}
	return step.Bytes(text)
}
