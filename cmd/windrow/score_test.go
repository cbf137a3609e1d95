package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/cmd/windrow/internal/oneshot"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/model"
)

func TestScoreCutsBatchesToFitTheirContributions(t *testing.T) {
	for features, want := range map[int]int{10: 1024, 5000: 53, 300_000: 1} {
		e, err := boost.New(boost.Spec{Features: make([]boost.Feature, features), Base: []float64{0, 0}})
		require.NoError(t, err)
		file := &modelfile.File{Model: model.New(e)}
		s := oneshot.Score{Emit: []string{"Contributions"}, Prefix: "p_", KeepAll: true}
		require.Equal(t, want, s.Job(file).Nodes[0].Settings["batch_rows"])
		s.Emit = []string{"reasons"}
		require.NotContains(t, s.Job(file).Nodes[0].Settings, "batch_rows")
	}
}
