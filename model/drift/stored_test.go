package drift_test

import (
	_ "embed"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/model/drift"
)

// Every later release must read these.
var (
	//go:embed testdata/adwin1.json
	adwinFormat1 string
	//go:embed testdata/profile1.json
	profileFormat1 string
	//go:embed testdata/baseline1.json
	baselineFormat1 string
)

func TestFormat1IsReadWhole(t *testing.T) {
	var a drift.ADWIN
	require.NoError(t, a.UnmarshalBinary([]byte(adwinFormat1)))
	assert.Equal(t, 3, a.Width())
	assert.InDelta(t, 3, a.Mean(), 1e-12)

	p, err := drift.UnmarshalProfile([]byte(profileFormat1))
	require.NoError(t, err)
	assert.Zero(t, compare(p, repeated(t, float64s, "null", 25, 1.5, 25, 1.6, 50)).PSI)

	var b drift.Baseline
	require.NoError(t, b.UnmarshalBinary([]byte(baselineFormat1)))
	assert.Zero(t, compare(b.Profile(), repeated(t, float64s, "null", 5, 1, 5)).PSI)

	for want, marshal := range map[string]func() ([]byte, error){
		adwinFormat1: a.MarshalBinary, profileFormat1: p.MarshalBinary, baselineFormat1: b.MarshalBinary,
	} {
		got, err := marshal()
		require.NoError(t, err)
		assert.JSONEq(t, want, string(got))
	}
}

func TestNewerAndDamagedFormsAreRefused(t *testing.T) {
	for stored, c := range map[string]struct {
		read       func([]byte) error
		part, with string
	}{
		adwinFormat1:    {new(drift.ADWIN).UnmarshalBinary, `"count":2`, `"count":3`},
		baselineFormat1: {new(drift.Baseline).UnmarshalBinary, `"rows":2`, `"rows":3`},
		profileFormat1:  {func(data []byte) error { _, err := drift.UnmarshalProfile(data); return err }, `[1.5]`, `[1.5,2]`},
	} {
		require.ErrorIs(t, c.read([]byte(`{"format":2,"rows":"many"}`)), drift.ErrNewer)
		for _, damaged := range []string{"", "{}", stored[:50], strings.Replace(stored, c.part, c.with, 1)} {
			assert.ErrorContains(t, c.read([]byte(damaged)), "malformed")
		}
	}
}

func FuzzStoredForms(f *testing.F) {
	for _, stored := range []string{adwinFormat1, profileFormat1, baselineFormat1} {
		f.Add([]byte(stored))
	}
	values := repeated(f, texts, `"a"`, 2, `"7"`, 2, `"2024-01-01"`, 2, "null", 1)
	f.Fuzz(func(t *testing.T, data []byte) {
		if a := new(drift.ADWIN); a.UnmarshalBinary(data) == nil {
			feed(a, 100, errorsOf(1, 1))
			require.False(t, math.IsNaN(a.Mean()))
		}
		p, _ := drift.UnmarshalProfile(data)
		if b := new(drift.Baseline); b.UnmarshalBinary(data) == nil {
			columns := make([]arrow.Array, b.Inputs())
			for i := range columns {
				columns[i] = values
			}
			b.Add(columns, allRows(values))
			p = b.Profile()
		}
		if p != nil && len(p.Columns()) > 0 {
			require.GreaterOrEqual(t, compare(p, values).PSI, 0.0)
		}
	})
}
