package serve

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"

	"github.com/windrowml/windrow/internal/httpserver"
)

// handle skips the network, on which a server that stops reading may reset the connection before its reply is read.
func handle(s *Server, parse parser, body io.Reader, headers ...string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(http.MethodPost, "/", body), httptest.NewRecorder()
	request.SetPathValue("name", s.Name)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	s.scoring("test", parse).ServeHTTP(reply, request)
	return reply
}

func TestLimitsOfABody(t *testing.T) {
	o := tinyOptions(t)
	o.MaxBodyBytes = 4 * smallBytes
	s := open(t, o)
	check := func(reply *httptest.ResponseRecorder, status int, text string) {
		t.Helper()
		assert.Equal(t, status, reply.Code)
		assert.Contains(t, reply.Body.String(), text)
	}
	largest := "\ufeff{}" + strings.Repeat(" ", 4*smallBytes-5)
	check(handle(s, parsePlain, strings.NewReader(largest)), 200, `{"prediction":12}`)
	check(handle(s, parsePlain, strings.NewReader(largest+" ")), 413, "over the limit of 262144 bytes")
	check(handle(s, parsePlain, io.MultiReader(strings.NewReader(largest+" "))), 413, "over the limit of 262144 bytes") // of unknown length
	check(handle(s, parsePlain, iotest.ErrReader(os.ErrDeadlineExceeded)), 408, "did not arrive within 1m0s")
	check(handle(s, parsePlain, iotest.ErrReader(io.ErrUnexpectedEOF)), 400, "cannot read the body")
	check(handle(s, parsePlain, strings.NewReader("{}"), "Content-Encoding", "gzip"), 415, "uncompressed")
	for _, parse := range []parser{parsePlain, s.parseInfer} {
		check(handle(s, parse, strings.NewReader(`{"a":`+strings.Repeat("[", 100_000))), 400, "nested over 64 levels")
	}
	check(handle(s, s.parseInfer, strings.NewReader(`{"inputs":[`+strings.Repeat("0,", 100_000))), 413, "too many tensors")
	assert.Zero(t, s.memory.held.Load())

	s.memory.held.Store(s.memory.limit)
	check(handle(s, parsePlain, strings.NewReader(largest)), 429, "too many large requests")
	check(handle(s, parsePlain, strings.NewReader(strings.Repeat("{}", 5000))), 429, "too many large requests") // for its reply
	check(handle(s, parsePlain, strings.NewReader("{}")), 200, `{"prediction":12}`)
}

func TestARefusedBodyIsReadToItsEndUnlessTheClientAsksFirst(t *testing.T) {
	o := tinyOptions(t)
	o.MaxBodyBytes = 10
	s := open(t, o)
	for expect, unread := range map[string]int{"": 0, "100-continue": 100} {
		body := strings.NewReader(strings.Repeat(" ", 100))
		assert.Equal(t, http.StatusRequestEntityTooLarge, handle(s, parsePlain, body, "Expect", expect).Code)
		assert.Equal(t, unread, body.Len())
	}
}

func TestWideRowsLowerTheLimitOnRows(t *testing.T) {
	o := tinyOptions(t, "contributions", "leaves")
	o.MaxRows = 1 << 30
	assert.Equal(t, maxValues/(2+1+3+2), open(t, o).batcher.Load().maxRows)
}

func TestATokenGuardsAllButProbes(t *testing.T) {
	o := tinyOptions(t)
	o.Pprof = true
	c := listen(t, open(t, o), httpserver.Config{Token: "sesame"})
	for _, path := range []string{"/healthz", "/readyz", "/v2/health/live", "/v2/health/ready", "/v2/models/tiny/ready"} {
		assert.Regexp(t, "^200 ", c.get(path), path)
	}
	for _, path := range []string{"/", "/metrics", "/debug/pprof/", "/v2", "/v2/models/tiny"} {
		assert.Regexp(t, "^401 ", c.get(path), path)
	}
	for _, path := range []string{"/score", "/v2/models/tiny/infer", "/v2/models/tiny/versions/1/infer"} {
		assert.Regexp(t, "^401 ", c.post(path, "{}"), path)
	}
	assert.Equal(t, `200 {"prediction":12}`, c.post("/score", "{}", "Authorization", "Bearer sesame"))
}
