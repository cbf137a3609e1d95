package pending_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/operators/internal/pending"
)

const within = 40

// step is one batch of a side, after which time has come to its end.
type step struct {
	isLabel bool
	rows    []pending.Row
}

// newSteps has few ids, so that they repeat within a batch, within the limit and beyond it.
func newSteps(random *rand.Rand) (steps []step) {
	now := int64(-200)
	for range 80 {
		s := step{isLabel: random.IntN(2) == 0}
		for range 1 + random.IntN(12) {
			now++
			id := strings.Repeat(fmt.Sprint(random.IntN(25)), 1+80*random.IntN(2))
			row := pending.Row{ID: []byte(id), Time: now, Data: fmt.Append(nil, now)}
			if s.isLabel {
				row.Label = fmt.Append(nil, random.IntN(2))
			}
			s.rows = append(s.rows, row)
		}
		steps = append(steps, s)
	}
	return steps
}

func describe(fate pending.Fate, data, label []byte) string {
	return fmt.Sprintf("%s: %d %s", data, fate, label)
}

// plainJoin states the rules, with everything in view at once.
func plainJoin(steps []step, hold bool) (outcomes []string) {
	near := func(a, b pending.Row) bool {
		return string(a.ID) == string(b.ID) && max(a.Time-b.Time, b.Time-a.Time) <= within
	}
	var events, labels []pending.Row
	for _, s := range steps {
		for _, row := range s.rows {
			switch {
			case s.isLabel:
				labels = append(labels, row)
			case slices.ContainsFunc(events, func(e pending.Row) bool { return near(e, row) }):
				outcomes = append(outcomes, describe(pending.DuplicateEvent, row.Data, nil))
			default:
				events = append(events, row)
			}
		}
	}
	for _, label := range labels {
		fate := pending.UnmatchedLabel
		if i := slices.IndexFunc(events, func(e pending.Row) bool { return near(e, label) }); i >= 0 {
			old := events[i].Label
			if old == nil || hold {
				events[i].Label = label.Label
			}
			if fate = pending.CorrectedLabel; old == nil {
				continue
			} else if string(old) == string(label.Label) {
				fate = pending.DuplicateLabel
			}
		}
		outcomes = append(outcomes, describe(fate, label.Data, nil))
	}
	for _, e := range events {
		if e.Label == nil {
			outcomes = append(outcomes, describe(pending.Expired, e.Data, nil))
		} else {
			outcomes = append(outcomes, describe(pending.Joined, e.Data, e.Label))
		}
	}
	return outcomes
}

// progress is what a checkpoint holds.
type progress struct {
	head     pending.Head
	log      []change
	next     int
	outcomes []string
}

type change struct{ key, value []byte }

func (p *progress) take(out *pending.Outcomes) {
	for o := range out.Drain() {
		p.outcomes = append(p.outcomes, describe(o.Fate, o.Data, o.Label))
	}
}

func (p *progress) save(t *testing.T, store *pending.Store, all bool) {
	if p.head = store.Head(); all {
		p.log = nil
	}
	require.NoError(t, store.Changes(all, func(key, value []byte) error {
		p.log = append(p.log, change{slices.Clone(key), slices.Clone(value)})
		return nil
	}))
}

// compacted is the entries that the log leaves.
func (p *progress) compacted() map[string][]byte {
	entries := map[string][]byte{}
	for _, c := range p.log {
		if entries[string(c.key)] = c.value; c.value == nil {
			delete(entries, string(c.key))
		}
	}
	return entries
}

// machine is a disk on which a store may have been kept, at some length of the log.
type machine struct {
	fs     vfs.FS
	kept   *pending.Head
	logged int
}

func (m *machine) open(t *testing.T, from progress, rules pending.Rules) *pending.Store {
	if m.kept == nil {
		m.fs, m.logged = vfs.NewMem(), 0
	}
	store, err := pending.Open("", pending.Options{Logged: true, Kept: m.kept, Shares: 100, FS: m.fs})
	require.NoError(t, err)
	for _, c := range from.log[m.logged:] {
		require.NoError(t, store.Load(c.key, c.value))
	}
	require.NoError(t, store.Start(from.head, rules))
	m.kept = nil
	return store
}

func TestCrashesAndMovesAtAnyStepChangeNothing(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		steps, rules := newSteps(random), pending.Rules{Within: within, Slack: int64(seed * 3), Hold: seed%2 == 0}
		stored, machines, caughtUp := progress{head: pending.NewHead()}, [2]machine{}, 0
		for life := 0; stored.next < len(steps); life++ {
			m, other := &machines[life%2], &machines[1-life%2]
			if m.kept != nil && m.logged < len(stored.log) {
				caughtUp++
			}
			store, at := m.open(t, stored, rules), stored
			at.outcomes, at.log = slices.Clone(at.outcomes), slices.Clone(at.log)
			work(t, store, steps, &at, random)
			if crashes := random.IntN(4) == 0; !crashes {
				all := random.IntN(6) == 0
				if at.save(t, store, all); all {
					other.kept = nil
				}
				require.NoError(t, store.Keep())
				stored, m.kept, m.logged = at, &at.head, len(at.log)
			}
			if stored.next == len(steps) {
				require.Empty(t, store.Keys(t), "seed %d", seed)
			}
			require.NoError(t, store.Close())
		}
		require.Positive(t, caughtUp)
		require.ElementsMatch(t, plainJoin(steps, rules.Hold), stored.outcomes, "seed %d", seed)
		require.Empty(t, stored.compacted(), "all has expired")
	}
}

// work takes a few more steps.
func work(t *testing.T, store *pending.Store, steps []step, at *progress, random *rand.Rand) {
	var out pending.Outcomes
	for range min(1+random.IntN(12), len(steps)-at.next) {
		s, add := steps[at.next], store.AddEvents
		if s.isLabel {
			add = store.AddLabels
		}
		require.NoError(t, add(slices.Clone(s.rows), &out))
		_, err := store.Expire(s.rows[0].Time-within, 1+random.IntN(15), &out)
		require.NoError(t, err)
		for at.next++; at.next == len(steps) && !store.Head().IsEmptied(); {
			_, err := store.Expire(pending.Timeless, 7, &out)
			require.NoError(t, err)
		}
		if at.take(&out); at.next == len(steps) || random.IntN(3) == 0 {
			require.NoError(t, store.Collect(store.Head()))
		}
	}
}

func TestChangesBeyondMemoryAreAllListed(t *testing.T) {
	at := progress{head: pending.NewHead()}
	store := new(machine).open(t, at, pending.Rules{Within: within})
	defer store.Close()
	var out pending.Outcomes
	for i := range 20 {
		require.NoError(t, store.AddEvents([]pending.Row{{ID: fmt.Append(nil, i), Data: slices.Repeat([]byte{byte(i)}, 50_000)}}, &out))
	}
	at.save(t, store, false)
	changes := at.compacted()
	at.save(t, store, true)
	require.Len(t, changes, 20)
	require.Equal(t, at.compacted(), changes)
}

func TestWhatComesAfterExpiryIsLate(t *testing.T) {
	at := progress{head: pending.NewHead()}
	store := new(machine).open(t, at, pending.Rules{Within: within})
	defer store.Close()
	var out pending.Outcomes
	require.NoError(t, store.AddEvents([]pending.Row{{ID: []byte("2"), Time: 100}}, &out))
	_, err := store.Expire(1e6, 1e6, &out)
	require.NoError(t, err)

	out = pending.Outcomes{}
	require.NoError(t, store.AddEvents([]pending.Row{{ID: []byte("1"), Data: []byte("event")}}, &out))
	require.NoError(t, store.AddLabels([]pending.Row{{ID: []byte("1"), Data: []byte("label"), Label: []byte("1")}}, &out))
	at.take(&out)
	require.Equal(t, []string{describe(pending.LateEvent, []byte("event"), nil), describe(pending.UnmatchedLabel, []byte("label"), nil)}, at.outcomes)
}

func TestEntriesOfAnotherSortAreRefused(t *testing.T) {
	page := "a" + strings.Repeat("\x00", 16)
	for _, key := range []string{"x", page, page + "123456789"} {
		store, err := pending.Open("", pending.Options{Shares: 100, FS: vfs.NewMem()})
		require.NoError(t, err)
		require.NoError(t, store.Load([]byte(key), []byte("e\xff")))
		require.ErrorContains(t, store.Start(pending.NewHead(), pending.Rules{}), "damaged")
		require.NoError(t, store.Close())
	}
}
