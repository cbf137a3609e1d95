package benthos

import (
	"encoding/json"
	"strings"
	"testing"

	_ "github.com/redpanda-data/benthos/v4/public/components/io"
	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func ours(env *service.Environment) map[string]*service.ConfigView {
	views := map[string]*service.ConfigView{}
	env.WalkProcessors(func(name string, view *service.ConfigView) {
		if strings.HasPrefix(name, "windrow_") {
			views[name] = view
		}
	})
	return views
}

func TestOnlyTheGivenEnvironmentGetsTheProcessors(t *testing.T) {
	assert.Len(t, ours(environment(t)), 3)
	assert.Empty(t, ours(service.GlobalEnvironment()))
}

func TestExamplesAndTheManualPassLint(t *testing.T) {
	env := environment(t)
	configs := manualConfigs(t)
	for name, view := range ours(env) {
		text, err := view.FormatJSON()
		require.NoError(t, err)
		assert.NotContains(t, string(text), ".md", "a link into the manual")
		var spec struct{ Examples []struct{ Config string } }
		require.NoError(t, json.Unmarshal(text, &spec))
		require.NotEmpty(t, spec.Examples, name)
		for _, example := range spec.Examples {
			configs = append(configs, example.Config)
		}
	}
	for _, config := range configs {
		lints, err := env.FullConfigSchema("", "").NewStreamConfigLinter().LintYAML([]byte(config))
		require.NoError(t, err, config)
		assert.Empty(t, lints, config)
	}
}

func TestLintFindsWrongFields(t *testing.T) {
	linter := environment(t).NewComponentConfigLinter()
	for config, want := range map[string]string{
		`windrow_score: {}`:                            "model is required, or else store",
		`windrow_score: {model: a, store: b}`:          "set model or store, not both",
		`windrow_score: {model: a, fallback: b}`:       "fallback has no effect without store",
		`windrow_score: {model: a, emits: [label]}`:    "field emits not recognised",
		`windrow_score: {model: a, device: abacus}`:    "abacus is not a valid option",
		`windrow_transform: {}`:                        "field path is required",
		`windrow_train: {store: a, label: b}`:          "schema is required",
		`windrow_train: {store: a, schema: {b: bool}}`: "field label is required",
	} {
		lints, err := linter.LintProcessorYAML([]byte(config))
		require.NoError(t, err, config)
		if assert.Len(t, lints, 1, config) {
			assert.Contains(t, lints[0].What, want)
		}
	}
}

func TestWrongSettingsFailAtTheStart(t *testing.T) {
	paths := strings.NewReplacer("MODEL", example(t, "models/fraud.json"), "STORE", t.TempDir())
	for config, want := range map[string]string{
		`{model: absent.json}`:                   "absent.json",
		`{model: 'MODEL', emit: [predicton]}`:    `did you mean "prediction"`,
		`{model: 'MODEL', reasons: 0}`:           "reasons",
		`{model: 'MODEL', shadow: {}}`:           "shadow",
		`{model: 'MODEL', canary: {fractio: 1}}`: `did you mean "fraction"`,
		`{store: 'STORE'}`:                       "schema is required",
	} {
		_, err := construct(t, scoreComponent(nil), "%s", paths.Replace(config))
		assert.ErrorContains(t, err, want, config)
	}
	_, err := construct(t, trainComponent(nil), `{store: %q, label: fraud, schema: {frau: bool}}`, t.TempDir())
	assert.ErrorContains(t, err, `no column "fraud"`)
}
