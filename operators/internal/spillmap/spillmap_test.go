package spillmap

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func replayInto(entries map[string]string) func(key, value []byte) error {
	return func(key, value []byte) error {
		if entries[string(key)] = string(value); value == nil {
			delete(entries, string(key))
		}
		return nil
	}
}

func TestAMapAndItsChangesMatchGosMap(t *testing.T) {
	steps, keys, repeats := 20_000, 4000, 120
	if testing.Short() { // as many bytes, in fewer entries
		steps, keys, repeats = 2000, 400, 1500
	}
	for _, c := range []struct {
		name          string
		bytes, listed int
		spills        bool
	}{{"in memory", 16 << 20, steps / 40, false}, {"spilled", 1 << 20, steps / 40, true}, {"changes spilled", 1 << 20, steps / 20 * 9, true}} {
		t.Run(c.name, func(t *testing.T) {
			budget := NewBudget(c.bytes)
			defer budget.Close()
			budget.FS = vfs.NewMem()
			m := budget.Open("", true)
			defer func() { assert.NoError(t, m.Close()) }()
			random, want, logged := rand.New(rand.NewPCG(1, 2)), map[string]string{}, map[string]string{}
			for i := range steps {
				key := fmt.Append(nil, "k", random.IntN(keys))
				expected, has := want[string(key)]
				if got := m.Get(key); string(got) != expected || has != (got != nil) {
					t.Fatalf("step %d: %s has the wrong value", i, key)
				}
				var value []byte
				if random.IntN(5) > 0 {
					value = append([]byte{}, bytes.Repeat(fmt.Append(nil, i), random.IntN(repeats))...)
				}
				m.Put(key, value)
				_ = replayInto(want)(key, value)
				if err := m.Settle(); err != nil || m.Resident() > c.bytes/4*3 {
					t.Fatalf("step %d: %d bytes are resident, with error %v", i, m.Resident(), err)
				}
				if i%c.listed == 0 {
					require.NoError(t, m.Changes(false, replayInto(logged)))
				}
			}
			assert.Equal(t, c.spills, m.Spilled())
			assert.Less(t, m.Resident(), 3<<20, "garbage is reclaimed before the budget is reached")
			require.NoError(t, m.Changes(false, replayInto(logged)))
			assert.Equal(t, want, logged)
			require.NoError(t, m.Changes(false, func(_, _ []byte) error { return errors.New("nothing has changed") }))
			all := map[string]string{}
			require.NoError(t, m.Changes(true, replayInto(all)))
			assert.Equal(t, want, all)

			for range 50 {
				m.Sweep('k', 100, func(key, _ []byte) { delete(all, string(key)) })
			}
			assert.Empty(t, all, "the sweep shows every key")
		})
	}
}

func fill(m *Map, keys int) (err error) {
	for i := 0; i < keys && err == nil; i++ {
		m.Put(fmt.Append(nil, i), make([]byte, 1000))
		err = m.Settle()
	}
	return err
}

func TestMapsMakeRoomForANewOne(t *testing.T) {
	budget := NewBudget(4 << 20)
	defer budget.Close()
	first := budget.Open(t.TempDir(), false)
	defer first.Close()
	require.NoError(t, fill(first, 2000))
	assert.False(t, first.Spilled())
	defer budget.Open(t.TempDir(), false).Close()
	assert.LessOrEqual(t, first.Resident(), 3<<20/2)
	assert.Len(t, first.Get([]byte("0")), 1000)
}

func TestAFailingDiskIsAnError(t *testing.T) {
	budget := NewBudget(1 << 20)
	defer budget.Close()
	budget.FS = errorfs.Wrap(vfs.NewMem(), errorfs.ErrInjected.If(errorfs.Writes))
	m := budget.Open("state", false)
	defer m.Close()
	assert.ErrorContains(t, fill(m, 2000), "spilling state to state: ")
}

func TestValuesThatLeaveSegmentsHalfEmptyAreSpilled(t *testing.T) {
	budget := NewBudget(4 << 20)
	defer budget.Close()
	m := budget.Open(t.TempDir(), false)
	defer m.Close()
	for i := range 15 {
		m.Put([]byte{byte(i)}, make([]byte, segmentBytes/2))
		require.NoError(t, m.Settle())
	}
	assert.True(t, m.Spilled())
}

func TestMemoryIsGivenBackWhenEntriesGo(t *testing.T) {
	budget := NewBudget(64 << 20)
	defer budget.Close()
	m := budget.Open(t.TempDir(), false)
	defer m.Close()
	for _, value := range [][]byte{make([]byte, 50), nil} {
		for i := range 30_000 {
			m.Put(fmt.Append(nil, i), value)
		}
		require.NoError(t, m.Settle())
	}
	assert.Less(t, m.Resident(), 3*segmentBytes)
}
