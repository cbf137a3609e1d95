package windrowbeam

import (
	"context"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/mtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/plugins/internal/reference"
)

func init() {
	beam.RegisterType(reflect.TypeFor[stampFn]())
	beam.RegisterType(reflect.TypeFor[noteFn]())
	register.Function3x0(ungroup)
	register.Function1x2(keyed)
	filesystem.Register("noted", func(ctx context.Context) filesystem.Interface { return notedFiles{local.New(ctx)} })
}

// notes is what has happened, by name. Workers in the tests' process write it.
var notes = struct {
	sync.Mutex
	of map[string][]note
}{of: map[string][]note{}}

type note struct{ place, text string }

func addNote(name string, n note) {
	notes.Lock()
	defer notes.Unlock()
	notes.of[name] = append(notes.of[name], n)
}

func takeNotes(name string) []note {
	notes.Lock()
	defer notes.Unlock()
	defer delete(notes.of, name)
	return notes.of[name]
}

// notedFiles are local files, with a note for each read.
type notedFiles struct{ filesystem.Interface }

func (f notedFiles) OpenRead(ctx context.Context, name string) (io.ReadCloser, error) {
	addNote(name, note{})
	return f.Interface.OpenRead(ctx, strings.TrimPrefix(name, "noted://"))
}

// stampFn gives all its texts in one bundle, a second apart, with a pause after every tenth.
type stampFn struct{ Texts []string }

func (f *stampFn) ProcessElement(_ []byte, emit func(beam.EventTime, string)) {
	for i, text := range f.Texts {
		emit(mtime.FromDuration(time.Duration(i+i/10*10)*time.Second), text)
	}
}

type noteFn struct{ Name string }

func (f *noteFn) ProcessElement(pane beam.PaneInfo, w beam.Window, at beam.EventTime, element beam.T) {
	addNote(f.Name, note{fmt.Sprint(pane, w, at), fmt.Sprintf("%s", element)})
}

func keyed(text string) (int, string) { return 0, text }

func ungroup(_ int, texts func(*string) bool, emit func(string)) {
	for text := ""; texts(&text); {
		emit(text)
	}
}

func counters(result beam.PipelineResult) map[string]int64 {
	sums := map[string]int64{}
	for _, c := range result.Metrics().AllMetrics().Counters() {
		if c.Namespace() == namespace {
			sums[c.Name()] += c.Result()
		}
	}
	return sums
}

func TestEachElementKeepsItsPlaceAndGetsAJobsResults(t *testing.T) {
	path, good := reference.Bundle(t, 1), reference.Messages(45)
	options := ScoreOptions{Model: "noted://" + path, Emit: []string{"prediction", "model_version"}, Prefix: "a_", Keep: []string{"id"}, BatchSize: 7}
	results := reference.Job(t, operators.ScoreKind(), map[string]any{"model": path, "emit": options.Emit, "prefix": "a_", "keep": "id"}, good)
	const bad, refusal = `[{"id":1}]`, `{[{"id":1}] the message is not one JSON object}`
	texts := append(slices.Insert(slices.Clone(good), 20, bad), bad) // the last goes out in FinishBundle

	p, s := beam.NewPipelineWithRoot()
	all := beam.ParDo(s, &stampFn{texts}, beam.Impulse(s))
	sessions := beam.WindowInto(s, window.NewSessions(5*time.Second), beam.ParDo(s, keyed, all))
	inputs := map[string]beam.PCollection{
		"global":   all,
		"fixed":    beam.WindowInto(s, window.NewFixedWindows(4*time.Second), all),
		"sliding":  beam.WindowInto(s, window.NewSlidingWindows(3*time.Second, 9*time.Second), all),
		"sessions": beam.ParDo(s, ungroup, beam.GroupByKey(s, sessions)),
	}
	for name, in := range inputs {
		scored, rejected := Score(s, options, in)
		beam.ParDo0(s, &noteFn{name + " in"}, in)
		beam.ParDo0(s, &noteFn{name + " scored"}, scored)
		beam.ParDo0(s, &noteFn{name + " rejected"}, rejected)
		// Grouping sends the windows through their coder and the runner.
		beam.ParDo0(s, &noteFn{name + " grouped"}, beam.ParDo(s, ungroup, beam.GroupByKey(s, beam.ParDo(s, keyed, scored))))
	}
	takeNotes(options.Model)
	_, err := run(t, p)
	require.NoError(t, err)
	assert.Len(t, takeNotes(options.Model), 1, "one load serves all four transforms")

	for name := range inputs {
		var scored, rejected []note
		for _, in := range takeNotes(name + " in") {
			if in.text == bad {
				rejected = append(rejected, note{in.place, refusal})
			} else {
				scored = append(scored, note{in.place, results[slices.Index(good, in.text)]})
			}
		}
		assert.GreaterOrEqual(t, len(scored), len(good), name)
		assert.ElementsMatch(t, scored, takeNotes(name+" scored"), name)
		assert.ElementsMatch(t, rejected, takeNotes(name+" rejected"), name)
		assert.Len(t, takeNotes(name+" grouped"), len(scored), name)
	}
}

func TestAModelTravelsAsBytes(t *testing.T) {
	model, err := os.ReadFile(testenv.Root(t, "examples", "models", "fraud.json"))
	require.NoError(t, err)
	p, s := beam.NewPipelineWithRoot()
	in := beam.Create(s, []byte(`{"id":9007199254740993,"merchant":"zoo"}`), []byte("{\"amount\":\"\xff\"}"), []byte("[]"))
	scored, rejected := Score(s, ScoreOptions{ModelBytes: model, Emit: []string{"label"}}, in)
	assert.Equal(t, in.Type(), scored.Type())
	beam.ParDo0(s, &noteFn{"scored"}, beam.Reshuffle(s, scored))
	beam.ParDo0(s, &noteFn{"rejected"}, beam.Reshuffle(s, rejected))
	result, err := run(t, p)
	require.NoError(t, err)
	if got := takeNotes("scored"); assert.Len(t, got, 1) {
		assert.Equal(t, `{"id":9007199254740993,"merchant":"zoo","label":1}`, got[0].text)
	}
	if got := takeNotes("rejected"); assert.Len(t, got, 2) {
		assert.Contains(t, got[0].text+got[1].text, "{{\"amount\":\"\xff\"} byte 10: column \"amount\"")
	}
	assert.EqualValues(t, 1, counters(result)["scored"])
	assert.EqualValues(t, 2, counters(result)["rejected"])
	assert.EqualValues(t, 1, counters(result)["bad_values/merchant/unseen"])
}

func TestABatchClosesAtItsSizeItsBytesAndTheBundlesEnd(t *testing.T) {
	ctx, emitted := t.Context(), 0
	f := &scoreFn{Options: ScoreOptions{Model: reference.Bundle(t, 1), BatchSize: 3}}
	var err error
	f.Identity, err = check(ctx, f.Options)
	require.NoError(t, err)
	require.NoError(t, f.Setup(ctx))
	emit := func(outcome) { emitted++ }
	for _, c := range []struct {
		text string
		want int
	}{{"{}", 0}, {"{}", 0}, {"{}", 3}, {"{}" + strings.Repeat(" ", batchBytes), 4}, {"{}", 4}} {
		require.NoError(t, f.ProcessElement(ctx, beam.PaneInfo{}, window.GlobalWindow{}, 0, c.text, emit))
		assert.Equal(t, c.want, emitted)
	}
	require.NoError(t, f.FinishBundle(ctx, emit))
	assert.Equal(t, 5, emitted)
}

func TestAWorkerRefusesAModelThatHasChanged(t *testing.T) {
	f := &scoreFn{Options: ScoreOptions{Model: reference.Bundle(t, 1)}}
	var err error
	f.Identity, err = check(t.Context(), f.Options)
	require.NoError(t, err)
	require.NoError(t, os.Rename(reference.Bundle(t, 2), f.Options.Model))
	assert.ErrorContains(t, f.Setup(t.Context()), "has changed since the pipeline was built")
}

func TestMistakesAreFoundWhenThePipelineIsBuilt(t *testing.T) {
	_, s := beam.NewPipelineWithRoot()
	path, in := reference.Bundle(t, 1), beam.Create(s, "{}")
	for want, options := range map[string]ScoreOptions{
		"set one of Model and ModelBytes":   {},
		"reading absent.windrow":            {Model: "absent.windrow"},
		`scheme "nowhere" not registered`:   {Model: "nowhere://model"},
		"ModelBytes: ":                      {ModelBytes: []byte("junk")},
		`did you mean "prediction"`:         {Model: path, Emit: []string{"predicton"}},
		`no column "size"`:                  {Model: path, Schema: map[string]string{"amount": "float64"}},
		"features":                          {Model: path, Features: []string{"one"}},
		"reasons":                           {Model: path, Reasons: -1},
		"BatchSize is -1, and cannot be ne": {Model: path, BatchSize: -1},
	} {
		_, _, err := TryScore(s, options, in)
		assert.ErrorContains(t, err, want)
	}
	_, _, err := TryScore(s, ScoreOptions{Model: path}, beam.Create(s, 1))
	assert.ErrorContains(t, err, "the input is a PCollection<int>")
	_, _, err = TryScore(s, ScoreOptions{Model: path}, beam.PCollection{})
	assert.ErrorContains(t, err, "not valid")
	assert.Panics(t, func() { Score(s, ScoreOptions{}, in) })
}
