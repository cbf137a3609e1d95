package span_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/span"
)

func TestDaysMayLead(t *testing.T) {
	for text, hours := range map[string]time.Duration{"30d": 720, "1d 12h": 36, "0.5d": 12, "120m": 2, "0": 0} {
		got, err := span.Parse(text)
		require.NoError(t, err, text)
		require.Equal(t, hours*time.Hour, got, text)
	}
	for _, text := range []string{"", "d", "30", "-1d", "1d-1h", "1h2d", "1d1d", "30days", "200000d"} {
		_, err := span.Parse(text)
		require.Error(t, err, text)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("1d12h")
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := span.Parse(text); err == nil {
			again, err := span.Parse(span.Format(d))
			require.NoError(t, err)
			require.Equal(t, d, again)
		}
	})
}
