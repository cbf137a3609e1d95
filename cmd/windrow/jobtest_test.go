package main

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/cmd/windrow/internal/jobtest"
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
