package drift_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/model/drift"
)

var (
	float64s = arrow.PrimitiveTypes.Float64
	texts    = arrow.BinaryTypes.String
)

// repeated makes an array of JSON values, each followed by the number of its rows.
func repeated(t testing.TB, of arrow.DataType, pairs ...any) arrow.Array {
	var values []string
	for pair := range slices.Chunk(pairs, 2) {
		values = append(values, slices.Repeat([]string{fmt.Sprint(pair[0])}, pair[1].(int))...)
	}
	a, _, err := array.FromJSON(memory.DefaultAllocator, of, strings.NewReader("["+strings.Join(values, ",")+"]"))
	require.NoError(t, err)
	return a
}

func drawn(count int, next func(row int) float64) arrow.Array {
	b := array.NewFloat64Builder(memory.DefaultAllocator)
	for row := range count {
		b.Append(next(row))
	}
	return b.NewArray()
}

func tableOf(values arrow.Array) arrow.Record {
	return array.NewRecord(arrow.NewSchema([]arrow.Field{{Name: "x", Type: values.DataType()}}, nil), []arrow.Array{values}, -1)
}

func profileOf(t testing.TB, kind drift.Kind, values arrow.Array, weights ...float64) *drift.Profile {
	p, err := drift.NewProfile(tableOf(values), []drift.Input{{Name: "x", Kind: kind}}, weights)
	require.NoError(t, err)
	return p
}

func allRows(values arrow.Array) (rows []int32) {
	for row := range int32(values.Len()) {
		rows = append(rows, row)
	}
	return rows
}

func compare(p *drift.Profile, values arrow.Array) drift.Shift {
	c := p.Columns()[0]
	counts := make([]int64, c.Bins())
	c.Count(counts, values, allRows(values))
	return c.Compare(counts)
}

func TestPSIIsTheTextbooks(t *testing.T) {
	p := profileOf(t, drift.Categories, repeated(t, texts, `"a"`, 500, `"b"`, 300, "null", 200))
	shift := compare(p, repeated(t, texts, `"a"`, 40, `"b"`, 100, `""`, 60))
	assert.InDelta(t, -0.3*math.Log(0.2/0.5)+0.2*math.Log(0.5/0.3)+0.1*math.Log(0.3/0.2), shift.PSI, 1e-6)
	assert.Equal(t, `"a"`, shift.Bin)
	assert.InDelta(t, 0.5, shift.Expected, 1e-6)
	assert.InDelta(t, 0.2, shift.Actual, 1e-6)
	assert.True(t, math.IsNaN(compare(p, repeated(t, texts)).PSI))
}

func TestAShiftedNormalHasThePSIOfItsDeciles(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	p := profileOf(t, drift.Numbers, drawn(50_000, func(int) float64 { return r.NormFloat64() }))
	want, below := 0.0, 0.0
	for decile := 1.0; decile <= 10; decile++ {
		upTo := (1 + math.Erf((math.Sqrt2*math.Erfinv(decile/5-1)-0.5)/math.Sqrt2)) / 2
		want, below = want+(upTo-below-0.1)*math.Log((upTo-below)/0.1), upTo
	}
	assert.InEpsilon(t, want, compare(p, drawn(50_000, func(int) float64 { return r.NormFloat64() + 0.5 })).PSI, 0.05)
}

func TestSamplesOfOnePopulationStayWithinTheNoise(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	next := func(int) float64 { return math.Round(10 * r.ExpFloat64()) }
	for _, sizes := range [][2]int{{3, 3}, {10, 500}, {50, 500}, {500, 1}, {500, 10}, {500, 50}, {500, 500}} {
		exceeded := 0
		for range 100 {
			shift := compare(profileOf(t, drift.Numbers, drawn(sizes[0], next)), drawn(sizes[1], next))
			if !(shift.PSI <= shift.Noise) {
				exceeded++
			}
		}
		assert.Zero(t, exceeded, "%d rows in training, and %d since", sizes[0], sizes[1])
	}
}

func TestFaultsShowAndAreNamed(t *testing.T) {
	ramp := drawn(1000, func(row int) float64 { return float64(row) })
	mostlyZeros := func(scale float64) arrow.Array {
		return drawn(1000, func(row int) float64 { return scale * max(float64(row-900), 0) })
	}
	dates := repeated(t, texts, `"2024-03-01"`, 500, `"2024-09-01T10:00:00Z"`, 499, `"1970-01-01"`, 1)
	for bin, c := range map[string]struct {
		kind          drift.Kind
		before, after arrow.Array
	}{
		"missing":            {drift.Numbers, ramp, repeated(t, float64s, "null", 100)},
		"unreadable":         {drift.Numbers, ramp, repeated(t, texts, `"12 kg"`, 100)},
		"over 899":           {drift.Numbers, ramp, repeated(t, float64s, 1e6, 100)},
		"over 99, up to 199": {drift.Numbers, ramp, repeated(t, float64s, 150, 100)},
		"under 7":            {drift.Numbers, repeated(t, float64s, 7, 100), repeated(t, float64s, 6, 50, 7, 50)},
		"exactly 1":          {drift.Numbers, repeated(t, float64s, 0, 90, 1, 10), repeated(t, float64s, 0, 30, 1, 70)},
		"over 75":            {drift.Numbers, mostlyZeros(1), mostlyZeros(100)},
		"present":            {drift.Numbers, repeated(t, arrow.Null, "null", 100), repeated(t, float64s, "null", 50, 1, 50)},
		"rare or new":        {drift.Categories, repeated(t, texts, `"web"`, 100), repeated(t, texts, `"web"`, 50, `"WEB"`, 50)},
		"up to 2023-03-01":   {drift.Dates, dates, repeated(t, texts, `"2024-03-01"`, 50, `"1970-01-01"`, 50)},
		"over 5 characters":  {drift.Text, repeated(t, texts, `"héllo"`, 100), repeated(t, texts, `"hello"`, 50, `"hello there"`, 50)},
	} {
		shift := compare(profileOf(t, c.kind, c.before), c.after)
		assert.Greater(t, shift.PSI, max(0.2, shift.Noise), bin)
		assert.False(t, math.IsInf(shift.PSI, 0), bin)
		assert.Equal(t, bin, shift.Bin)
	}
}

func TestAValueHasOneBinWhateverCarriesIt(t *testing.T) {
	dictionary := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: texts}
	same := func(kind drift.Kind, arrays ...arrow.Array) {
		for _, before := range arrays {
			for _, after := range arrays {
				assert.InDelta(t, 0, compare(profileOf(t, kind, before), after).PSI, 1e-9, "%v, then %v", before.DataType(), after.DataType())
			}
		}
	}
	for _, kind := range []drift.Kind{drift.Numbers, drift.Categories} {
		same(kind, repeated(t, float64s, 0.1, 30, 60, 60, "null", 10), repeated(t, float64s, 0.1, 30, 60, 60, `"NaN"`, 10),
			repeated(t, arrow.PrimitiveTypes.Float32, 0.1, 30, 60, 60, "null", 10),
			repeated(t, texts, `"0.10"`, 30, `"60.0"`, 60, `""`, 10), repeated(t, dictionary, `"0.1"`, 30, `"60"`, 60, "null", 10))
		same(kind, repeated(t, arrow.FixedWidthTypes.Boolean, true, 30, false, 70), repeated(t, arrow.PrimitiveTypes.Uint64, 1, 30, 0, 70),
			repeated(t, texts, `"True"`, 30, `"false"`, 70))
	}
	// Time may also move on.
	same(drift.Dates, repeated(t, arrow.FixedWidthTypes.Date32, `"2024-03-01"`, 100), repeated(t, texts, `"03/25/2024"`, 100),
		repeated(t, arrow.FixedWidthTypes.Timestamp_us, `"2024-12-01T10:00:00"`, 100), repeated(t, float64s, 20240601, 100),
		repeated(t, float64s, 1.72e9, 100), repeated(t, float64s, 1.72e12, 100))
}

func TestAWeightCountsAsSoManyRows(t *testing.T) {
	for _, rows := range []int{1000, 20_000} { // the second is more than is sampled for the bins
		var weights, all []float64
		for row := range rows {
			weights = append(weights, float64(9*(row%2)*min(rows/2/(row+1), 1)+row%3))
			all = append(all, slices.Repeat([]float64{float64(row)}, int(weights[row]))...)
		}
		thinned := drawn(rows, func(row int) float64 { return float64(row) })
		whole := drawn(len(all), func(row int) float64 { return all[row] })
		p := profileOf(t, drift.Numbers, thinned, weights...)
		shift := compare(p, whole)
		assert.InDelta(t, 0, shift.PSI, 1e-9)
		assert.InDelta(t, 0.1, shift.Expected, 0.01)
		assert.Greater(t, compare(profileOf(t, drift.Numbers, thinned), whole).PSI, 0.25)
		assert.Less(t, p.Rows(), float64(rows)/2)
	}
}

func TestAProfileStaysSmallAndKeepsNoRareName(t *testing.T) {
	b := array.NewStringBuilder(memory.DefaultAllocator)
	for row := range 20_000 {
		b.Append([]string{fmt.Sprint("secret", row), fmt.Sprint("shop", row%50), "\xff" + strings.Repeat("é", 500)}[row%3])
	}
	values := b.NewArray()
	stored, err := profileOf(t, drift.Categories, values).MarshalBinary()
	require.NoError(t, err)
	assert.Less(t, len(stored), 1000)
	assert.NotContains(t, string(stored), "secret")
	p, err := drift.UnmarshalProfile(stored)
	require.NoError(t, err)
	assert.InDelta(t, 0, compare(p, values).PSI, 1e-9)
}

func TestABaselineGivesTheProfileOfItsRows(t *testing.T) {
	values := repeated(t, texts, `"1"`, 40, `"2.5"`, 30, `"x"`, 20, "null", 10)
	for _, kind := range []drift.Kind{drift.Numbers, drift.Categories, drift.Text} {
		b := drift.NewBaseline([]drift.Input{{Name: "x", Kind: kind}})
		require.Nil(t, b.Profile())
		for rows := range slices.Chunk(allRows(values), 7) {
			b.Add([]arrow.Array{values}, rows)
			stored, err := b.MarshalBinary()
			require.NoError(t, err)
			require.True(t, json.Valid(stored))
			b = &drift.Baseline{}
			require.NoError(t, b.UnmarshalBinary(stored))
		}
		assert.Equal(t, profileOf(t, kind, values), b.Profile())
	}
}

func TestBadTablesAreRefused(t *testing.T) {
	table, input := tableOf(repeated(t, float64s, 1, 2)), []drift.Input{{Name: "x", Kind: drift.Numbers}}
	for want, weights := range map[string][]float64{"1 weights for 2 rows": {1}, "row 2: the weight is -1": {1, -1}, "add up to 0": {0, 0}} {
		_, err := drift.NewProfile(table, input, weights)
		assert.ErrorContains(t, err, want)
	}
	_, err := drift.NewProfile(table.NewSlice(0, 0), input, nil)
	assert.ErrorContains(t, err, "no rows")
	_, err = drift.NewProfile(table, []drift.Input{{Name: "x", Column: 1}}, nil)
	assert.ErrorContains(t, err, "no column with index 1")
	_, err = drift.NewProfile(table, []drift.Input{{Name: "x"}}, nil)
	assert.ErrorContains(t, err, "unknown kind")
}
