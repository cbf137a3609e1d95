package httpserver

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var hello = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") })

func start(t *testing.T, cfg Config) *Server {
	cfg.Listen = "0"
	s, err := Listen(cfg)
	require.NoError(t, err)
	s.Handle("GET /guarded", hello)
	s.HandleOpen("GET /open", hello)
	s.Start()
	t.Cleanup(func() { assert.NoError(t, s.Shutdown(context.Background())) })
	return s
}

// ask returns the status, or 0 if there was no answer.
func ask(url, host, authorization string) int {
	request, _ := http.NewRequest(http.MethodGet, url, nil)
	request.Host, request.Close = host, true
	request.Header.Set("Authorization", authorization)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestAddress(t *testing.T) {
	for listen, want := range map[string]string{"80": "127.0.0.1:80", ":0": "127.0.0.1:0", "0.0.0.0:80": "0.0.0.0:80", "[::1]:80": "[::1]:80", "box:80": "box:80"} {
		got, err := Address(listen)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, listen := range []string{"", "localhost", "localhost:", ":65536", ":-1", "::1", "http://localhost:80"} {
		_, err := Address(listen)
		assert.ErrorContains(t, err, "must be HOST:PORT", listen)
	}
}

func TestATokenGuardsAllButOpenRoutes(t *testing.T) {
	s := start(t, Config{Token: "sesame"})
	for authorization, want := range map[string]int{
		"Bearer sesame": 200, "bearer  sesame": 200,
		"": 401, "Bearer": 401, "Bearer sesam": 401, "Bearer sesame1": 401, "Basic sesame": 401, "sesame": 401,
	} {
		assert.Equal(t, want, ask(s.URL()+"/guarded", "proxy.example", authorization), authorization)
	}
	assert.Equal(t, 200, ask(s.URL()+"/open", "", ""))
}

func TestWithoutATokenLoopbackAnswersOnlyToItsOwnNames(t *testing.T) {
	s := start(t, Config{})
	for host, want := range map[string]int{
		"": 200, "localhost": 200, "LOCALHOST.:80": 200, "job.localhost:80": 200, "[::1]:80": 200, "127.0.0.2": 200,
		"rebound.example:80": 403, "localhost.example": 403, "127.0.0.1.example": 403, "notlocalhost": 403,
	} {
		assert.Equal(t, want, ask(s.URL()+"/guarded", host, ""), host)
		assert.Equal(t, 200, ask(s.URL()+"/open", host, ""), host)
	}
}

// everywhere is a listener on loopback that claims to be on every interface.
type everywhere struct{ net.Listener }

func (e everywhere) Addr() net.Addr {
	return &net.TCPAddr{IP: net.IPv4zero, Port: e.Listener.Addr().(*net.TCPAddr).Port}
}

func TestBeyondLoopbackTheLackOfATokenIsWarnedOf(t *testing.T) {
	for token, warnings := range map[string]int{"": 1, "sesame": 0} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		var log strings.Builder
		s := on(everywhere{listener}, "0.0.0.0:0", Config{Token: token, Log: slog.New(slog.NewTextHandler(&log, nil))})
		s.Handle("/", hello)
		s.Start()
		assert.Equal(t, 200, ask(s.URL(), "service.example", "Bearer sesame"))
		require.NoError(t, s.Shutdown(t.Context()))
		assert.Equal(t, warnings, strings.Count(log.String(), "no token"))
		assert.NotContains(t, log.String(), "sesame")
	}
}

func TestReadToken(t *testing.T) {
	t.Setenv(TokenVariable, "from-env")
	file := filepath.Join(t.TempDir(), "token")
	_, err := ReadToken(file)
	require.ErrorIs(t, err, os.ErrNotExist)
	for content, problem := range map[string]string{
		"sesame": "", "\ufeffsesame\r\n": "", " \n": "is empty", "sesame\nmore": "one line", strings.Repeat("sesame", 1000): "over 4096 bytes",
	} {
		require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
		if token, err := ReadToken(file); problem == "" {
			assert.Equal(t, "sesame", token)
		} else if assert.ErrorContains(t, err, problem) {
			assert.NotContains(t, err.Error(), "sesame")
		}
	}
	token, err := ReadToken("")
	require.NoError(t, err)
	assert.Equal(t, "from-env", token)

	t.Setenv(TokenVariable, "")
	_, err = ReadToken("")
	require.ErrorContains(t, err, "WINDROW_TOKEN is empty")
	require.NoError(t, os.Unsetenv(TokenVariable))
	token, err = ReadToken("")
	require.NoError(t, err)
	assert.Empty(t, token)
}

func TestShutdownWaitsForARequestUntilItsContextEnds(t *testing.T) {
	for patient, want := range map[bool]int{true: 200, false: 0} {
		s, err := Listen(Config{Listen: ":0", Timeout: time.Minute})
		require.NoError(t, err)
		entered, status := make(chan struct{}), make(chan int)
		s.Handle("/", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if close(entered); patient {
				<-s.Done()
			} else {
				<-r.Context().Done()
			}
		}))
		s.Start()
		go func() { status <- ask(s.URL(), "", "") }()
		<-entered
		ctx, cancel := context.WithCancel(t.Context())
		if !patient {
			cancel()
		}
		assert.Equal(t, patient, s.Shutdown(ctx) == nil)
		assert.Equal(t, want, <-status)
		cancel()
	}
}

func TestDrainAnswersAnOpenConnectionOnceMore(t *testing.T) {
	s := start(t, Config{Timeout: time.Minute})
	conn, err := net.Dial("tcp", s.Addr())
	require.NoError(t, err)
	defer conn.Close()
	replies := bufio.NewReader(conn)
	toldToHangUp := func() bool {
		_, err := io.WriteString(conn, "HEAD /open HTTP/1.1\r\nHost: localhost\r\n\r\n")
		require.NoError(t, err)
		response, err := http.ReadResponse(replies, &http.Request{Method: http.MethodHead})
		require.NoError(t, err)
		defer response.Body.Close()
		require.Equal(t, http.StatusOK, response.StatusCode)
		return response.Close
	}
	assert.False(t, toldToHangUp())
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		s.Drain(t.Context())
	}()
	<-s.Done()
	assert.True(t, toldToHangUp())
	<-drained
}

func TestASilentClientIsCutOff(t *testing.T) {
	conn, err := net.Dial("tcp", start(t, Config{Timeout: time.Millisecond}).Addr())
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, err = io.ReadAll(conn)
	assert.NotErrorIs(t, err, os.ErrDeadlineExceeded)
}
