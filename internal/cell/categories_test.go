package cell

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"
)

// The names differ in one byte or in length alone, as those that a shortcut might confuse do.
func TestAColumnOfNamesGetsTheCodesOfEachAlone(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		var texts []string
		for range 1 + random.IntN(1+int(seed*seed)) {
			text := slices.Repeat([]byte{"a\x001"[seed%3]}, random.IntN(34))
			if len(text) > 0 && random.IntN(4) > 0 {
				text[random.IntN(len(text))] = byte(random.IntN(256))
			}
			texts = append(texts, string(text))
		}
		categories := NewCategories(slices.Compact(slices.Sorted(slices.Values(texts[:len(texts)*2/3]))))
		builder := array.NewStringBuilder(memory.DefaultAllocator)
		builder.AppendValues(append([]string{"skipped"}, texts...), nil)
		codes := make([]int32, len(texts))
		categories.OfNames(codes, array.NewSlice(builder.NewArray(), 1, int64(1+len(texts))).(*array.String))
		for i, text := range texts {
			if want := categories.OfName(text); codes[i] != want {
				require.Equal(t, want, codes[i], "seed %d: %q", seed, text)
			}
		}
	}
}
