package observe

import (
	"context"
	"time"
)

// Recorder follows one job. It is safe for concurrent use.
type Recorder struct{ started time.Time }

// NewRecorder returns the recorder of a job that has yet to start.
func NewRecorder() *Recorder { return &Recorder{started: time.Now()} }

type recorderKey struct{}

// With returns a context under which a job is recorded.
func With(ctx context.Context, r *Recorder) context.Context {
	return context.WithValue(ctx, recorderKey{}, r)
}

// Snapshot returns the job as it is now.
func (r *Recorder) Snapshot() Snapshot {
	return Snapshot{Time: time.Now(), Started: r.started, Phase: Starting}
}
