package join

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/safefile"
	"github.com/windrowml/windrow/operators/internal/eventtime"
	"github.com/windrowml/windrow/operators/internal/pending"
	"github.com/windrowml/windrow/operators/internal/rowcodec"
	"github.com/windrowml/windrow/pipeline"
)

// stateVersion covers the state below, the store's keys and the rows' bytes.
const stateVersion = 1

// slackShare divides the time limit into how late an event may expire, so that it can share a page.
const slackShare = 100

const startAnew = "to start anew without the rows that wait, give the node another name"

// The state is the entry stateKey of a shard's log, and the file stateFile of a directory that was kept.
const stateKey, stateFile = "s", "state.json"

// state is what a shard holds beside its store's entries.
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

// parseState takes no bytes for the state of a shard that has never been saved.
func parseState(saved []byte) (state, error) {
	s := state{Store: pending.NewHead()}
	if len(saved) == 0 {
		return s, nil
	}
	switch err := json.Unmarshal(saved, &s); {
	case s.Version > stateVersion:
		return s, fmt.Errorf("the state has format %d, and this version of Windrow reads format %d", s.Version, stateVersion)
	case err != nil || s.Version < 1:
		return s, errors.New("the state is damaged; " + startAnew)
	}
	return s, nil
}

// OpenShard implements [pipeline.Sharded].
func (o *operator) OpenShard(_ context.Context, info pipeline.ShardInfo) (_ pipeline.Shard, err error) {
	s := &shard{plan: o.plan, info: info, due: pipeline.NoTime}
	options := pending.Options{Logged: info.Logged, Cache: o.cache, Shares: o.shardCount(), FS: o.fs}
	if info.Kept {
		if s.saved, err = os.ReadFile(filepath.Join(info.Dir, stateFile)); err != nil {
			return nil, err
		}
		kept, err := parseState(s.saved)
		if err != nil {
			return nil, err
		}
		options.Kept = &kept.Store
	}
	if s.store, err = pending.Open(info.Dir, options); err != nil {
		return nil, fmt.Errorf("%s: %w", info.Dir, err)
	}
	return s, nil
}

// Load implements [pipeline.Shard].
func (s *shard) Load(key, value []byte) error {
	if string(key) != stateKey {
		return s.store.Load(key, value)
	}
	s.saved = bytes.Clone(value)
	return nil
}

// Loaded implements [pipeline.Shard].
func (s *shard) Loaded() error {
	from, err := parseState(s.saved)
	if err != nil {
		return err
	}
	goesOn := from.Version > 0 && !from.Store.IsEmptied()
	if !goesOn {
		from = state{Store: from.Store}
	} else if err := from.Rules.check(s.rules()); err != nil {
		return err
	}
	rules := pending.Rules{Within: s.within.Microseconds(), Hold: s.hold, Reread: goesOn && s.sides[labels].isFile()}
	if !s.hold {
		rules.Slack = rules.Within / slackShare
	}
	if s.isTimeless() {
		rules.Within = pending.Timeless
	}
	if err := s.store.Start(from.Store, rules); err != nil {
		return err
	}
	for i, side := range s.sides {
		if s.layouts[i], err = migrate(from.Layouts[i], rowcodec.LayoutOf(side.schema), s.store); err != nil {
			return fmt.Errorf("%s wait whose %w; cast it back or rename it with select or, %s", side.name, err, startAnew)
		}
		for _, l := range s.layouts[i].list {
			s.dialect += fmt.Sprintln(i, l.Number, l.Columns)
		}
	}
	s.movedAt = time.Now()
	inputs := []eventtime.Input{s.sides[events].timeInput(s.cfg), s.sides[labels].timeInput(s.cfg)}
	s.clock = eventtime.New(inputs, s.quietAfter, from.Latest, s.movedAt)
	return nil
}

// migrate adds the present layout if it is new, and drops those whose rows have all expired.
func migrate(list []layout, present rowcodec.Layout, store *pending.Store) (layouts, error) {
	switch last := len(list) - 1; {
	case last < 0:
		list = []layout{{Columns: present}}
	case !slices.Equal(list[last].Columns, present):
		list[last].Until = store.Head().Latest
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

// Changes implements [pipeline.Shard].
func (s *shard) Changes(all bool, put func(key, value []byte) error) error {
	now, err := json.Marshal(state{
		Version: stateVersion, Rules: s.rules(), Store: s.store.Head(), Latest: s.clock.Latest(),
		Layouts: [2][]layout{s.layouts[events].list, s.layouts[labels].list},
	})
	if err == nil {
		err = s.store.Changes(all, put)
	}
	if err != nil || !all && bytes.Equal(now, s.saved) {
		return err
	}
	s.saved = now
	return put([]byte(stateKey), now)
}

// Keep implements [pipeline.Keeper].
func (s *shard) Keep() error {
	if err := s.store.Keep(); err != nil {
		return err
	}
	return safefile.WriteFile(filepath.Join(s.info.Dir, stateFile), s.saved)
}

// Close implements [pipeline.Shard].
func (s *shard) Close() error { return s.store.Close() }
