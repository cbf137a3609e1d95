package arrowio_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/testenv"
)

func TestFilesAgreeWithPyArrow(t *testing.T) {
	python, dir := testenv.Python(t, "pyarrow"), t.TempDir()
	rec := recordOf(t, everySchema, everyValue)
	for _, name := range []string{"ours.parquet", "ours.arrow", "ours.arrows"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), write(t, name, rec), 0o600))
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "local.parquet"), write(t, "local.parquet", localTime(t)), 0o600))
	output, err := exec.CommandContext(t.Context(), python, "testdata/interop.py", dir).CombinedOutput()
	require.NoError(t, err, string(output))

	const want = `{"id":9007199254740993,"s":"é","kind":"a","price":12345678901234567890.12,"at":"2024-01-31T09:30:00Z","local":"2024-01-31T09:30:00","u":{"n":1},"l":[0.5],"ok":true,"none":null}
{"id":null,"s":null,"kind":"b","price":null,"at":null,"local":null,"u":null,"l":null,"ok":null,"none":null}
{"id":3,"s":"","kind":null,"price":-0.01,"at":null,"local":null,"u":{"n":null},"l":[],"ok":false,"none":null}
`
	paths, err := filepath.Glob(filepath.Join(dir, "theirs*"))
	require.NoError(t, err)
	require.Len(t, paths, 8)
	for _, path := range paths {
		file, err := os.Open(path)
		require.NoError(t, err)
		got := read(t, file, path, arrowio.ReadOptions{})
		assert.NoError(t, got.err, path)
		assert.Equal(t, want, got.rows, path)
		require.NoError(t, file.Close())
	}
	lz4, err := os.ReadFile(filepath.Join(dir, "lz4.parquet"))
	require.NoError(t, err)
	assert.ErrorContains(t, read(t, bytes.NewReader(lz4), "-", arrowio.ReadOptions{}).err, "compression is not supported")
}

func localTime(t *testing.T) arrow.Record {
	schema := arrow.NewSchema([]arrow.Field{{Name: "at", Type: &arrow.TimestampType{Unit: arrow.Microsecond}}}, nil)
	rec, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"at": "2024-01-31T09:30:00"}]`))
	require.NoError(t, err)
	return rec
}

func TestParquetKeepsLocalTimesLocal(t *testing.T) {
	file := write(t, "local.parquet", localTime(t))
	assert.JSONEq(t, `{"at":"2024-01-31T09:30:00"}`, read(t, bytes.NewReader(file), "-", arrowio.ReadOptions{}).rows)
}
