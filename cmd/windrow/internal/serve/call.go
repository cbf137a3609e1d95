package serve

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/httpserver"
)

const (
	// heldBodies is how many bodies of the largest size may be in memory at once.
	heldBodies = 32
	// A body of up to smallBytes is never refused for the size of others, and its buffer is kept for a later call.
	smallBytes = 64 << 10
)

// request is one protocol's view of a body. Its methods run in a worker.
type request interface {
	// decode adds the rows. After an error, the caller takes back any that it did add.
	decode(*arrowio.Decoder) error
	// answer writes the call's reply.
	answer(*call, *scored) error
}

// call is a request on its way through a worker and back.
type call struct {
	body    bytes.Buffer
	request request
	// outputs are the places of the results that it wants.
	outputs []int
	// rows is an upper bound until they are decoded. first is their place in the batch.
	first, rows int

	reply []byte
	// jsonBytes is the length of the reply's JSON if binary tensors follow it, and otherwise 0.
	jsonBytes int

	done      chan error
	timer     *time.Timer
	abandoned atomic.Bool
}

var calls = sync.Pool{New: func() any { return newCall() }}

func newCall() *call {
	c := &call{done: make(chan error, 1), timer: time.NewTimer(time.Hour)}
	c.timer.Stop()
	return c
}

func (c *call) recycle() {
	if !c.abandoned.Load() && c.body.Cap() <= smallBytes && cap(c.reply) <= smallBytes {
		c.body.Reset()
		c.request, c.reply, c.jsonBytes = nil, c.reply[:0], 0
		calls.Put(c)
	}
}

// parser sets the request, outputs and rows of a call whose body has been read.
type parser func(*scorer, *http.Request, *call) error

// scoring returns the handler of a route that scores.
func (s *Server) scoring(protocol string, parse parser) http.Handler {
	count := s.metrics.counter(protocol)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began, c := time.Now(), calls.Get().(*call)
		defer c.recycle()
		body := meteredBody{Reader: http.MaxBytesReader(w, r.Body, s.MaxBodyBytes), server: s}
		defer body.release()
		status := http.StatusOK
		if err := s.score(r, &body, c, parse, began); err != nil {
			status = s.refuse(w, err)
		} else {
			c.write(w)
		}
		count(status, time.Since(began))
	})
}

func (s *Server) score(r *http.Request, body io.Reader, c *call, parse parser, began time.Time) error {
	if err := s.read(r, body, &c.body); err != nil {
		return err
	}
	b := s.batcher.Load()
	if b == nil {
		return errNoModel
	}
	if err := parse(b.scorer, r, c); err != nil {
		return err
	}
	if c.rows > b.maxRows {
		return refusef(http.StatusRequestEntityTooLarge, "%d rows, over the limit of %d for one request", c.rows, b.maxRows)
	}
	return b.do(c, s.Timeout-time.Since(began))
}

func (s *Server) read(r *http.Request, body io.Reader, into *bytes.Buffer) (err error) {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return refusef(http.StatusUnsupportedMediaType, "Content-Encoding %.20q is not supported; send the body uncompressed", encoding)
	}
	if r.ContentLength <= s.MaxBodyBytes {
		if _, err = into.ReadFrom(body); err == nil {
			return nil
		}
	}
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge || err == nil:
		return refusef(http.StatusRequestEntityTooLarge, "the body is over the limit of %d bytes", s.MaxBodyBytes)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return refusef(http.StatusRequestTimeout, "the body did not arrive within %v", s.Timeout)
	case errors.Is(err, errMemoryFull):
		return err
	}
	return badRequestf("cannot read the body: %v", err)
}

// meteredBody counts bytes as they arrive, so a client that only announces a large body takes no room from others.
type meteredBody struct {
	io.Reader
	server *Server
	held   int64
}

func (m *meteredBody) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.held += int64(n)
	if total := m.server.heldBytes.Add(int64(n)); m.held > smallBytes && total > heldBodies*max(m.server.MaxBodyBytes, DefaultMaxBodyBytes) {
		return n, errMemoryFull
	}
	return n, err
}

func (m *meteredBody) release() { m.server.heldBytes.Add(-m.held) }

var jsonType = []string{"application/json"}

func (c *call) write(w http.ResponseWriter) {
	header := w.Header()
	if header["Content-Type"] = jsonType; c.jsonBytes > 0 {
		header.Set("Content-Type", "application/octet-stream")
		header.Set(jsonLengthHeader, strconv.Itoa(c.jsonBytes))
	}
	header["Content-Length"] = []string{strconv.Itoa(len(c.reply))}
	_, _ = w.Write(c.reply) // fails only if the client has gone
}

// refuse answers with an error, and returns its status.
func (s *Server) refuse(w http.ResponseWriter, err error) int {
	r, ok := errors.AsType[*refusal](err)
	if !ok {
		s.Env.Logger.Error("cannot score a request", "cause", err)
		r = &refusal{http.StatusInternalServerError, err.Error()}
	}
	switch r.status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case http.StatusMethodNotAllowed:
		w.Header().Set("Allow", http.MethodPost)
	}
	httpserver.Error(w, r.status, r.message)
	return r.status
}
