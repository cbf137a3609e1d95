//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
)

// process is a running windrow with a pipe on each of its streams.
type process struct {
	*exec.Cmd
	stdin          io.WriteCloser
	stdoutPipe     io.Closer
	stdout, stderr *bufio.Reader
}

func start(t *testing.T, args ...string) process {
	cmd := exec.CommandContext(t.Context(), "windrow", args...)
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	return process{cmd, stdin, stdout, bufio.NewReader(stdout), bufio.NewReader(stderr)}
}

func readLine(t *testing.T, r *bufio.Reader) string {
	line, err := r.ReadString('\n')
	require.NoError(t, err)
	return line
}

// end waits for the process without reading its standard output.
func (p process) end(t *testing.T) (code int, stderr string) {
	text, err := io.ReadAll(p.stderr)
	require.NoError(t, err)
	_ = p.Wait() // the exit code tells
	return p.ProcessState.ExitCode(), string(text)
}

var tinyModel = filepath.Join("testdata", "models", "tiny.txt")

// startLongFile returns once a run has begun that cannot end before far more of its output is read.
func startLongFile(t *testing.T) process {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "long.csv")
	require.NoError(t, os.WriteFile(path, []byte("size,colour\n"+strings.Repeat("1,red\n", 500_000)), 0o600))
	p := start(t, "score", "--model", tinyModel, "--device", "cpu", "--workers", "2", path)
	readLine(t, p.stdout)
	return p
}

func TestASignalDrainsAStream(t *testing.T) {
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM} {
		p := start(t, "score", "--model", tinyModel, "--device", "cpu", "-")
		_, err := io.WriteString(p.stdin, `{"size": 1, "colour": "red"}`+"\n")
		require.NoError(t, err)
		assert.JSONEq(t, `{"prediction": 21}`, readLine(t, p.stdout), "a row is scored while the stream is still open")
		require.NoError(t, p.Process.Signal(signal))
		code, stderr := p.end(t)
		assert.Equal(t, 0, code, stderr)
	}
}

func TestASignalInTheMiddleOfAFileIsAFailureWithWholeLines(t *testing.T) {
	p := startLongFile(t)
	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	assert.Contains(t, readLine(t, p.stderr), "stopping")
	rest, err := io.ReadAll(p.stdout)
	require.NoError(t, err)
	assert.Regexp(t, `^(\{"prediction":21(\.0)?\}\n)+$`, string(rest))
	code, stderr := p.end(t)
	assert.Equal(t, exitFailed, code)
	assert.Contains(t, stderr, "before the end of the input")
}

func TestASecondSignalAbortsAStuckDrain(t *testing.T) {
	p := startLongFile(t)
	require.NoError(t, p.Process.Signal(syscall.SIGINT))
	assert.Contains(t, readLine(t, p.stderr), "a second signal aborts")
	require.NoError(t, p.Process.Signal(syscall.SIGINT))
	code, stderr := p.end(t)
	assert.Equal(t, exitFailed, code)
	assert.Contains(t, stderr, "aborted")
}

func TestAClosedStandardOutputIsAnError(t *testing.T) {
	p := startLongFile(t)
	require.NoError(t, p.stdoutPipe.Close())
	code, stderr := p.end(t)
	assert.Equal(t, exitFailed, code)
	assert.Contains(t, stderr, "standard output")
}

func TestTheBrokerStopsCleanly(t *testing.T) {
	p := start(t, "broker", "--listen", "127.0.0.1:0")
	address, found := strings.CutPrefix(strings.TrimSpace(readLine(t, p.stdout)), "listening on ")
	require.True(t, found)

	code, stderr := start(t, "broker", "--listen", address).end(t)
	assert.Equal(t, exitFailed, code)
	assert.Contains(t, stderr, "in use")

	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	code, stderr = p.end(t)
	assert.Equal(t, 0, code, stderr)
}

func TestASignalLeavesTheOldModelWhole(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	out, folds := filepath.Join(dir, "model.windrow"), filepath.Join(dir, "folds")
	require.NoError(t, os.WriteFile(out, []byte("the old model"), 0o600))
	p := start(t, "train", testenv.Root(t, "examples", "history.csv.gz"), "--label", "amount", "--out", out,
		"--fold-dir", folds, "--set", "n_estimators=1000000", "--set", "learning_rate=0.0001")
	require.Eventually(t, func() bool { _, err := os.Stat(folds); return err == nil }, time.Minute, 5*time.Millisecond)
	require.NoError(t, p.Process.Signal(syscall.SIGINT))
	code, stderr := p.end(t)
	assert.Equal(t, 1, code)
	assert.Contains(t, stderr, "interrupted; "+out+" is as it was")
	assert.Equal(t, "the old model", readText(t, out))
}
