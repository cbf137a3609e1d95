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
	head     *pending.Head
	next     int
	outcomes []string
}

func (p *progress) take(out *pending.Outcomes) {
	for o := range out.Drain() {
		p.outcomes = append(p.outcomes, describe(o.Fate, o.Data, o.Label))
	}
}

func TestPowerCutsAtAnyStepChangeNothing(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		steps, options := newSteps(random), pending.Options{Within: within, Slack: int64(seed * 3), Hold: seed%2 == 0}
		disk, stored, cuts := vfs.NewCrashableMem(), progress{}, 0
		for stored.next < len(steps) {
			if stored.head == nil {
				disk = vfs.NewCrashableMem()
			}
			options.FS = disk
			store, err := pending.Open("", stored.head, options)
			require.NoError(t, err, "seed %d", seed)
			stored = work(t, store, steps, stored, random)
			disk = disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100 * random.IntN(2), RNG: random})
			require.NoError(t, store.Close())
			cuts++
		}
		require.Greater(t, cuts, 2)
		require.ElementsMatch(t, plainJoin(steps, options.Hold), stored.outcomes, "seed %d", seed)
	}
}

// work goes on from a checkpoint until a random moment, and returns the last one that was stored.
func work(t *testing.T, store *pending.Store, steps []step, stored progress, random *rand.Rand) progress {
	at := progress{next: stored.next, outcomes: slices.Clone(stored.outcomes)}
	var out pending.Outcomes
	for at.next < len(steps) && random.IntN(20) > 0 {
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
		if at.take(&out); at.next < len(steps) && random.IntN(3) > 0 {
			continue
		}
		head := store.Head()
		if require.NoError(t, store.Sync()); random.IntN(20) == 0 {
			break
		}
		stored = progress{&head, at.next, slices.Clone(at.outcomes)}
		require.NoError(t, store.Collect(head))
	}
	return stored
}

func TestWhatHasExpiredLeavesNoKeys(t *testing.T) {
	options := pending.Options{Within: within, FS: vfs.NewMem()}
	store, err := pending.Open("", nil, options)
	require.NoError(t, err)
	var out pending.Outcomes
	for _, s := range newSteps(rand.New(rand.NewPCG(0, 0))) {
		add := map[bool]func([]pending.Row, *pending.Outcomes) error{false: store.AddEvents, true: store.AddLabels}[s.isLabel]
		require.NoError(t, add(s.rows, &out))
	}
	early := store.Head()
	_, err = store.Expire(1e6, 1e6, &out)
	require.NoError(t, err)
	require.NoError(t, store.Collect(store.Head()))
	require.Equal(t, []string{"m", "n"}, store.Keys(t))

	var late progress
	out = pending.Outcomes{}
	require.NoError(t, store.AddEvents([]pending.Row{{ID: []byte("1"), Data: []byte("event")}}, &out))
	require.NoError(t, store.AddLabels([]pending.Row{{ID: []byte("1"), Data: []byte("label"), Label: []byte("1")}}, &out))
	late.take(&out)
	require.Equal(t, []string{describe(pending.LateEvent, []byte("event"), nil), describe(pending.UnmatchedLabel, []byte("label"), nil)}, late.outcomes)

	require.NoError(t, store.Close())
	_, err = pending.Open("", &early, options)
	require.ErrorIs(t, err, pending.ErrMismatch, "the head is older than the store")
	options.FS = vfs.NewMem()
	_, err = pending.Open("", &early, options)
	require.ErrorIs(t, err, pending.ErrMismatch, "the store is gone")
}
