package trainer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/membership"
	"github.com/windrowml/windrow/model/online"
	"github.com/windrowml/windrow/model/store"
)

// Gathered is the log of the rows of all copies of a job. The window follows from that log alone, so any copy can take
// the lead: it reads on from where its own window ends, or from the start.
type Gathered struct {
	// Node and Schema are the train node's.
	Node   string
	Schema *arrow.Schema
	// Leads and Read are pipeline.Config.Leads and [membership.Transactor.ReadGathered].
	Leads func() bool
	Read  func(context.Context, string, membership.Cursor, func([]byte, membership.Cursor) error) (bool, error)
	// Unusable is told of the rows that the learner leaves out.
	Unusable func(arrow.Record, []online.Unusable)
}

// leads reports whether this copy is the one to train. One that is not forgets what it had yet to publish.
func (t *Trainer) leads() bool {
	if t.Gathered == nil {
		return true
	}
	leads := t.Gathered.Leads()
	switch {
	case leads && !t.led:
		t.Log.Info("this copy trains, on the rows of all copies", "from", t.cursor.Next)
		t.storeChanged.Store(true)
		t.checkedAt = time.Now()
	case !leads && t.led:
		t.Log.Info("this copy has stopped training, as it no longer has partition 0")
	}
	if t.led = leads; !leads {
		t.locked(func() { t.pending = nil })
	}
	return leads
}

// gather adds the rows that have been committed. At the end of the input it waits for those that are about to be.
func (t *Trainer) gather(ctx context.Context) error {
	for began := time.Now(); ; time.Sleep(rest) {
		whole, err := t.Gathered.Read(ctx, t.Gathered.Node, t.cursor, t.addParcel)
		if err != nil {
			return err
		}
		if whole || !t.inputEnded || time.Since(began) > replayPatience {
			return t.endReplay()
		}
	}
}

func (t *Trainer) addParcel(parcel []byte, after membership.Cursor) error {
	if t.replay.model != nil && t.isSeen(after) {
		t.replay.began = true
	} else if err := t.endReplay(); err != nil {
		return err
	}
	record, err := unpack(parcel, t.Gathered.Schema)
	if errors.Is(err, errNewerParcel) {
		return fmt.Errorf("topic %q at offset %d: %w", after.Stream, after.Next-1, err)
	} else if err != nil {
		if time.Since(t.leftOutAt) >= warnEvery {
			t.leftOutAt = time.Now()
			t.Log.Warn("leaving out gathered rows, and any more like them", "topic", after.Stream, "offset", after.Next-1, "cause", err)
		}
		t.locked(func() { t.cursor = after })
		return nil
	}
	defer record.Release()
	var unusable []online.Unusable
	t.locked(func() {
		if unusable, err = t.learner.Add(record); err == nil {
			t.cursor = after
		}
	})
	t.Gathered.Unusable(record, unusable)
	return err
}

// isSeen reports whether the serving version was trained on the log up to a place.
func (t *Trainer) isSeen(place membership.Cursor) bool {
	for _, offset := range t.serving.Offsets {
		if offset.Stream == place.Stream && place.Next <= offset.Next {
			return true
		}
	}
	return false
}

func (t *Trainer) offsets() []store.Offset {
	if t.Gathered == nil {
		return t.Offsets()
	}
	return []store.Offset{{Source: t.Gathered.Node, Stream: t.cursor.Stream, Next: t.cursor.Next}}
}
