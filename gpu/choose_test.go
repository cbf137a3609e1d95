package gpu

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/randmodel"
)

func TestBreakEvenIsTheFirstSizeThatTheGPUWins(t *testing.T) {
	e := generate(t, smallShape)
	for winsFrom, want := range map[int]int{1: 8, 300: 512, 1 << 16: 1 << 16, 1<<16 + 1: 0} {
		got, err := breakEven(e, func(batch boost.Batch) (bool, error) {
			return batch.Rows >= winsFrom, e.Check(make([]float64, batch.Rows*e.NumOutputs()), batch)
		})
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestRouterSplitsBySizeAndGivesUpOnce(t *testing.T) {
	e := generate(t, smallShape)
	cpu, device := &walkScorer{Ensemble: e}, &walkScorer{Ensemble: e}
	log, logged := captureLog()
	r := &router{ensemble: e, cpu: cpu, device: device, fromRows: 10, log: log}
	score := func(rows int) []int {
		require.NoError(t, randmodel.Compare(r, e, edgeRows(e, rows)))
		return []int{cpu.calls, device.calls}
	}
	require.Equal(t, []int{1, 0}, score(9))
	require.Equal(t, []int{1, 1}, score(10))

	require.Error(t, r.Margins(nil, edgeRows(e, 10)))
	require.Equal(t, []int{1, 2}, score(10), "the caller's mistake is not held against the device")

	device.err = errors.New("device lost")
	require.Equal(t, []int{2, 3}, score(10))
	require.Equal(t, []int{3, 3}, score(10))
	require.Equal(t, 1, strings.Count(logged.String(), "device lost"))

	require.NoError(t, r.Close())
	require.Equal(t, []int{0, 1}, []int{cpu.closes, device.closes})
}

func TestNegativeOptionsAreRefused(t *testing.T) {
	_, err := New(generate(t, smallShape), Options{MaxRows: -1})
	require.ErrorContains(t, err, "MaxRows (-1)")
}
