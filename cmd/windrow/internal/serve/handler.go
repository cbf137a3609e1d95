package serve

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/windrowml/windrow/internal/httpserver"
)

// mostDiscarded bounds what is read of a body after it has been refused.
const mostDiscarded = 64 << 20

// parser sets the request, outputs and rows of a call whose body has been read.
type parser func(*scorer, *http.Request, *call) error

// scoring returns the handler of a route that scores.
func (s *Server) scoring(protocol string, parse parser) http.Handler {
	count := s.metrics.counter(protocol)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := s.newCall(r.Context())
		began, status := c.began, http.StatusOK
		err := s.score(w, r, c, parse)
		if err != nil {
			status = s.refuse(w, err)
		} else {
			writeReply(w, c)
		}
		if !errors.Is(err, errTimeout) {
			c.recycle()
		}
		count(status, time.Since(began))
	})
}

func (s *Server) score(w http.ResponseWriter, r *http.Request, c *call, parse parser) error {
	if err := s.read(w, r, c); err != nil {
		c.body = bytes.Buffer{} // others may need its room meanwhile
		c.share.release()
		discardBody(r)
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
	// A few bytes of rows can ask for megabytes of contributions, which stay until the client has read them.
	if err := c.share.take(b.replyValues(c) * valueBytes); err != nil {
		return err
	}
	select {
	case b.queue <- c:
		return c.await(s.Timeout)
	default:
		return errQueueFull
	}
}

func (s *Server) read(w http.ResponseWriter, r *http.Request, c *call) (err error) {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return refusef(http.StatusUnsupportedMediaType, "Content-Encoding %.20q is not supported; send the body uncompressed", encoding)
	}
	if r.ContentLength <= s.MaxBodyBytes {
		if _, err = c.body.ReadFrom(meteredBody{http.MaxBytesReader(w, r.Body, s.MaxBodyBytes), &c.share}); err == nil {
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

// discardBody lets a refusal reach clients such as Python's, which read nothing until they have sent everything, and
// would see only a broken pipe. One that asks before it sends needs no such help.
func discardBody(r *http.Request) {
	if r.ContentLength <= mostDiscarded && r.Header.Get("Expect") == "" {
		_, _ = io.CopyN(io.Discard, r.Body, mostDiscarded) // the refusal stands however this ends
	}
}

var jsonType = []string{"application/json"}

func writeReply(w http.ResponseWriter, c *call) {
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
