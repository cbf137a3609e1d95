// Package operate serves what the people on call for a process ask of it: probes, metrics, profiles and a job's page.
//
// Nothing is counted here. Each scrape takes one [observe.Snapshot] and turns it into metrics, so a series goes when its
// partition or its model does, and the page and the metrics cannot disagree.
package operate

import (
	"io"
	"net/http"
	"net/http/pprof"
	"runtime"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/windrowml/windrow/internal/httpserver"
)

// Process is what a job and a model server both have to show.
type Process struct {
	// Version is Windrow's.
	Version string
	// Metrics are served beside those of the Go runtime and the process.
	Metrics []prometheus.Collector
	// Faults says why the process is past mending, and may be nil. Obstacles says why it is not ready.
	// Anybody may read their reasons, with no token.
	Faults, Obstacles func() []string
	Pprof             bool
}

// Mount adds /healthz, /readyz and /metrics, and if it is asked for, /debug/pprof/.
func Mount(s *httpserver.Server, p Process) {
	s.HandleOpen("GET /healthz", probe(p.Faults))
	s.HandleOpen("GET /readyz", probe(p.Obstacles))
	// Compressing a few kilobytes would take a megabyte of tables.
	s.Handle("GET /metrics", promhttp.HandlerFor(p.registry(), promhttp.HandlerOpts{DisableCompression: true}))
	if p.Pprof {
		for name, handler := range map[string]http.HandlerFunc{"": pprof.Index, "profile": pprof.Profile, "trace": pprof.Trace} {
			s.Handle("GET /debug/pprof/"+name, handler)
		}
	}
}

func (p Process) registry() *prometheus.Registry {
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "windrow_build_info", Help: "Always 1. Its labels describe the binary.",
		ConstLabels: prometheus.Labels{"version": p.Version, "goversion": runtime.Version()},
	})
	build.Set(1)
	registry := prometheus.NewRegistry()
	registry.MustRegister(build, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "windrow_ready", Help: ready.help}, func() float64 {
		return truth(len(p.Obstacles()) == 0)
	}))
	registry.MustRegister(p.Metrics...)
	return registry
}

func probe(problems func() []string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		answer := "ok"
		if problems != nil {
			if found := problems(); len(found) > 0 {
				w.WriteHeader(http.StatusServiceUnavailable)
				answer = strings.Join(found, "\n")
			}
		}
		_, _ = io.WriteString(w, answer+"\n") // fails only if the client has gone
	}
}
