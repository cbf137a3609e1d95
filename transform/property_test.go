package transform

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
)

// everyStep uses each featurizer, on the columns of randomTable.
const everyStep = `
time_zone: Europe/Paris
columns:
  amount: [[impute: {indicator: true}, log, scale], [clip, scale: robust], [bins: 4, one_hot], [impute: mean, bins: 3, target]]
  code: [[number], [ordinal], [hash: 8], [impute, one_hot: 4], [frequency, log]]
  flag: [[number], [one_hot], [hash: 4]]
  colour: [[ordinal: {min_count: 3}], [one_hot], [target, scale], [hash: 8], [impute: {value: grey, indicator: true}, frequency]]
  at: [[date: {parts: [year, week, day, time_of_day, days], cyclic: [weekday]}, impute], [date: [hour], one_hot]]
  day: [[date], [ordinal]]
  note: text
`

// carrier is a type, and a way to write a value in JSON for it.
type carrier struct {
	arrow.DataType
	spell func(value any) string
}

func bare(value any) string     { return fmt.Sprint(value) }
func inQuotes(value any) string { return strconv.Quote(fmt.Sprint(value)) }

func asTime(layout string, zone *time.Location) func(any) string {
	return func(value any) string { return inQuotes(value.(time.Time).In(zone).Format(layout)) }
}

func asText(spell func(any) string) []carrier {
	return []carrier{{stringType, spell}, {arrow.BinaryTypes.LargeString, spell}, {arrow.BinaryTypes.StringView, spell}, {dictionaryOf(stringType), spell}}
}

var randomColumns = []struct {
	name     string
	draw     func(*rand.Rand) any
	carriers []carrier
}{
	{"amount", func(r *rand.Rand) any { return math.Round(r.NormFloat64()*1e4) / 100 },
		append(asText(inQuotes), carrier{floatType, bare}, carrier{dictionaryOf(floatType), bare}, carrier{&arrow.Decimal128Type{Precision: 12, Scale: 2}, inQuotes})},
	{"code", func(r *rand.Rand) any { return r.IntN(1 + r.IntN(30)) },
		append(asText(inQuotes), carrier{intType, bare}, carrier{arrow.PrimitiveTypes.Uint8, bare}, carrier{arrow.PrimitiveTypes.Uint64, bare},
			carrier{arrow.PrimitiveTypes.Float32, bare}, carrier{floatType, bare}, carrier{dictionaryOf(intType), bare},
			carrier{stringType, func(value any) string { return fmt.Sprintf(`"%d.0"`, value) }})},
	{"flag", func(r *rand.Rand) any { return r.IntN(2) == 0 },
		append(asText(inQuotes), carrier{boolType, bare}, carrier{stringType, func(value any) string { return strings.ToUpper(inQuotes(value)) }},
			carrier{intType, func(value any) string { return map[any]string{false: "0", true: "1"}[value] }})},
	{"colour", func(r *rand.Rand) any { return "c" + strconv.Itoa(r.IntN(1+r.IntN(20))) }, asText(inQuotes)},
	{"at", func(r *rand.Rand) any { return time.Unix(r.Int64N(4e9)-1e9, 0) },
		append(asText(asTime(time.RFC3339, time.FixedZone("", -5*3600))), carrier{stringType, asTime(time.RFC1123Z, time.UTC)},
			carrier{arrow.FixedWidthTypes.Timestamp_s, asTime(time.RFC3339, time.UTC)}, carrier{arrow.FixedWidthTypes.Timestamp_ns, asTime(time.RFC3339, time.UTC)})},
	{"day", func(r *rand.Rand) any { return time.Date(2024, 2, 25+r.IntN(9), 0, 0, 0, 0, time.UTC) },
		append(asText(asTime(time.DateOnly, time.UTC)),
			carrier{arrow.FixedWidthTypes.Date32, asTime(time.DateOnly, time.UTC)}, carrier{arrow.FixedWidthTypes.Date64, asTime(time.DateOnly, time.UTC)})},
	{"note", func(r *rand.Rand) any { return fmt.Sprintf("w%d w%d", r.IntN(9), r.IntN(40)) }, asText(inQuotes)},
}

// randomTable takes its values from one seed, and their types from another.
func randomTable(t testing.TB, rows int, valueSeed, typeSeed uint64) (arrow.Record, FitOptions) {
	values, types := rand.New(rand.NewPCG(valueSeed, 1)), rand.New(rand.NewPCG(typeSeed, 2))
	var columns []any
	for _, column := range randomColumns {
		c, cells := column.carriers[types.IntN(len(column.carriers))], make([]string, rows)
		for row := range cells {
			if cells[row] = c.spell(column.draw(values)); values.IntN(8) == 0 {
				cells[row] = "null"
			}
		}
		columns = append(columns, column.name, valuesOf(t, c.DataType, strings.Join(cells, ",")))
	}
	options := FitOptions{Classes: []int{0, 2, 3}[valueSeed%3], Seed: valueSeed}
	for range rows {
		options.Labels = append(options.Labels, float64(values.IntN(max(2, options.Classes))))
	}
	return tableOf(columns...), options
}

// bitsOf appends every feature of every row, with all NaNs alike.
func bitsOf(dst []uint32, m *Matrix) []uint32 {
	for row := range m.Rows {
		for _, x := range m.AppendRow(nil, row) {
			if math.IsNaN(float64(x)) {
				x = float32(math.NaN())
			}
			dst = append(dst, math.Float32bits(x+0))
		}
	}
	return dst
}

func forEachSeed(t *testing.T, test func(t *testing.T, seed uint64, fitted *Transform, table arrow.Record)) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			training, options := randomTable(t, 40, seed, seed)
			fitted, _ := mustFit(t, everyStep, training, options)
			table, _ := randomTable(t, 60, seed+1000, seed+1000)
			test(t, seed, fitted, table)
		})
	}
}

func TestFeaturesAndCountsDoNotDependOnBatchesOrWorkers(t *testing.T) {
	forEachSeed(t, func(t *testing.T, seed uint64, fitted *Transform, table arrow.Record) {
		whole, wantCounts := mustApply(t, fitted, table)
		want := bitsOf(nil, whole)
		binding, err := fitted.Bind(table.Schema(), nil)
		require.NoError(t, err)
		var workers sync.WaitGroup
		for _, most := range []int64{2, 9, 40} {
			random, applier := rand.New(rand.NewPCG(seed, uint64(most))), binding.NewApplier()
			workers.Go(func() {
				got, total := []uint32(nil), make([]Counts, len(wantCounts))
				for last := int64(0); last < table.NumRows(); {
					first := last
					last = min(first+random.Int64N(most), table.NumRows()) // some batches are empty
					matrix, err := applier.Apply(table.NewSlice(first, last))
					if !assert.NoError(t, err) {
						return
					}
					got = bitsOf(got, matrix)
					for i, c := range applier.Counts() {
						total[i] = Counts{Null: total[i].Null + c.Null, Unseen: total[i].Unseen + c.Unseen}
					}
				}
				assert.True(t, slices.Equal(want, got), "batches below %d rows", most)
				assert.Equal(t, wantCounts, total)
			})
		}
		workers.Wait()
	})
}

func TestFeaturesDoNotDependOnTheTypeThatCarriedAValue(t *testing.T) {
	forEachSeed(t, func(t *testing.T, seed uint64, fitted *Transform, table arrow.Record) {
		want, wantCounts := mustApply(t, fitted, table)
		training, options := randomTable(t, 40, seed, seed+2000)
		refitted, _ := mustFit(t, everyStep, training, options)
		retyped, _ := randomTable(t, 60, seed+1000, seed+3000)
		got, counts := mustApply(t, refitted, retyped)
		assert.True(t, slices.Equal(bitsOf(nil, want), bitsOf(nil, got)), "%v\n%v", training.Schema(), retyped.Schema())
		assert.Equal(t, wantCounts, counts)
	})
}

func TestAStoredTransformGivesTheSameFeaturesAndBytes(t *testing.T) {
	forEachSeed(t, func(t *testing.T, seed uint64, fitted *Transform, table arrow.Record) {
		loaded := reloaded(t, fitted)
		want, _ := mustApply(t, fitted, table)
		got, _ := mustApply(t, loaded, table)
		assert.True(t, slices.Equal(bitsOf(nil, want), bitsOf(nil, got)))
		assert.Equal(t, featureNames(fitted), featureNames(loaded))
		assert.Equal(t, fitted.Groups(), loaded.Groups())

		training, options := randomTable(t, 40, seed, seed)
		refitted, _ := mustFit(t, everyStep, training, options)
		first, err := loaded.MarshalBinary()
		require.NoError(t, err)
		second, err := refitted.MarshalBinary()
		require.NoError(t, err)
		assert.Equal(t, string(first), string(second))
	})
}

func TestTrainingFeaturesAreAppliedOnesButForTargetEncoding(t *testing.T) {
	table, options := randomTable(t, 80, 1, 1)
	fitted, training := mustFit(t, strings.ReplaceAll(everyStep, "target", "frequency"), table, options)
	applied, _ := mustApply(t, fitted, table)
	assert.Equal(t, bitsOf(nil, applied), bitsOf(nil, training))
}

func TestApplyAllocatesNothingOnceWarm(t *testing.T) {
	forEachSeed(t, func(t *testing.T, _ uint64, fitted *Transform, table arrow.Record) {
		binding, err := fitted.Bind(table.Schema(), nil)
		require.NoError(t, err)
		applier := binding.NewApplier()
		assert.Zero(t, testenv.Allocations(func() { _, err = applier.Apply(table) }), table.Schema())
		assert.NoError(t, err)
	})
}
