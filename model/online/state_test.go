package online_test

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/model/online"
)

type saved map[string][]byte

func save(t *testing.T, l *online.Learner) saved {
	state, err := l.State()
	require.NoError(t, err)
	files := saved{"head": state.Head}
	for _, part := range state.Parts {
		files[part.Name], err = part.Bytes()
		require.NoError(t, err)
	}
	return files
}

func (s saved) restore(l *online.Learner) error {
	return l.Restore(s["head"], func(name string) ([]byte, error) { return s[name], nil })
}

func TestARestartChangesNothing(t *testing.T) {
	rare := func(r *row, random *rand.Rand) { r.y = chance(0.1*sigmoid(8*r.a-4), random) }
	shifting := slices.Concat(draw(1, 1500, byA), draw(2, 500, againstA), draw(3, 500, byA), draw(4, 1500, byB))
	for settings, rows := range map[string][]row{
		"subsample=0.7 seed=3 window_rows=2000": shifting, "": draw(1, 4500, byA), "booster=gblinear": shifting,
		"thin_ratio=2": draw(1, 5000, rare), "objective=huber": draw(1, 2000, amount),
	} {
		whole, broken := newStream(t, "", settings), newStream(t, "", settings)
		want, got := reasons(whole.feed(rows)), ""
		for part := range slices.Chunk(rows, 600) {
			got += reasons(broken.feed(part))
			files, serving := save(t, broken.Learner), broken.serving
			broken = newStream(t, "", settings)
			require.NoError(t, files.restore(broken.Learner))
			if serving != nil {
				broken.serve(serving)
			}
		}
		assert.Equal(t, want, got, settings)
		assert.Equal(t, whole.predict(rows), broken.predict(rows), settings)
		assert.Equal(t, string(save(t, whole.Learner)["head"]), string(save(t, broken.Learner)["head"]), settings)
	}
}

func TestASaveRepeatsFewRows(t *testing.T) {
	s := newStream(t, "", "window_rows=4000 checkpoint_rows=100000")
	s.feed(draw(1, 5000, byA))
	before := save(t, s.Learner)
	s.feed(draw(2, 100, byA))
	after := save(t, s.Learner)
	all := len(after)
	maps.DeleteFunc(after, func(name string, _ []byte) bool { return before[name] != nil })
	assert.Greater(t, all, 10)
	assert.LessOrEqual(t, len(after), 2, "the new rows, and perhaps the surprises")
}

func TestStatesOfEveryFormatOpen(t *testing.T) {
	const pinned = "testdata/state1"
	if testenv.FixtureIsWanted(pinned) {
		s := newStream(t, "", "")
		s.feed(draw(1, 400, byA))
		require.NoError(t, os.MkdirAll(pinned, 0o777))
		for name, data := range save(t, s.Learner) {
			require.NoError(t, os.WriteFile(filepath.Join(pinned, name), data, 0o666))
		}
	}
	files := saved{}
	entries, err := os.ReadDir(pinned)
	require.NoError(t, err)
	for _, entry := range entries {
		files[entry.Name()], err = os.ReadFile(filepath.Join(pinned, entry.Name()))
		require.NoError(t, err)
	}
	s := newStream(t, "", "")
	require.NoError(t, files.restore(s.Learner))
	assert.EqualValues(t, 400, s.Stats().WindowRows)
	assert.Greater(t, s.predict([]row{{a: 0.9, kind: "red"}})[0], 0.8)
	assert.NotEmpty(t, promoted(s.feed(draw(2, 1000, byA))))

	for name := range files {
		damaged := maps.Clone(files)
		damaged[name] = files[name][:len(files[name])-1]
		assert.ErrorContains(t, damaged.restore(newStream(t, "", "").Learner), "damaged", name)
	}
	assert.ErrorIs(t, files.restore(newStream(t, online.Regression, "").Learner), online.ErrOtherRows)
	reversed, err := online.New(schema, online.Config{Label: "y", Classes: []string{"1", "0"}})
	require.NoError(t, err)
	assert.ErrorIs(t, files.restore(reversed), online.ErrOtherRows)
	files["head"] = bytes.Replace(files["head"], []byte(`"version":1`), []byte(`"version":2`), 1)
	assert.ErrorContains(t, files.restore(newStream(t, "", "").Learner), "needs a newer version")
}
