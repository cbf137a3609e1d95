package monitor_test

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/model/drift"
	"github.com/windrowml/windrow/operators/internal/monitor"
)

// eventful has rows before the first model, a shadow, stray versions, and both kinds of drift.
func eventful(count int) []row {
	return draw(count, func(i int, r *row) {
		if i > 1000 && i%3 == 0 {
			r.label, r.amount = 1-r.label, r.amount+5
		}
		switch r.shadow, r.shadowVersion = 0.3, "next"; {
		case i < 20:
			r.version, r.shadowVersion = "", ""
		case i%7 == 0:
			r.version = fmt.Sprint("old", i/50%5)
		case i%11 == 0:
			r.label = -1
		}
	})
}

func TestBatchSizesRestartsAndTicksChangeNoReport(t *testing.T) {
	rows := eventful(2000)
	whole := monitor.New(settings())
	want := append(observe(t, whole, rows), whole.End()...)
	for _, kind := range []string{"drift live a psi amount", "drift live a error_change", "evicted", "rows shadow", "end unscored"} {
		require.NotEmpty(t, pick(want, kind), kind)
	}
	for _, size := range []int{1, 37, 250, 501} {
		var got []monitor.Report
		m := monitor.New(settings())
		for batch := range slices.Chunk(rows, size) {
			got = append(got, observe(t, m, batch)...)
			if size == 1 {
				continue
			}
			m.Tick()
			state, err := m.Save()
			require.NoError(t, err)
			if m.Seen%2 == 1 || size == 250 { // the others save twice in one life
				m = monitor.New(settings())
				require.NoError(t, m.Restore(state))
			}
		}
		require.Equal(t, spell(want), spell(append(got, m.End()...)), "batches of %d", size)
	}
}

func pinned(t testing.TB) (monitor.Settings, []byte) {
	s := settings()
	s.Window = 100
	state, err := os.ReadFile("testdata/format1.state")
	require.NoError(t, err)
	return s, state
}

func TestFormat1IsReadWhole(t *testing.T) {
	s := settings()
	s.Window = 100
	fresh, rows := monitor.New(s), eventful(400)
	observe(t, fresh, rows[:200])
	state := testenv.Fixture(t, "testdata/format1.state", fresh.Save)
	restored := monitor.New(s)
	require.NoError(t, restored.Restore(state))
	want, got := append(observe(t, fresh, rows[200:]), fresh.End()...), append(observe(t, restored, rows[200:]), restored.End()...)
	require.Len(t, got, len(want))
	for i, r := range got {
		assert.Equal(t, fmt.Sprintf("%v %.9g", []any{want[i].Version, want[i].Metric, want[i].Rows}, want[i].Value),
			fmt.Sprintf("%v %.9g", []any{r.Version, r.Metric, r.Rows}, r.Value))
	}

	require.ErrorContains(t, restored.Restore(state[:len(state)/2]), "malformed")
	state[0]++
	require.ErrorIs(t, restored.Restore(state), drift.ErrNewer)
}

func TestChangedSettingsKeepWhatStillHolds(t *testing.T) {
	s, state := pinned(t)
	s.Window = 50
	m := monitor.New(s)
	require.NoError(t, m.Restore(state))
	assert.EqualValues(t, 50, pick(m.End(), "end live a logloss")[0].Rows)

	s.Task = monitor.Regression
	m = monitor.New(s)
	require.NoError(t, m.Restore(state))
	assert.Empty(t, pick(m.End(), "end live"))
	assert.EqualValues(t, 200, m.Seen)
}

func FuzzRestore(f *testing.F) {
	s, state := pinned(f)
	f.Add(state)
	in := recordOf(eventful(150))
	f.Fuzz(func(t *testing.T, state []byte) {
		if m := monitor.New(s); m.Restore(state) == nil {
			m.Observe(t.Context(), in)
			m.End()
			_, err := m.Save()
			require.NoError(t, err)
		}
	})
}
