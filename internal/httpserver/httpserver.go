// Package httpserver is the listener behind every route that Windrow serves: probes, metrics, the live page and
// `windrow serve`. It settles in one place where to listen, who may ask, and how long a client may take.
//
// The owner calls [Listen], adds routes, calls [Server.Start], and in the end [Server.Shutdown].
//
// A guarded route needs the bearer token, if there is one. With none, a server on loopback answers only requests that
// call it by a loopback name or by an address, as a web page could otherwise point a name of its own at 127.0.0.1 and
// read the answers. Beyond loopback, a server with no token warns and answers everybody: inside a cluster the network
// is often the guard.
package httpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// DefaultTimeout is the [Config.Timeout] of a server that names none.
const DefaultTimeout = 30 * time.Second

const (
	headerTimeout = 10 * time.Second
	// idleTimeout is above that of the usual load balancers, so that they close an idle connection first.
	idleTimeout    = 15 * time.Minute
	maxHeaderBytes = 64 << 10
	loopback       = "127.0.0.1"
)

// Config describes a server.
type Config struct {
	// Listen is HOST:PORT. With no host, as in ":8080" or "8080", it is loopback. Port 0 picks a free one.
	Listen string
	// Token guards the routes that [Server.Handle] adds, unless it is empty. See [ReadToken].
	Token string
	// Timeout bounds the reading of a request. Its answer must be written within twice that.
	Timeout time.Duration
	// Log may be nil.
	Log *slog.Logger
}

// Server is a bound port and its routes.
type Server struct {
	listener net.Listener
	routes   *http.ServeMux
	server   *http.Server
	guard    guard

	connections sync.WaitGroup
	draining    atomic.Bool

	started bool
	done    chan struct{}
	err     error
}

// Address returns listen as HOST:PORT, or an error that reads well after the name of a flag.
func Address(listen string) (string, error) {
	full := listen
	if !strings.Contains(full, ":") {
		full = ":" + full
	}
	host, port, err := net.SplitHostPort(full)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return "", fmt.Errorf("must be HOST:PORT or PORT, such as localhost:8080, not %q", listen)
	}
	return net.JoinHostPort(cmp.Or(host, loopback), port), nil
}

// Listen binds the port. Clients wait until [Server.Start].
func Listen(cfg Config) (*Server, error) {
	address, err := Address(cfg.Listen)
	if err != nil {
		return nil, fmt.Errorf("the address to listen on %w", err)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	return on(listener, address, cfg), nil
}

func on(listener net.Listener, address string, cfg Config) *Server {
	log, timeout := cmp.Or(cfg.Log, slog.New(slog.DiscardHandler)), cmp.Or(cfg.Timeout, DefaultTimeout)
	local := listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	if !local && cfg.Token == "" {
		log.Warn("listening beyond loopback with no token, so whoever can reach the port is answered; set "+TokenVariable, "address", address)
	}
	s := &Server{listener: listener, routes: http.NewServeMux(), guard: newGuard(cfg.Token, hostOf(address), local), done: make(chan struct{})}
	s.server = &http.Server{
		Handler: http.HandlerFunc(s.route), ConnState: s.count, MaxHeaderBytes: maxHeaderBytes, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: min(headerTimeout, timeout), ReadTimeout: timeout, WriteTimeout: 2 * timeout, IdleTimeout: idleTimeout,
	}
	return s
}

func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	if s.draining.Load() {
		w.Header().Set("Connection", "close")
	}
	s.routes.ServeHTTP(w, r)
}

func (s *Server) count(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		s.connections.Add(1)
	case http.StateClosed, http.StateHijacked:
		s.connections.Done()
	default:
	}
}

// Handle adds a guarded route, before or after Start. The pattern is one of [http.ServeMux], such as "GET /metrics".
func (s *Server) Handle(pattern string, handler http.Handler) {
	s.routes.Handle(pattern, s.guard.wrap(handler))
}

// HandleOpen adds a route that anybody may ask. It is for probes, and for files that are the same in every binary.
func (s *Server) HandleOpen(pattern string, handler http.Handler) { s.routes.Handle(pattern, handler) }

// Addr returns the HOST:PORT that was bound.
func (s *Server) Addr() string { return s.listener.Addr().String() }

// URL returns an address at which this machine reaches the server, with no slash at the end.
func (s *Server) URL() string {
	bound := s.listener.Addr().(*net.TCPAddr)
	if bound.IP.IsUnspecified() {
		return "http://" + net.JoinHostPort(loopback, strconv.Itoa(bound.Port))
	}
	return "http://" + bound.String()
}

// Start answers requests in the background.
func (s *Server) Start() {
	s.started = true
	go func() {
		defer close(s.done)
		if err := s.server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) && !s.draining.Load() {
			s.err = err
		}
	}()
}

// Done is closed once a started server accepts no more connections. If the listener failed, Shutdown says why.
func (s *Server) Done() <-chan struct{} { return s.done }

// Drain frees the port of a started server, and from then on tells each client to hang up after its reply. It returns
// when all have, or ctx ends. Shutdown alone closes a connection between two requests, when the next may be on its way.
func (s *Server) Drain(ctx context.Context) {
	s.draining.Store(true)
	_ = s.listener.Close() // it is closed already if it has failed
	<-s.done
	gone := make(chan struct{})
	go func() { // Shutdown ends it at the latest
		defer close(gone)
		s.connections.Wait()
	}()
	select {
	case <-gone:
	case <-ctx.Done():
	}
}

// Shutdown frees the port and waits for the requests under way. If ctx ends first, it cuts their connections and
// returns ctx's error. It may be called without Start.
func (s *Server) Shutdown(ctx context.Context) error {
	if !s.started {
		return s.listener.Close()
	}
	err := s.server.Shutdown(ctx)
	if err != nil {
		err = errors.Join(err, s.server.Close())
	}
	<-s.done
	return errors.Join(s.err, err)
}

// Error answers with {"error": message}, the shape that the Open Inference protocol asks for.
func Error(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"error": message}) // fails only if the client has gone
}
