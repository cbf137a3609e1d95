package store_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/model/store"
)

// testdata/format1 was written in format 1, and must never be written again.
func pinned(t testing.TB) (dir string, index []byte) {
	dir = t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "format1"))))
	index, err := os.ReadFile(filepath.Join(dir, "index.json"))
	require.NoError(t, err)
	return dir, index
}

func TestFormat1OpensWhole(t *testing.T) {
	dir, _ := pinned(t)
	p := place{t, dir}
	state := p.whole()
	assert.Equal(t, "1* 2:rolled_back 3:refused 4:awaiting_approval 5:blocked held", summary(state))
	assert.Equal(t, fullEntry(), state.Versions[0].Entry)
	assert.Equal(t, "too many alarms", state.Hold.Reason)
	assert.Len(t, state.History, 6)
	p.publish(p.open(), 6, store.Promoted)
	assert.Equal(t, state.Versions, p.whole().Versions[:5])
	p.tidy()
}

func TestABadIndexIsRefusedAndLeftAlone(t *testing.T) {
	dir, index := pinned(t)
	replace := func(old, with string) string { return strings.Replace(string(index), old, with, 1) }
	for want, content := range map[string]string{
		"format 2, and this Windrow reads up to 1": `{"last": {"of": "another type"}, "format": 2}`,
		"not that of a model store":                `{"name": "a web site"}`,
		"damaged: unexpected end":                  "",
		"damaged: version 5 is out of order":       replace(`"last":5`, `"last":4`),
		"damaged: version 2 is in line":            replace(`"line":[1]`, `"line":[2]`),
		"damaged: version 1 has no proper":         replace(`"model_version":"`, `"model_version":"../`),
	} {
		path := filepath.Join(dir, "index.json")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		_, err := place{t, dir}.open().Publish(t.Context(), numberedModel(9), entry(9, store.Promoted), 1)
		assert.ErrorContains(t, err, want)
		after, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, content, string(after))
	}
}

func TestADirectoryKeepsFilesThatAreNotItsToDelete(t *testing.T) {
	dir, _ := pinned(t)
	p, other := place{t, dir}, filepath.Join(dir, "000001-mine.windrow")
	require.NoError(t, os.WriteFile(other, nil, 0o600))
	p.publish(p.open(), 6, store.Promoted)
	assert.FileExists(t, other)

	require.NoError(t, os.Remove(filepath.Join(dir, "index.json")))
	_, err := p.open().Publish(t.Context(), numberedModel(7), entry(7, store.Promoted), 1)
	assert.ErrorContains(t, err, "but no index")
	_, err = place{t, other}.open().State(t.Context())
	assert.ErrorContains(t, err, "this is a file")
}

// memory is a backend with an index and no files.
type memory struct {
	store.Backend
	index []byte
}

func (m *memory) ReadIndex(context.Context) ([]byte, error) { return m.index, nil }
func (m *memory) Names(context.Context) ([]string, error)   { return nil, nil }

func (m *memory) SwapIndex(_ context.Context, _, next []byte) (bool, error) {
	m.index = next
	return true, nil
}

func (m *memory) Get(_ context.Context, name string) ([]byte, error) {
	if !filepath.IsLocal(name) || filepath.Base(name) != name {
		panic("a path outside the store: " + name)
	}
	return os.ReadFile(filepath.Join("testdata", "format1", name))
}

// FuzzIndex holds that whatever index is read, no change of it gives one that cannot be.
func FuzzIndex(f *testing.F) {
	_, index := pinned(f)
	f.Add(index, "2")
	f.Add([]byte(`{"format":1,"last":1,"versions":[{"number":1,"status":"refused"}],"hold":{}}`), "serving")
	f.Fuzz(func(t *testing.T, index []byte, name string) {
		s := store.New("fuzz", &memory{index: index})
		if _, err := s.State(t.Context()); err != nil {
			return
		}
		for _, action := range []string{"rollback", "promote", "reject", "release", "refuse"} {
			_ = perform(t.Context(), s, 0, []string{action, name})
			state, err := s.State(t.Context())
			require.NoError(t, err, action)
			_, serves := state.Serving()
			require.Equal(t, len(state.Line) > 0, serves, summary(state))
		}
	})
}
