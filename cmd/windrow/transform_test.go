package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/dlrcases"
)

func TestTransformPassesTheSharedCases(t *testing.T) {
	dlrcases.Each(t, func(t *testing.T, metadata, input []byte, labels bool) ([]byte, error) {
		path := filepath.Join(t.TempDir(), "model.meta")
		require.NoError(t, os.WriteFile(path, metadata, 0o600))
		var out bytes.Buffer
		cmd := newRootCommand()
		cmd.SetArgs([]string{"transform", "--metadata", path, "--labels=" + strconv.FormatBool(labels)})
		cmd.SetIn(bytes.NewReader(input))
		cmd.SetOut(&out)
		cmd.SetErr(t.Output())
		err := cmd.ExecuteContext(t.Context())
		return out.Bytes(), err
	})
}
