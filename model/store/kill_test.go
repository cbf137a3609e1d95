//go:build unix

package store_test

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/model/store"
)

var kills = flag.Int("kills", 10, "how many publishers to kill on each backend")

const locationVariable, fullVariable = "WINDROW_TEST_STORE", "WINDROW_TEST_FILE_LIMIT"

func TestMain(m *testing.M) {
	if location := os.Getenv(locationVariable); location != "" {
		fmt.Println(publishForEver(location))
		return
	}
	os.Exit(m.Run())
}

// publishForEver prints the number of each version that it has published.
func publishForEver(location string) error {
	backend, err := openBackend(location)
	if err != nil {
		return err
	}
	if size := os.Getenv(fullVariable); size != "" {
		var limit syscall.Rlimit
		if _, err := fmt.Sscan(size+" "+size, &limit.Cur, &limit.Max); err != nil {
			return err
		}
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
			return err
		}
	}
	s := store.New("models", backend)
	for n := os.Getpid() * 1000; ; n++ {
		v, err := s.Publish(context.Background(), numberedModel(n), entry(n, store.Promoted), 3)
		if err != nil {
			return err
		}
		fmt.Println(v.Number)
	}
}

func (p place) publisher(env ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.Context(), os.Args[0])
	cmd.Env = append(append(os.Environ(), env...), locationVariable+"="+p.location, "GORACE=atexit_sleep_ms=0")
	return cmd
}

func TestKillingAPublisherLeavesNoPartialVersion(t *testing.T) {
	onBothBackends(t, func(p place) {
		random, unfinished := rand.New(rand.NewPCG(1, 2)), 0
		for range *kills {
			cmd := p.publisher()
			out, err := cmd.StdoutPipe()
			require.NoError(p, err)
			require.NoError(p, cmd.Start())
			lines := bufio.NewScanner(out)
			require.True(p, lines.Scan())
			began := time.Now()
			require.True(p, lines.Scan())
			time.Sleep(time.Duration(random.Float64() * float64(time.Since(began)))) // anywhere in the next publish
			require.NoError(p, cmd.Process.Kill())
			last := lines.Text()
			for lines.Scan() {
				last = lines.Text()
			}
			require.ErrorContains(p, cmd.Wait(), "killed", last)
			acknowledged, err := strconv.Atoi(last)
			require.NoError(p, err)

			state := p.whole()
			serving, _ := state.Serving()
			require.Contains(p, []int{acknowledged, acknowledged + 1}, serving.Number)
			if names, _ := p.backend().Names(p.Context()); len(names) > len(state.Versions) {
				unfinished++
			}
		}
		p.Logf("%d of %d kills left a file that no version lists", unfinished, *kills)
		p.publish(p.open(), 1, store.Promoted)
		p.tidy()
	})
}

func TestAFullDiskLeavesTheServingVersion(t *testing.T) {
	// The first limit stops the model's file, and the second the index.
	for limit, file := range map[int]string{4000: ".windrow", 15000: "index.json"} {
		p := place{t, t.TempDir()}
		p.publish(p.open(), 1, store.Promoted)
		_, err := p.open().Publish(t.Context(), nil, store.Entry{Verdict: store.Refused, Folds: make([]store.Fold, 2000)}, 0)
		require.NoError(t, err)
		out, err := p.publisher(fmt.Sprint(fullVariable, "=", limit)).Output()
		require.NoError(t, err)
		assert.Contains(t, string(out), file+".partial: file too large")
		assert.Equal(t, "1* 2:refused", summary(p.whole()))
		p.publish(p.open(), 3, store.Promoted)
		p.tidy()
	}
}
