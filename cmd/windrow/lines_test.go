package main

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/cmd/windrow/internal/lines"
)

func gatherLines(each func(io.Reader, func(int, []byte) error) error, input string) (got []string, _ error) {
	err := each(iotest.OneByteReader(strings.NewReader(input)), func(_ int, line []byte) error {
		got = append(got, string(line))
		return nil
	})
	return got, err
}

func TestJSONLinesAreToldFromOtherInput(t *testing.T) {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, err := w.Write([]byte("{}\n{}\n"))
	require.NoError(t, errors.Join(err, w.Close()))
	for _, input := range []string{"{}\r\n\r\n{}", "\uFEFF{}\n\uFEFF{}\n", "\xff\xfe{\x00}\x00\n\x00{\x00}\x00", compressed.String()} {
		got, err := gatherLines(lines.Each, input)
		require.NoError(t, err)
		assert.Equal(t, []string{"{}", "{}"}, got)
		assert.True(t, lines.AreJSON([]byte(input)))
	}
	assert.True(t, lines.AreJSON([]byte("{\"id\": oops\n{}\n")))
	for _, other := range []string{"", "a,b\n", "[{}]", "{\n  ", "{\n \"a\": 1\n}", "{\n \"cut\": ", "{\"a\": 1,\n \"b\": 2}", "{} {}", "PAR1"} {
		assert.False(t, lines.AreJSON([]byte(other)), other)
	}
}

func TestALineMayStartLikeCompressedData(t *testing.T) {
	got, err := gatherLines(lines.Each, "(\xb5m)\n")
	require.NoError(t, err)
	assert.Equal(t, []string{"(\xb5m)"}, got)
}

func TestObjectsAreFoundInAnyLayout(t *testing.T) {
	for _, input := range []string{`[{"a": [1]}, {}]`, "\uFEFF [ {\"a\":\n[1]} ]\n[] [{}]\n", "{\"a\":[1]}\r{}"} {
		got, err := gatherLines(lines.EachObject, input)
		require.NoError(t, err, input)
		assert.Equal(t, []string{`{"a":[1]}`, "{}"}, got)
		assert.True(t, lines.AreObjects([]byte(input)))
	}
	for _, input := range []string{"[{}", "[{},", "[{},]", "[{} {}]", "[{}}", "{} ]", "{},{}", `[{}, {"a"`, "{} x"} {
		got, err := gatherLines(lines.EachObject, input)
		require.ErrorContains(t, err, "object 2 is malformed", input)
		assert.Equal(t, []string{"{}"}, got)
	}
	assert.False(t, lines.AreObjects([]byte("[id],[amount]\n")))
}
