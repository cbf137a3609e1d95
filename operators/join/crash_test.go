package join_test

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/pipeline"
)

const childVariable = "WINDROW_TEST_JOIN_DIR"

func smallStream(seed uint64) *stream {
	return &stream{events: 6000, within: 500, period: 5, batch: 50, seed: seed}
}

// runToEnd returns what the committed state has seen.
func runToEnd(t *testing.T, s *stream, on setup, settings string) ([]byte, error) {
	count := &tally{seen: make([]byte, s.events)}
	on.kinds = []pipeline.Kind{s.kind(), count.kind("tally")}
	err := on.start(t.Context(), t, s.job(settings)+"checkpoint_interval: 5ms\n").Wait()
	return count.seen, err
}

func TestHowTheInputsInterleaveDoesNotMatter(t *testing.T) {
	for seed, slow := range []string{"", "events", "labels"} {
		s := smallStream(uint64(seed))
		s.serialIDs = seed == 1
		s.pace = func(source string, _ int) {
			if source == slow {
				time.Sleep(4 * time.Millisecond) // so that the clock is asked while this source lags
			}
		}
		seen, err := runToEnd(t, s, setup{dir: t.TempDir()}, fmt.Sprintf("quiet_after: 0s, hold: %t", seed == 2))
		require.NoError(t, err)
		s.requireEachOnce(t, seen)
	}
}

func TestKillsAtRandomMoments(t *testing.T) {
	// All the lives together read less than the stream's 192 chunks, however late each kill comes.
	const lives, chunksPerLife = 8, 23
	s := smallStream(0)
	if dir := os.Getenv(childVariable); dir != "" {
		var chunks atomic.Int64
		s.pace = func(string, int) {
			if chunks.Add(1) > chunksPerLife {
				time.Sleep(time.Hour)
			}
			fmt.Println("reading")
			time.Sleep(15 * time.Millisecond)
		}
		_, err := runToEnd(t, s, setup{dir: dir}, "")
		require.NoError(t, err)
		return
	}
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	checkpoint := filepath.Join(dir, "state", "checkpoint")
	for life := range lives {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env, child.Stderr = append(os.Environ(), childVariable+"="+dir), t.Output()
		stdout, err := child.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, child.Start())
		lines := bufio.NewScanner(stdout)
		for range chunksPerLife - random.IntN(14) {
			require.True(t, lines.Scan())
			require.Equal(t, "reading", lines.Text())
		}
		if life == lives/2 { // so that some go on from a checkpoint, even where writing one outlasts a life
			require.Eventually(t, func() bool { _, err := os.Stat(checkpoint); return err == nil }, time.Minute, time.Millisecond)
		}
		time.Sleep(time.Duration(random.IntN(10_000)) * time.Microsecond)
		require.NoError(t, child.Process.Kill())
		require.Error(t, child.Wait())
	}
	require.FileExists(t, checkpoint)
	seen, err := runToEnd(t, s, setup{dir: dir}, "")
	require.NoError(t, err)
	s.requireEachOnce(t, seen)
}

func TestAFullDiskFailsTheJobAndLosesNothing(t *testing.T) {
	dir, s := t.TempDir(), smallStream(0)
	s.pace = func(string, int) { time.Sleep(2 * time.Millisecond) }
	failures := 0
	// Each run has room for a few more writes than the last, so the first fail while opening and later ones at work.
	for room := int64(0); ; room += 1 + room/6 {
		var writes atomic.Int64
		full := errorfs.InjectorFunc(func(op errorfs.Op) error {
			fills := op.Kind == errorfs.OpCreate || op.Kind == errorfs.OpFileWrite || op.Kind == errorfs.OpFileSyncData || op.Kind == errorfs.OpFileSync
			if fills && !strings.HasSuffix(op.Path, "LOCK") && writes.Add(1) > room {
				return syscall.ENOSPC
			}
			return nil
		})
		seen, err := runToEnd(t, s, setup{dir: dir, fs: errorfs.Wrap(vfs.Default, full)}, "")
		if err == nil {
			s.requireEachOnce(t, seen)
			break
		}
		failures++
		require.ErrorIs(t, err, syscall.ENOSPC)
		require.ErrorContains(t, err, `node "joined"`)
	}
	require.Greater(t, failures, 10)
}
