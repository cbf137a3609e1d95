package operate

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/windrowml/windrow/internal/httpserver"
	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/internal/page"
)

// lastRequests is how long the requests under way may hold up the end of a job.
const lastRequests = 250 * time.Millisecond

// ServeJob adds a job's routes to a server and starts it. The job is to be started under the context that it returns.
// Stop closes the server.
func ServeJob(ctx context.Context, s *httpserver.Server, version string, pprof bool) (observed context.Context, stop func()) {
	recorder := observe.NewRecorder()
	Mount(s, Process{
		Version: version, Pprof: pprof, Metrics: []prometheus.Collector{jobCollector(recorder.Snapshot)},
		Obstacles: recorder.Obstacles,
		Faults: func() []string {
			if recorder.Phase() == observe.Failed {
				return []string{string(observe.Failed)}
			}
			return nil
		},
	})
	sampling, stopSampling := context.WithCancel(ctx)
	sampled := page.Mount(sampling, s, recorder.Snapshot)
	s.Start()
	return observe.With(ctx, recorder), func() {
		ctx, cancel := context.WithTimeout(context.Background(), lastRequests)
		defer cancel()
		_ = s.Shutdown(ctx) // a scrape that is cut short is no failure of the job
		stopSampling()
		sampled()
	}
}
