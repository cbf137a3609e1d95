package history

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type mapStore struct {
	entries map[string][]byte
	reads   int
}

func newMapStore() *mapStore { return &mapStore{entries: map[string][]byte{}} }

func (s *mapStore) Get(key []byte) []byte {
	s.reads++
	return s.entries[string(key)]
}

func (s *mapStore) Put(key, value []byte) {
	s.Delete(key)
	s.entries[string(key)] = slices.Clone(value)
}

// Delete spoils the old value, which nothing may still use.
func (s *mapStore) Delete(key []byte) {
	clear(s.entries[string(key)])
	delete(s.entries, string(key))
}

func open(t *testing.T, spec Spec, store Store) *History {
	h, err := Open(spec, store)
	require.NoError(t, err)
	h.Enter("only")
	return h
}

func sweep(h *History, s *mapStore) (expired int) {
	for _, name := range slices.Collect(maps.Keys(s.entries)) {
		if h.Expire([]byte(name)) {
			expired++
		}
	}
	return expired
}

func everyFeature(spans ...int64) (features []Feature) {
	for _, span := range spans {
		for f := range Previous + 1 {
			feature := Feature{Function: f, Column: int(span % 2), Span: span}
			if f == Decayed {
				feature.Span = max(span/HalfLives, 1)
			}
			features = append(features, feature)
		}
	}
	return features
}

// reference remembers every row, and works each value out from its definition.
type reference struct {
	Spec
	rows map[string][]Row
}

func (r reference) add(row Row) (values []float64, previous []byte, late bool) {
	earlier, later := r.rows[string(row.Key)], 0
	var last *Row
	for i, other := range earlier {
		if other.Time > row.Time {
			later, late = later+1, late || other.Time > row.Time+r.Grace
		} else if last == nil || other.Time >= last.Time {
			last, previous = &earlier[i], other.Carried
		}
	}
	if late || later > r.Limits.Later {
		return nil, nil, true
	}
	r.rows[string(row.Key)] = append(earlier, row)
	if !r.WithoutRow {
		earlier = r.rows[string(row.Key)]
	}
	for _, f := range r.Features {
		values = append(values, bruteForce(f, earlier, last, row.Time))
	}
	return values, previous, false
}

func bruteForce(f Feature, all []Row, last *Row, now int64) float64 {
	var xs []float64
	var rows, sum, weights, weighted, squares float64
	distinct := map[int64]bool{}
	for _, row := range all {
		if row.Time > now || row.Time <= now-f.Reach() {
			continue
		}
		if rows++; f.Function == Distinct && row.Hashes[f.Column] != NoHash {
			distinct[row.Hashes[f.Column]] = true
		}
		if x := row.Numbers[f.Column]; !math.IsNaN(x) {
			weight := math.Exp2(float64(row.Time-now) / float64(f.Span))
			xs, sum, weights, weighted = append(xs, x), sum+x, weights+weight, weighted+weight*x
		}
	}
	n, least, most, since := float64(len(xs)), math.NaN(), math.NaN(), math.NaN()
	for _, x := range xs {
		squares += (x - sum/n) * (x - sum/n)
	}
	deviation := math.NaN()
	if n > 0 {
		least, most, deviation = slices.Min(xs), slices.Max(xs), math.Sqrt(squares/(n-1))
	}
	if last != nil && now-last.Time < f.Span {
		since = float64(now-last.Time) / 1e6
	}
	return [...]float64{
		Rows: rows, Count: n, Sum: sum, Mean: sum / n, Min: least, Max: most, Deviation: deviation,
		Decayed: weighted / weights, Distinct: float64(len(distinct)), Since: since, Previous: since,
	}[f.Function]
}

// randomRows has hot and rare keys, ties, nulls, gaps, and rows that are up to 60 behind.
func randomRows(random *rand.Rand, count int) (rows []Row) {
	now := int64(-500)
	for i := range count {
		if now += random.Int64N(3); random.IntN(300) == 0 {
			now += random.Int64N(1000)
		}
		row := Row{Key: fmt.Append(nil, random.IntN(1+random.IntN(30))*random.IntN(2)), Time: now, Carried: fmt.Append(nil, i)}
		if random.IntN(4) == 0 {
			row.Time -= random.Int64N(60)
		}
		for c := range 2 {
			row.Numbers, row.Hashes = append(row.Numbers, 50+random.NormFloat64()), append(row.Hashes, random.Int64N(5+40*int64(c)))
			if random.IntN(6) == 0 {
				row.Numbers[c] = math.NaN()
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func TestValuesAreTheReferencesAndKeepTheirBitsThroughExpiryAndRestarts(t *testing.T) {
	seeds, expired, lateRows, tallest := uint64(6), 0, 0, uint64(0)
	if testing.Short() {
		seeds = 2
	}
	for seed := range seeds {
		random := rand.New(rand.NewPCG(seed, 1))
		spec := Spec{
			Features: everyFeature(1+random.Int64N(20), 50+random.Int64N(300)), Numbers: 2, Hashes: 2, WithoutRow: seed%3 == 1,
			Grace: random.Int64N(70), Slack: 60, Limits: Limits{Leaf: 2 + random.IntN(6), Inner: 3 + random.IntN(3), Voters: 5, Later: 20, LateRun: 1000},
		}
		want := reference{spec, map[string][]Row{}}
		store := newMapStore()
		shared, alone := open(t, spec, store), map[string]*History{}
		got, undisturbed := make([]float64, len(spec.Features)), make([]float64, len(spec.Features))
		for i, row := range randomRows(random, 1000) {
			if random.IntN(20) == 0 {
				expired += sweep(shared, store)
				shared.Flush()
				shared = open(t, spec, store)
			}
			if alone[string(row.Key)] == nil {
				alone[string(row.Key)] = open(t, spec, newMapStore())
			}
			alone[string(row.Key)].Add(&row, undisturbed)
			out := shared.Add(&row, got)
			values, previous, late := want.add(row)
			if tallest = max(tallest, shared.height); out.Late != late || shared.Err() != nil {
				t.Fatalf("seed %d, row %d: late is %t, with error %v", seed, i, out.Late, shared.Err())
			} else if late {
				lateRows++
			}
			for f, value := range values {
				isClose := math.Abs(got[f]-value) <= 1e-11*max(1, math.Abs(value)) || math.IsNaN(value) && math.IsNaN(got[f])
				carries := spec.Features[f].Function != Previous || math.IsNaN(value) || slices.Equal(previous, out.Previous)
				if !isClose || !carries || math.Float64bits(got[f]) != math.Float64bits(undisturbed[f]) {
					t.Fatalf("seed %d, row %d, %+v: got %v, want %v, and alone %v", seed, i, spec.Features[f], got[f], value, undisturbed[f])
				}
			}
		}
		shared.clocks[0].time = math.MaxInt64
		sweep(shared, store)
		require.Len(t, store.entries, 2, "seed %d: only the header and the clock outlast the keys", seed)
	}
	assert.Positive(t, expired)
	assert.Positive(t, lateRows)
	assert.GreaterOrEqual(t, tallest, uint64(3))
}

func counting(span int64) Spec {
	return Spec{Features: []Feature{{Function: Rows, Span: span}}, Grace: 10, Slack: 10}
}

func count(h *History, key any, time int64) (float64, Outcome) {
	values := []float64{-1}
	out := h.Add(&Row{Key: fmt.Append(nil, key), Time: time}, values)
	return values[0], out
}

func TestAWildKeyHarmsNoOtherAndRecovers(t *testing.T) {
	store := newMapStore()
	h := open(t, counting(100), store)
	for key := range 1000 {
		count(h, key, 0)
		for range 3 {
			count(h, "wild", 1e15)
			count(h, "wild", 1e15+1000)
		}
	}
	assert.Zero(t, sweep(h, store))
	got, _ := count(h, 7, 1)
	assert.Equal(t, 2.0, got)

	count(h, 7, 1e15)
	count(h, 7, 1e15)
	for i := range int64(9) {
		_, out := count(h, 7, 2+i)
		assert.True(t, out.Late)
	}
	got, out := count(h, 7, 20)
	assert.True(t, out.Restarted)
	assert.Equal(t, 1.0, got)
}

func TestOneWildTimeCostsItsKeyNoRows(t *testing.T) {
	spec := Spec{Features: everyFeature(7, 90), Numbers: 2, Hashes: 2, Grace: 60, Slack: 60, Limits: Limits{Leaf: 3, Inner: 3, Voters: 255, Later: 99, LateRun: 99}}
	store := newMapStore()
	calm, wild := open(t, spec, newMapStore()), open(t, spec, store)
	want, got := make([]float64, len(spec.Features)), make([]float64, len(spec.Features))
	for i, row := range randomRows(rand.New(rand.NewPCG(1, 1)), 300) {
		row.Key, row.Time = []byte("k"), int64(i)
		calm.Add(&row, want)
		require.Equal(t, i%10 == 5, wild.Add(&row, got).TookBack, i)
		require.Equal(t, fmt.Sprint(want), fmt.Sprint(got), i)
		if row.Time = 1e15; i%10 == 4 || i == 299 {
			wild.Add(&row, got)
			require.Equal(t, 1.0, got[Rows])
		}
	}
	wild.Flush()
	wild.clocks[0].time = math.MaxInt64
	sweep(wild, store)
	require.NoError(t, wild.Err())
	require.Len(t, store.entries, 2, "the shelf expires with its key")
}

func TestOnlyTheClockOfItsOwnPartitionExpiresAKey(t *testing.T) {
	store := newMapStore()
	h := open(t, counting(100), store)
	count(h, "idle", 0)
	h.Enter("lagging")
	count(h, "waiting", 0)
	h.Enter("only")
	for key := range 300 {
		count(h, key, 1000)
	}
	assert.Equal(t, 1, sweep(h, store))
	_, out := count(h, "idle", 1)
	assert.True(t, out.Behind)
	got, _ := count(h, "idle", 2)
	assert.Equal(t, 2.0, got, "a key that always lags is kept")
	h.Enter("lagging")
	got, _ = count(h, "waiting", 1)
	assert.Equal(t, 2.0, got)
}

func TestTheWorkForAHotKeysRowGrowsLikeALogarithm(t *testing.T) {
	rows := 10_000
	if testing.Short() {
		rows = 2000
	}
	values := int64(rows) / 10 * 3
	for name, timeOf := range map[string]func(int64) int64{"rising": func(i int64) int64 { return i }, "equal": func(int64) int64 { return 0 }} {
		store := newMapStore()
		h := open(t, Spec{Features: []Feature{{Function: Distinct, Span: int64(rows) / 2}}, Hashes: 1}, store)
		got := []float64{0}
		for i := range int64(rows) {
			h.Add(&Row{Key: []byte("hot"), Time: timeOf(i), Hashes: []int64{1 + i%values}}, got)
		}
		assert.EqualValues(t, values, got[0], name)
		assert.Less(t, store.reads, 20*rows, name)
		for _, value := range store.entries {
			require.Less(t, len(value), 2000, name)
		}
	}
}

func TestOtherStateIsRefused(t *testing.T) {
	store, spec := newMapStore(), counting(100)
	h := open(t, spec, store)
	count(h, "a", 0)
	h.Flush()
	store.entries["ka"] = store.entries["ka"][:20]
	count(h, "a", 1)
	assert.ErrorIs(t, h.Err(), ErrDamaged)

	spec.Measures++
	_, err := Open(spec, store)
	assert.ErrorIs(t, err, ErrMeasures)
	binary.LittleEndian.PutUint64(store.entries["h"], version+1)
	_, err = Open(spec, store)
	assert.EqualError(t, err, "the state has format 2, and this version of Windrow reads format 1")
}

func TestHalved(t *testing.T) {
	for age := range int64(2000) {
		assert.InEpsilon(t, math.Exp2(-float64(age)/128), halved(age, 128), 1e-15)
	}
	assert.Equal(t, 0.125, halved(21, 7))
}
