package window

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParseFeature(f *testing.F) {
	for _, seed := range []string{"count over 1m, 1h", "sum(price (net)) over 1d12h", "since() OVER 0s", "over", "mean(over) over 1e9d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		features, err := parseFeature("name", text)
		require.Equal(t, err != nil, len(features) == 0)
		for _, feature := range features {
			require.True(t, feature.span >= minSpan && feature.span <= maxSpan)
			require.Equal(t, feature.reads == nothing, feature.column == "")
		}
	})
}
