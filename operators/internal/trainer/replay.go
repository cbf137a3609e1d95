package trainer

import (
	"time"

	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/pipeline"
)

// replayPatience ends the wait for rows that do not come.
const replayPatience = time.Minute

// replay is the wait for rows that the serving version has seen, which come again after a crash or to a new consumer
// group. A checkpoint on them would measure it on its own training rows, or replace it with a model of the past.
type replay struct {
	// model is the serving one, until the wait is over.
	model *model.Model
	// lag is the number of rows and messages that are yet to come, and has been since movedAt.
	lag     int64
	movedAt time.Time
	began   bool
}

// awaitsReplay reports whether the learner must not work yet.
func (t *Trainer) awaitsReplay() (bool, error) {
	r := &t.replay
	if r.model == nil {
		return false, nil
	}
	lag, known := lagOf(t.Resuming(), t.serving.Offsets)
	if t.restored && time.Since(t.startedAt) < replayPatience { // only then do the two count the same rows
		lag += max(t.serving.Rows-t.Stats().Rows, 0)
	}
	if lag != r.lag {
		r.lag, r.movedAt = lag, time.Now()
	}
	if lag > 0 && !r.began {
		r.began = true
		t.Log.Info("learning waits until the input has passed the serving version's offsets, or has no more", "version", t.serving.Number, "lag", lag)
	}
	if (lag > 0 || !known) && !t.inputEnded && time.Since(r.movedAt) < replayPatience {
		return true, nil
	}
	return false, t.endReplay()
}

func (t *Trainer) endReplay() (err error) {
	if r := t.replay; r.began { // the learner takes a model's rows to be those that it has when it first meets it
		t.locked(func() {
			if err = t.learner.Serve(nil); err == nil {
				err = t.learner.Serve(r.model)
			}
		})
	}
	t.replay = replay{}
	return err
}

// lagOf counts the messages up to some offsets that are yet to be read. A partition that has no more is not waited for,
// as its topic must be a new one.
func lagOf(positions []pipeline.Position, offsets []store.Offset) (lag int64, known bool) {
	known = true
	for _, at := range positions {
		for _, offset := range offsets {
			switch {
			case at.Ended || !at.CaughtUp.IsZero():
			case at.Partition == pipeline.Partition{}: // the source has yet to name its partitions
				known = known && at.Source != offset.Source
			case at.Partition.Stream != offset.Stream || at.Partition.Index != offset.Partition:
			case at.Next < 0:
				known = false
			default:
				lag += max(offset.Next-at.Next, 0)
			}
		}
	}
	return lag, known
}
