package compat_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const serviceSource = `
-- cmd/tool/main.go --
package main
import "example.com/tool/internal/operate"
func main() {
	os.Getenv("WINDROW_TOKEN")
	for _, model := range []string{"/m", "/m/{version}"} {
		s.Handle("POST "+model+"/infer", infer)
	}
	s.Handle("/", notFound)
	s.Handle("GET /page/state", state)
	log.Handle(ctx, record)
	prometheus.NewCounterVec(prometheus.CounterOpts{Name: "windrow_calls_total", ConstLabels: Labels{"zone": z}}, []string{"code"})
}
-- internal/operate/operate.go --
package operate
var lag = declare(gauge, "lag", "Help.", "topic", "node")
func Mount() { s.HandleOpen("GET /healthz", probe) }
-- bench/main.go --
package main
func main() { os.Getenv("WINDROW_PYTHON") }
`

func TestRoutesMetricsAndVariablesAreFound(t *testing.T) {
	facts, err := readTree(t, serviceSource).Service("cmd/tool")
	require.NoError(t, err)
	require.ElementsMatch(t, []string{
		"metric windrow_calls_total{code,zone} is a counter", "metric windrow_lag{node,topic} is a gauge",
		"route GET /healthz", "route GET /healthz needs no token", "route POST /m/infer", "route POST /m/{version}/infer",
		"variable WINDROW_TOKEN",
	}, lines(facts))

	for _, literal := range []string{`"GET /healthz"`, `"lag"`, `"topic"`, `"windrow_calls_total"`, `"/m"`} {
		_, err := readTree(t, strings.Replace(serviceSource, literal, "computed()", 1)).Service("cmd/tool")
		require.ErrorContains(t, err, "cannot list this", literal)
	}
}
