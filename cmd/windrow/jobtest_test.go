package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/cmd/windrow/internal/jobtest"
	"github.com/windrowml/windrow/cmd/windrow/internal/lines"
	"github.com/windrowml/windrow/pipeline"
)

// Any text is cases or a list of problems.
func FuzzTestFile(f *testing.F) {
	f.Add("cases: {a: {given: [{in: [{$key: 1, x: [.nan, {y: '1'}]}, raw]}], expect: {out: f.csv}, error: x}}")
	f.Add("x-a: &a {env: {A: 1}, ignore: [t], tolerance: 1}\ncases: {a: {<<: *a, expect: {out: []}}}")
	path := filepath.Join(f.TempDir(), "job.test.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		cases, err := jobtest.Load(path)
		_, isListed := errors.AsType[*pipeline.JobError](err)
		assert.NotEqual(t, len(cases) > 0, isListed, err)
	})
}

func TestJSONLinesAreToldFromOtherInput(t *testing.T) {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, err := w.Write([]byte("{}\n{}\n"))
	require.NoError(t, errors.Join(err, w.Close()))
	for _, input := range []string{"{}\r\n\r\n{}", "\uFEFF{}\n\uFEFF{}\n", "\xff\xfe{\x00}\x00\n\x00{\x00}\x00", compressed.String()} {
		var got []string
		require.NoError(t, lines.Each(bytes.NewBufferString(input), func(_ int, line []byte) error {
			got = append(got, string(line))
			return nil
		}))
		assert.Equal(t, []string{"{}", "{}"}, got)
		assert.True(t, lines.AreJSON([]byte(input)))
	}
	assert.True(t, lines.AreJSON([]byte("{\"id\": oops\n{}\n")))
	for _, other := range []string{"", "a,b\n", "[{}]", "{\n \"a\": 1\n}", "{\n \"cut\": ", "{\"a\": 1,\n \"b\": 2}", "{} {}", "PAR1"} {
		assert.False(t, lines.AreJSON([]byte(other)), other)
	}
}
