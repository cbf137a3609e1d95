package join

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/operators/internal/eventtime"
	"github.com/windrowml/windrow/operators/internal/pending"
	"github.com/windrowml/windrow/operators/internal/rowcodec"
)

// stateVersion covers the state below, the store's keys and the rows' bytes.
const stateVersion = 1

// slackShare divides the time limit into how late an event may expire, so that it can share a page.
const slackShare = 100

const startAnew = "to start anew without the rows that wait, give the node another name"

// state is the node's part of a checkpoint.
type state struct {
	Version int               `json:"version"`
	Rules   rules             `json:"rules"`
	Layouts [2][]layout       `json:"layouts"`
	Store   pending.Head      `json:"store"`
	Latest  []eventtime.Stamp `json:"latest,omitempty"`
}

// rules are what the stored rows depend on, beside their columns.
type rules struct {
	IDColumns int     `json:"id_columns"`
	LabelType string  `json:"label_type"`
	Timed     [2]bool `json:"timed"`
	Hold      bool    `json:"hold"`
}

// layout is the columns that one side has had.
type layout struct {
	Number  int             `json:"number"`
	Columns rowcodec.Layout `json:"columns"`
	// Until is the latest time of a row that has this layout, once another has replaced it.
	Until int64 `json:"until,omitempty"`
}

// layouts are those of the rows of one side that may still wait. The last is the present one.
type layouts struct {
	list    []layout
	columns map[int][]int // by number; see [rowcodec.Columns]
}

func (l layouts) present() int { return l.list[len(l.list)-1].Number }

func (p *plan) rules() rules {
	return rules{
		IDColumns: len(p.sides[events].id), LabelType: column.TypeName(p.label), Hold: p.hold,
		Timed: [2]bool{p.sides[events].clock != timeless, p.sides[labels].clock != timeless},
	}
}

func (was rules) check(now rules) error {
	var change string
	switch {
	case was == now:
		return nil
	case was.IDColumns != now.IDColumns:
		change = fmt.Sprintf("an id had %d columns and now has %d", was.IDColumns, now.IDColumns)
	case was.LabelType != now.LabelType:
		change = fmt.Sprintf("the label was %s and is now %s", was.LabelType, now.LabelType)
	case was.Hold != now.Hold:
		change = fmt.Sprintf("hold was %t and is now %t", was.Hold, now.Hold)
	default:
		change = "an input has gained or lost its time"
	}
	return fmt.Errorf("%s; change that back or, %s", change, startAnew)
}

// RestoreState implements [pipeline.Stateful].
func (o *operator) RestoreState(_ context.Context, saved []byte) error {
	var s state
	err := json.Unmarshal(saved, &s)
	switch {
	case s.Version > stateVersion:
		return fmt.Errorf("the state has format %d, and this version of Windrow reads format %d", s.Version, stateVersion)
	case err != nil || s.Version < 1:
		return errors.New("the state is damaged; " + startAnew)
	case s.Store.IsEmptied():
		return errors.Join(os.RemoveAll(o.dir), os.Mkdir(o.dir, 0o700))
	}
	o.restored = &s
	return s.Rules.check(o.rules())
}

func (o *operator) start() (err error) {
	var from state
	var head *pending.Head
	if o.restored != nil {
		from, head = *o.restored, &o.restored.Store
	}
	options := pending.Options{
		Within: o.within.Microseconds(), Hold: o.hold, Scratch: !o.cfg.KeepsState(), FS: o.fs,
		Reread: head != nil && o.sides[labels].isFile(),
	}
	if !o.hold {
		options.Slack = options.Within / slackShare
	}
	if o.isTimeless() {
		options.Within = pending.Timeless
	}
	if o.store, err = pending.Open(o.dir, head, options); errors.Is(err, pending.ErrMismatch) {
		return fmt.Errorf("%w; restore the whole state_dir from one copy or, %s", err, startAnew)
	} else if err != nil {
		return err
	}
	for i, s := range o.sides {
		if o.layouts[i], err = migrate(from.Layouts[i], rowcodec.LayoutOf(s.schema), o.store); err != nil {
			return fmt.Errorf("%s wait whose %w; cast it back or rename it with select or, %s", s.name, err, startAnew)
		}
	}
	o.movedAt = time.Now()
	inputs := []eventtime.Input{o.sides[events].timeInput(o.cfg), o.sides[labels].timeInput(o.cfg)}
	o.clock = eventtime.New(inputs, o.quietAfter, from.Latest, o.movedAt)
	return nil
}

// migrate adds the present layout if it is new, and drops those whose rows have all expired.
func migrate(list []layout, present rowcodec.Layout, store *pending.Store) (layouts, error) {
	switch last := len(list) - 1; {
	case last < 0:
		list = []layout{{Columns: present}}
	case !slices.Equal(list[last].Columns, present):
		list[last].Until = store.Latest()
		list = append(list, layout{Number: list[last].Number + 1, Columns: present})
	}
	kept := layouts{columns: map[int][]int{}}
	for i, l := range list {
		if i < len(list)-1 {
			if waits, err := store.HasUntil(l.Until); err != nil {
				return kept, err
			} else if !waits {
				continue
			}
		}
		columns, err := rowcodec.Columns(l.Columns, present)
		if err != nil {
			return kept, err
		}
		kept.list, kept.columns[l.Number] = append(kept.list, l), columns
	}
	return kept, nil
}

// SaveState implements [pipeline.Stateful].
func (o *operator) SaveState(context.Context) ([]byte, error) {
	o.saved = o.store.Head()
	return json.Marshal(state{
		Version: stateVersion, Rules: o.rules(), Store: o.saved, Latest: o.clock.Latest(),
		Layouts: [2][]layout{o.layouts[events].list, o.layouts[labels].list},
	})
}

// SyncState implements [pipeline.DiskState].
func (o *operator) SyncState(context.Context) error { return o.store.Sync() }

// DropOldState implements [pipeline.DiskState].
func (o *operator) DropOldState(context.Context) error { return o.store.Collect(o.saved) }
