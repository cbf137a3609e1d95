package vocab

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/windrowml/windrow/internal/testenv"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }

func TestTableActsAsAMap(t *testing.T) {
	// These share prefixes and suffixes, end in NUL, and lie on both sides of the lengths at which the look-up changes.
	terms := rapid.Custom(func(t *rapid.T) string {
		end := rapid.StringOfN(rapid.SampledFrom([]rune("a\x00")), 0, 3, -1).Draw(t, "end")
		return strings.Repeat("a", rapid.IntRange(0, 17).Draw(t, "start")) + end + strings.Repeat("a", rapid.IntRange(0, 9).Draw(t, "rest"))
	})
	rapid.Check(t, func(t *rapid.T) {
		table, added := NewTable(), []string{}
		for _, term := range rapid.SliceOfN(terms, 1, 100).Draw(t, "terms") {
			spare := []byte(term + "trailing")[:len(term)]
			require.EqualValues(t, slices.Index(added, term), table.Find(spare))
			if !slices.Contains(added, term) {
				added = append(added, term)
			}
			require.EqualValues(t, slices.Index(added, term), table.Add(slices.Clip(spare)))
		}
		require.Equal(t, added, table.Terms())
	})
}

func TestTallyActsAsASortedMap(t *testing.T) {
	const width = 1<<19 + 1
	tally := NewTally(width)
	rapid.Check(t, func(t *rapid.T) {
		want := map[int32]int32{}
		for i, column := range rapid.SliceOf(rapid.Int32Range(0, width-1)).Draw(t, "columns") {
			count := int32(1 - i%2*2)
			want[column] += count
			tally.Add(column, count)
		}
		columns, counts := tally.Drain()
		require.True(t, slices.Equal(slices.Sorted(maps.Keys(want)), columns))
		for i, column := range columns {
			require.Equal(t, want[column], counts[i])
		}
	})
}

func TestMurmur3(t *testing.T) {
	for text, want := range map[string]uint32{"": 0, "foo": 0xf6a5c420, "test": 0xba6bd213, "Hello, world!": 0xc0363e43} {
		assert.Equal(t, want, murmur3([]byte(text)), text)
	}
}
