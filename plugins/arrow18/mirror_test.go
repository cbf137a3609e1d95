package arrow18_test

import (
	"flag"
	"go/format"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "write internal/to18 from internal/to15")

func TestTheDirectionsMirrorEachOther(t *testing.T) {
	const older, newer = "github.com/apache/arrow/go/v15", "github.com/apache/arrow-go/v18"
	mirror := strings.NewReplacer(older, newer, newer, older, "to15", "to18", `"v15"`, `"v18"`)
	sources, err := filepath.Glob("internal/to15/*.go")
	require.NoError(t, err)
	require.NotEmpty(t, sources)
	for _, source := range sources {
		text, err := os.ReadFile(source)
		require.NoError(t, err)
		want, err := format.Source([]byte("// Code generated from ../to15 by go generate. DO NOT EDIT.\n\n" + mirror.Replace(string(text))))
		require.NoError(t, err)
		if *update {
			require.NoError(t, os.WriteFile(mirror.Replace(source), want, 0o600))
		}
		got, err := os.ReadFile(mirror.Replace(source))
		require.NoError(t, err)
		require.Equal(t, string(want), string(got), "run go generate")
	}
}
