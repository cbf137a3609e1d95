package expression

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
)

func TestTheManualListsExactlyTheFunctionsAndCauses(t *testing.T) {
	manual, err := os.ReadFile(testenv.Root(t, "docs", "expressions.md"))
	require.NoError(t, err)
	listed := map[string]bool{}
	for _, call := range regexp.MustCompile(`(\.?\w+)\(`).FindAllStringSubmatch(string(manual), -1) {
		listed[call[1]] = true
	}
	assert.Equal(t, functionNames(), slices.Sorted(maps.Keys(listed)))
	for _, name := range causeNames {
		assert.Contains(t, string(manual), "| `"+name+"` |")
	}
}
