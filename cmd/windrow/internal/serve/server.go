package serve

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/windrowml/windrow/internal/httpserver"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/internal/operate"
	"github.com/windrowml/windrow/pipeline"
)

// The limits of a server whose user names none.
const (
	DefaultMaxBodyBytes = 8 << 20
	DefaultMaxRows      = 10_000
	DefaultMaxQueue     = 4096
)

// linger is how long a server that is stopping waits for one more request on a connection that is open.
const linger = time.Second

// Options describes a server. The limits must be positive.
type Options struct {
	Model Model
	// Name is the model's in the paths of the Open Inference protocol. Empty means that of its file or store.
	Name string
	// Release is Windrow's version.
	Release string
	// Workers is the most batches that are scored side by side. Zero means one for each CPU.
	Workers           int
	MaxBodyBytes      int64
	MaxRows, MaxQueue int
	// Timeout bounds a request, from its headers until it has been scored.
	Timeout time.Duration
	Pprof   bool
	// Env needs its Logger.
	Env pipeline.Env
}

// Server is a model and its routes.
type Server struct {
	Options
	// batcher is nil until there is a model.
	batcher  atomic.Pointer[batcher]
	recorder *observe.Recorder
	metrics  *metrics
	memory   budget
}

// Open loads the model, unless it is in a store that has none yet. The caller closes the server.
func Open(ctx context.Context, o Options) (*Server, error) {
	o.Name, o.Workers = cmp.Or(o.Name, o.Model.name()), cmp.Or(o.Workers, runtime.GOMAXPROCS(0))
	s := &Server{Options: o, recorder: observe.NewRecorder()}
	s.metrics, s.memory.limit = newMetrics(s.queued), heldBodies*max(o.MaxBodyBytes, DefaultMaxBodyBytes)
	file, err := o.Model.load(ctx)
	if err == nil && file != nil {
		err = s.begin(ctx, file)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Server) begin(ctx context.Context, file *modelfile.File) error {
	sc, err := s.openScorer(ctx, file)
	if err != nil {
		return err
	}
	b := newBatcher(sc, s.MaxQueue, s.metrics)
	if err := b.start(s.Workers); err != nil {
		return errors.Join(err, b.close())
	}
	s.batcher.Store(b)
	s.Env.Logger.Info("loaded a model", "name", s.Name, versionColumn, s.servingVersion(), "columns", sc.inputs.NumFields())
	return nil
}

// Close frees the model.
func (s *Server) Close() error {
	if b := s.batcher.Swap(nil); b != nil {
		return b.close()
	}
	return nil
}

// Run answers on a listener until stop is closed, and then until the requests under way have their replies, or ctx ends.
// It shuts the listener down.
func (s *Server) Run(ctx context.Context, listener *httpserver.Server, stop <-chan struct{}) error {
	s.mount(listener)
	listener.Start()
	awaiting, giveUp := context.WithCancel(ctx)
	failed := make(chan error, 1)
	go func() {
		defer close(failed)
		if err := s.awaitModel(awaiting); awaiting.Err() == nil {
			failed <- err
		}
	}()
	var err error
	select {
	case <-stop:
		s.Env.Logger.Info("stopping once the requests under way are answered; a second signal aborts")
	case <-listener.Done():
	case err = <-failed:
	}
	giveUp()
	lingering, cancel := context.WithTimeout(ctx, linger)
	defer cancel()
	listener.Drain(lingering)
	return errors.Join(err, listener.Shutdown(ctx), <-failed)
}

// awaitModel returns when ctx ends, or if the first model of a store that was empty cannot be served.
func (s *Server) awaitModel(ctx context.Context) error {
	if s.batcher.Load() == nil {
		s.Env.Logger.Info("the store has no model yet, so the server is not ready until it does", "store", s.Model.Path)
		file, err := s.Model.await(ctx)
		if err == nil {
			err = s.begin(ctx, file)
		}
		if err != nil {
			return err
		}
	}
	<-ctx.Done()
	return nil
}

func (s *Server) mount(listener *httpserver.Server) {
	operate.Mount(listener, operate.Process{
		Version: s.Release, Pprof: s.Pprof, Obstacles: s.obstacles,
		Metrics: append(s.metrics.collectors(), operate.StepCollector(s.recorder)),
	})
	listener.HandleOpen("GET /v2/health/live", s.describing(describeLiveness))
	listener.HandleOpen("GET /v2/health/ready", s.describing(s.describeReadiness))
	listener.Handle("POST /score", s.scoring("json", parsePlain))
	listener.Handle("/score", s.describing(needsPost))
	listener.Handle("GET /v2", s.describing(s.describeServer))
	listener.Handle("GET /v2/{$}", s.describing(s.describeServer))
	infer := s.scoring("open_inference", s.parseInfer)
	for _, model := range []string{"/v2/models/{name}", "/v2/models/{name}/versions/{version}"} {
		listener.Handle("GET "+model, s.describing(s.describeModel))
		listener.HandleOpen("GET "+model+"/ready", s.describing(s.describeModelReadiness))
		listener.Handle("POST "+model+"/infer", infer)
		listener.Handle(model+"/infer", s.describing(needsPost))
	}
	listener.Handle("/", s.describing(func(*http.Request) (any, error) {
		return nil, refusef(http.StatusNotFound, "no such route; POST rows to /score or tensors to /v2/models/%s/infer, or GET /v2/models/%[1]s for the columns", s.Name)
	}))
}

func needsPost(r *http.Request) (any, error) {
	return nil, refusef(http.StatusMethodNotAllowed, "this route takes POST, not %.20s", r.Method)
}

func (s *Server) obstacles() []string {
	if s.batcher.Load() == nil {
		return []string{errNoModel.Error()}
	}
	return nil
}

func (s *Server) queued() int {
	if b := s.batcher.Load(); b != nil {
		return len(b.queue)
	}
	return 0
}

// servingVersion returns "" while there is no model.
func (s *Server) servingVersion() string {
	for _, node := range s.recorder.Snapshot().Nodes {
		if node.Scoring != nil {
			return node.Scoring.Models[0].Version
		}
	}
	return ""
}
