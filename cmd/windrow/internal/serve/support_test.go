package serve

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/httpserver"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/pipeline"
)

// tinyText is a model that gives 1, or 2 if size is over 5 or missing, plus 10, or 20 if colour is red.
func tinyText(t testing.TB) string {
	text, err := os.ReadFile(testenv.Root(t, "cmd", "windrow", "testdata", "models", "tiny.txt"))
	require.NoError(t, err)
	return string(text)
}

func versionOf(text string) string { return modelfile.Digest([]byte(text))[:12] }

// replaceFile never leaves a part of the content at the path.
func replaceFile(t testing.TB, path, content string) {
	require.NoError(t, os.WriteFile(path+".new", []byte(content), 0o600))
	require.NoError(t, os.Rename(path+".new", path))
}

func optionsFor(path string, emit ...string) Options {
	return Options{
		Model:   Model{Settings: modelfile.Settings{Path: path}, Emit: append([]string{"prediction"}, emit...), Poll: 5 * time.Millisecond},
		Release: "v0.0.1", Workers: 2, MaxBodyBytes: DefaultMaxBodyBytes, MaxRows: DefaultMaxRows, MaxQueue: 100, Timeout: time.Minute,
		Env: pipeline.Env{Logger: slog.New(slog.DiscardHandler)},
	}
}

func tinyOptions(t testing.TB, emit ...string) Options {
	path := filepath.Join(t.TempDir(), "tiny.txt")
	replaceFile(t, path, tinyText(t))
	return optionsFor(path, emit...)
}

func open(t testing.TB, o Options) *Server {
	s, err := Open(t.Context(), o)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

// client talks to a server that runs until the test ends.
type client struct {
	*Server
	url  string
	http *http.Client
}

func start(t testing.TB, o Options) client { return listen(t, open(t, o), httpserver.Config{}) }

func listen(t testing.TB, s *Server, cfg httpserver.Config) client {
	cfg.Listen, cfg.Timeout = "127.0.0.1:0", time.Minute
	listener, err := httpserver.Listen(cfg)
	require.NoError(t, err)
	c := client{s, listener.URL(), &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 8}}}
	stop, done := make(chan struct{}), make(chan error)
	go func() { done <- s.Run(context.Background(), listener, stop) }()
	t.Cleanup(func() {
		c.http.CloseIdleConnections()
		close(stop)
		assert.NoError(t, <-done)
	})
	return c
}

// send returns the status and the reply as one text. Headers are pairs of name and value.
func (c client) send(method, path string, body io.Reader, headers ...string) (string, http.Header) {
	request, err := http.NewRequest(method, c.url+path, body)
	if err != nil {
		return err.Error(), nil
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := c.http.Do(request)
	if err != nil {
		return err.Error(), nil
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error(), nil
	}
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSuffix(string(reply), "\n")), response.Header
}

func (c client) post(path, body string, headers ...string) string {
	reply, _ := c.send(http.MethodPost, path, strings.NewReader(body), headers...)
	return reply
}

func (c client) get(path string) string {
	reply, _ := c.send(http.MethodGet, path, nil)
	return reply
}

func eventually(t testing.TB, holds func() bool) {
	t.Helper()
	require.Eventually(t, holds, time.Minute, 2*time.Millisecond)
}
