package scaffold

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/pipeline"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }

func TestAnyNameSurvivesTheJobFile(t *testing.T) {
	awkward := rapid.SampledFrom([]string{"null", "~", "<<", "a: b", "#", "${HOME}", "$${x}", "1e3", "a\nb", " a", "prediction", `\"`, "民間"})
	names := rapid.OneOf(awkward, rapid.StringN(1, 12, -1))
	rapid.Check(t, func(t *rapid.T) {
		name := names.Draw(t, "name")
		ensemble, err := boost.New(boost.Spec{Features: []boost.Feature{{Name: name}}, Base: []float64{0}})
		require.NoError(t, err)
		options := Options{Model: modelfile.Settings{Path: "m.json", Rounds: "best"}, Topic: "t", Keep: []string{name}}
		text, err := Job(&modelfile.File{Model: model.New(ensemble)}, options)
		require.NoError(t, err)

		job, err := pipeline.ParseJob("job.yaml", []byte(text), nil)
		require.NoError(t, err, text)
		require.Equal(t, pipeline.Map{{Key: name, Value: "float64"}}, job.Nodes[0].Settings["schema"], text)
		require.Equal(t, name, job.Nodes[2].Settings["key"], text)
	})
}
