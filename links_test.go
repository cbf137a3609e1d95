package windrow_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
)

const module = "github.com/windrowml/windrow"

// heavy names, for each thing that a scoring program must not link, the starts of its packages' paths.
var heavy = map[string][]string{
	"Kafka":  {"github.com/twmb/franz-go", "github.com/segmentio/kafka-go", module + "/connectors"},
	"Pebble": {"github.com/cockroachdb"},
	"CUDA":   {"gorgonia.org", module + "/gpu/internal/cuda"},
}

func linked(t *testing.T, args ...string) (found []string) {
	list := exec.Command(testenv.Program(t, "go"), append([]string{"list", "-deps"}, args...)...)
	list.Stderr = t.Output()
	out, err := list.Output()
	require.NoError(t, err)
	for thing, starts := range heavy {
		for _, start := range starts {
			if strings.Contains("\n"+string(out), "\n"+start) {
				found = append(found, thing)
				break
			}
		}
	}
	return found
}

func TestAProgramThatOnlyScoresLinksNoKafkaPebbleOrCUDA(t *testing.T) {
	assert.Empty(t, linked(t, "-tags=cuda", ".", "./model", "./boost/kernel"), "whatever the tags")
	assert.Empty(t, linked(t, "-tags=", "./operators", "./pipeline", "./model/...", "./boost/..."), "with the score operator")
	assert.ElementsMatch(t, linked(t, "-tags=", "./builtin"), []string{"Kafka", "Pebble"}, "the check can fail")
}
