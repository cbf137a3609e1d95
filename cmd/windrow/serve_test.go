//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/connectors/broker"
	"github.com/windrowml/windrow/internal/randbundle"
	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/model"
)

func startServe(t *testing.T, args ...string) (p process, address string) {
	p = start(t, append([]string{"serve", "--listen", "0"}, args...)...)
	return p, strings.TrimSpace(strings.TrimPrefix(readLine(t, p.stdout), "listening on http://"))
}

// serveOnce returns the reply to one request.
func serveOnce(t *testing.T, body string, args ...string) string {
	p, address := startServe(t, args...)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+address+"/score", strings.NewReader(body))
	require.NoError(t, err)
	request.Close = true // or the server would linger
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.NoError(t, p.Process.Signal(syscall.SIGINT))
	code, stderr := p.end(t)
	require.Zero(t, code, stderr)
	return string(reply)
}

func TestServeGivesWhatScoreDoes(t *testing.T) {
	t.Parallel()
	compare := func(path, rows string, flags ...string) {
		flags = append(flags, "--kernel", "go", "--emit", "label,prediction,margin,model_version")
		score := exec.CommandContext(t.Context(), "windrow", append([]string{"score", "--model", path, "-"}, flags...)...)
		score.Stdin, score.Stderr = strings.NewReader(rows), t.Output()
		want, err := score.Output()
		require.NoError(t, err)
		assert.Equal(t, string(want), serveOnce(t, rows, append(flags, path)...), path)
	}
	compare(testenv.Root(t, "examples", "models", "fraud.json"), readText(t, testenv.Root(t, "examples", "payments.jsonl")),
		"--emit", "contributions,reason_contributions", "--reasons", "2", "--reasons-direction", "up")
	for seed := range uint64(3) {
		r, path := rand.New(rand.NewPCG(seed, 0)), filepath.Join(t.TempDir(), fmt.Sprint("seed", seed))
		m, err := model.NewBundle(randbundle.Parts(t, r))
		require.NoError(t, err)
		require.NoError(t, m.Save(path))
		compare(path, randbundle.Rows(r, 40, true))
	}
}

func TestServeReadsAStoreInATopic(t *testing.T) {
	t.Parallel()
	b, err := broker.Start(broker.Config{Partitions: 1})
	require.NoError(t, err)
	defer b.Close()
	store := "kafka://" + b.Addr() + "/models"
	output, err := exec.CommandContext(t.Context(), "windrow", "model", "publish", store, tinyModel).CombinedOutput()
	require.NoError(t, err, "%s", output)
	for _, location := range []string{store, store + "@1"} {
		assert.Equal(t, `{"prediction":22,"leaves":[1,0]}`+"\n", serveOnce(t, `{"size": 6, "colour": "red"}`, location, "--kernel", "go", "--emit", "prediction,leaves"))
	}
}

func TestASignalLetsServeAnswerTheRequestsUnderWay(t *testing.T) {
	t.Parallel()
	p, address := startServe(t, tinyModel, "--kernel", "go", "--timeout", "2m")
	conn, err := net.Dial("tcp", address)
	require.NoError(t, err)
	defer conn.Close()
	replies := bufio.NewReader(conn)
	send := func(text string) int {
		_, err := fmt.Fprint(conn, text)
		require.NoError(t, err)
		response, err := http.ReadResponse(replies, nil)
		require.NoError(t, err)
		return response.StatusCode
	}
	require.Equal(t, http.StatusContinue, send("POST /score HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n"))
	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	for !strings.Contains(readLine(t, p.stderr), "stopping once") {
	}
	assert.Equal(t, http.StatusOK, send("{}"))
	require.NoError(t, conn.Close())
	code, stderr := p.end(t)
	assert.Zero(t, code, stderr)
}
