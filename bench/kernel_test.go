//go:build linux

package main

import (
	"encoding/xml"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
)

func TestKernelTableJudgesEachCellAgainstThePeersFastestWay(t *testing.T) {
	ensemble, err := boost.New(boost.Spec{Base: []float64{0}, Features: make([]boost.Feature, 1),
		Trees: []boost.TreeSpec{{Nodes: []boost.NodeSpec{{Values: []float64{1}}}}}})
	require.NoError(t, err)
	models := []*kernelModel{{Title: "A & B", Library: "XGBoost", ensemble: ensemble, kernel: "go",
		ours: []timing{{Batch: 1, NS: 100}, {Batch: 1024, NS: 10}},
		peers: []peerResult{
			{Peer: originPeer, Timings: []timing{{Batch: 1, NS: 900}, {Batch: 1024, NS: 500}, {Batch: 1024, NS: 119}}},
			{Peer: "quick", Timings: []timing{{Batch: 1, NS: 80, Python: true}, {Batch: 1024, NS: 20, Python: true}}},
			{Peer: "picky", Remark: "reads nothing"},
		}}}

	table := kernelTable(models)
	assert.True(t, table.missed)
	for _, line := range []string{
		"| A & B | 1 | 100 | 900 | **80**† | – | 9.0× | 0.80× | **miss** |",
		"| A & B | 1,024 | 10 | 119 | **20**† | – | 11.9× | 2.00× | **miss** |",
		"12 times XGBoost on its models | A & B at 1,024: 11.9× | **miss** |",
		"no slower than the fastest peer | A & B at 1: 0.80× | **miss** |",
		"LightGBM's models | A & B at 1,024: 2.00× | pass |",
		"Windrow loses in A & B at 1, where quick is 1.25× as fast.",
		"| go | picky reads nothing |",
	} {
		assert.Contains(t, table.String(), line)
	}
	var chart struct {
		Texts []string `xml:"text"`
	}
	require.NoError(t, xml.Unmarshal(drawKernelChart(models), &chart))
	assert.Subset(t, chart.Texts, []string{"A & B", "0.80×", "2.00×", "quick"})

	models[0].ours = []timing{{Batch: 1, NS: 80}, {Batch: 1024, NS: 9}}
	assert.False(t, kernelTable(models).missed)
	models[0].ours[0].allocates = true
	assert.True(t, kernelTable(models).missed)
}

func TestKernelPredictionsAreChecked(t *testing.T) {
	assert.NoError(t, checkPredictions([]float64{0.1, 0.9, 0.7, 0.3}, []float64{0.9, 0.3}, 2))
	assert.ErrorContains(t, checkPredictions([]float64{0.1, 0.9, 0.6, 0.3}, []float64{0.1, 0.9, 0.7, 0.3}, 2), "row 1")
	assert.ErrorContains(t, checkPredictions([]float64{math.NaN()}, []float64{0.5}, 1), "row 0")
}
