//go:build unix

package endtoend

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// faultPatience bounds every wait. It is reached only when the test fails.
const faultPatience = 3 * time.Minute

// fleet is the processes of one job. Its name is its delivery, and also its group and its output topic.
type fleet struct {
	t         *testing.T
	name, dir string
	fed       *feeder
	audit     audit
	members   []*member
	started   int
}

type member struct {
	*exec.Cmd
	number   int
	stateDir string
	ended    chan struct{}
}

func (f *fleet) logPath(number int) string {
	return filepath.Join(f.dir, fmt.Sprint(f.name, "-", number, ".log"))
}

// start adds a process, with a new state directory unless one is given.
func (f *fleet) start(stateDir string) {
	f.started++
	if stateDir == "" {
		stateDir = filepath.Join(f.dir, fmt.Sprint(f.name, "-state-", f.started))
	}
	log, err := os.Create(f.logPath(f.started))
	require.NoError(f.t, err)
	defer log.Close()
	m := &member{exec.CommandContext(f.t.Context(), binary.path, "run", filepath.Join(f.dir, f.name+".yaml")), f.started, stateDir, make(chan struct{})}
	m.Env, m.Stderr = append(os.Environ(), "STATE_DIR="+stateDir, fmt.Sprint("PROCESS=", m.number)), log
	m.Cancel = func() error { // a job that is stuck then logs where
		return errors.Join(m.Process.Signal(syscall.SIGQUIT), m.Process.Signal(syscall.SIGCONT))
	}
	require.NoError(f.t, m.Start())
	go func() {
		_ = m.Wait() // see ProcessState
		close(m.ended)
	}()
	f.t.Cleanup(func() {
		<-m.ended
		if text, _ := os.ReadFile(f.logPath(m.number)); f.t.Failed() {
			text, _, _ = bytes.Cut(text, []byte("SIGQUIT")) // see -fault-dir for the rest
			f.t.Logf("process %d of %s logged:\n%s", m.number, f.name, text[max(0, len(text)-4000):])
		}
	})
	f.members = append(f.members, m)
}

// await fails as soon as the output is wrong, or a process ends unasked. The condition may look at the audit.
func (f *fleet) await(what string, condition func() bool) {
	f.t.Helper()
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		var wrong error
		met := f.audit.with(func() bool {
			wrong = f.audit.wrong
			return condition()
		})
		require.NoError(f.t, wrong, f.name)
		for _, m := range f.members {
			if m.hasEnded() {
				f.t.Fatalf("process %d of %s ended by itself: %v", m.number, f.name, m.ProcessState)
			}
		}
		if met {
			return
		}
		require.Less(f.t, time.Since(began), faultPatience, "%s: waiting until %s", f.name, what)
	}
}

func (m *member) hasEnded() bool {
	select {
	case <-m.ended:
		return true
	default:
		return false
	}
}

// awaitFlow returns once records that have yet to be sent have come through every partition, and each of these processes.
func (f *fleet) awaitFlow(through ...*member) {
	f.t.Helper()
	sent := f.fed.sent.Load()
	f.await("records flow", func() bool {
		return slices.Min(f.audit.ofPartition[:]) > sent &&
			!slices.ContainsFunc(through, func(m *member) bool { return f.audit.ofProcess[m.number] <= sent })
	})
}

func (f *fleet) signal(m *member, signal syscall.Signal) {
	require.NoError(f.t, m.Process.Signal(signal))
}

// end returns once the process has died of SIGKILL, or has exited well after SIGTERM.
func (f *fleet) end(m *member, signal syscall.Signal) {
	f.t.Helper()
	f.members = slices.DeleteFunc(f.members, func(other *member) bool { return other == m })
	f.signal(m, signal)
	f.await("a process ends", m.hasEnded)
	want := map[syscall.Signal]string{syscall.SIGKILL: "signal: killed", syscall.SIGTERM: "exit status 0"}[signal]
	require.Equal(f.t, want, m.ProcessState.String(), "process %d of %s", m.number, f.name)
}
