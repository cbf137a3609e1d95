package trainer

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/windrowml/windrow/internal/membership"
	"github.com/windrowml/windrow/model/online"
)

// stateFormat is that of the head, and of the packs that it names.
const stateFormat = 1

// head is what goes into the job's checkpoint, as JSON.
type head struct {
	Format int `json:"format"`
	// Packs hold the learner's parts, and LastPack is the highest number that one has had.
	Packs    []int `json:"packs"`
	LastPack int   `json:"last_pack"`
	// Unpublished says that a model had won, and was not yet in the store.
	Unpublished bool            `json:"unpublished,omitempty"`
	Learner     json.RawMessage `json:"learner"`
	// Gathered is how far the learner has had the rows of all copies.
	Gathered membership.Cursor `json:"gathered,omitzero"`
}

// Save returns the head of the state. It is whole once [Trainer.Sync] has returned.
func (t *Trainer) Save() ([]byte, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	state, err := t.learner.State()
	if err != nil {
		return nil, err
	}
	h := head{Format: stateFormat, Packs: t.packs.plan(state.Parts), Learner: state.Head, Unpublished: t.pending != nil && t.pending.model != nil}
	h.LastPack, h.Gathered = t.packs.last, t.cursor
	return json.Marshal(h)
}

// Sync writes the rows and models that are new in the last head.
func (t *Trainer) Sync() error { return t.packs.write() }

// DropOld deletes what the last head does not need.
func (t *Trainer) DropOld() error { return t.packs.sweep() }

// Restore takes a head from [Trainer.Save]. It comes before [Trainer.Start].
func (t *Trainer) Restore(saved []byte) error {
	var h head
	switch err := json.Unmarshal(saved, &h); {
	case h.Format > stateFormat:
		return fmt.Errorf("the state has format %d, which needs a newer version of Windrow", h.Format)
	case err != nil || h.Format < 1:
		return errors.New("the state is damaged")
	}
	t.packs.last = h.LastPack
	parts, err := t.packs.read(h.Packs)
	if err == nil {
		err = t.learner.Restore(h.Learner, func(name string) ([]byte, error) {
			if data, found := parts[name]; found {
				return data, nil
			}
			return nil, fmt.Errorf("%s lacks the part %.40q", t.packs.dir, name)
		})
	}
	if errors.Is(err, online.ErrOtherRows) {
		t.Log.Warn("starting with an empty window", "cause", err)
		return nil
	} else if err != nil {
		return err
	}
	if h.Unpublished {
		t.learner.RequestCheckpoint()
	}
	stats := t.learner.Stats()
	t.skipped, t.restored, t.cursor = stats.Skipped, true, h.Gathered
	t.Log.Info("resumed learning", "rows", stats.Rows, "window_rows", stats.WindowRows)
	return nil
}
