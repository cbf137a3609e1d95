package progress

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/windrowml/windrow/internal/console"
	"github.com/windrowml/windrow/pipeline"
)

// steadyRun reads 1,000 rows a second of the test's own clock.
type steadyRun struct {
	start  time.Time
	length time.Duration
	stream bool
	done   chan struct{}
}

func (r steadyRun) Done() <-chan struct{} { return r.done }

func (r steadyRun) Stats() pipeline.Stats {
	elapsed := time.Since(r.start)
	source := pipeline.NodeStats{Role: pipeline.RoleSource, RowsIn: elapsed.Milliseconds(), Rejected: 2, Progress: -1}
	if !r.stream {
		source.Progress = float64(elapsed) / float64(r.length)
	}
	return pipeline.Stats{Elapsed: elapsed, Nodes: []pipeline.NodeStats{source, {Role: pipeline.RoleSink, RowsIn: 5, Progress: -1}}}
}

type recorder struct{ frames []string }

func (r *recorder) SetStatus(lines ...string) { r.frames = append(r.frames, strings.Join(lines, "\n")) }

func watch(t *testing.T, length time.Duration, stream bool, screen Screen) string {
	var log strings.Builder
	synctest.Test(t, func(*testing.T) {
		run := steadyRun{start: time.Now(), length: length, stream: stream, done: make(chan struct{})}
		time.AfterFunc(length-time.Millisecond, func() { close(run.done) })
		Watch(run, screen, console.NewLogger(&log, slog.LevelInfo))
	})
	return log.String()
}

func TestATerminalGetsALiveLineThatIsErasedAtTheEnd(t *testing.T) {
	var screen recorder
	assert.Empty(t, watch(t, 2*time.Second, false, &screen))
	assert.Equal(t, []string{"██████████░░░░░░░░░░  50%  1,000 rows  1,000 rows/s  2 rejected  1s left", ""}, screen.frames)
}

func TestAQuickJobShowsNothing(t *testing.T) {
	var screen recorder
	watch(t, time.Second, false, &screen)
	assert.Equal(t, []string{""}, screen.frames)
	assert.Empty(t, watch(t, 10*time.Second, false, nil))
}

func TestALogGetsALineNowAndThen(t *testing.T) {
	assert.Equal(t, "progress (rows=10000 rejected=2 rows_per_second=1000 percent=50)\n", watch(t, 20*time.Second, false, nil))
	assert.Equal(t, "progress (rows=60000 rejected=2 rows_per_second=1000)\n", watch(t, 2*time.Minute, true, nil))
}
