package store_test

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/model/store"
)

// Each line is a step, and then the store's summary or a part of the error. Publishing keeps two of each sort.
var transcripts = map[string]string{
	"rollbacks": `
		rollback             -> error: no earlier version
		publish promoted     -> 1*
		publish promoted     -> 1 2*
		rollback             -> 1* 2:rolled_back held
		publish promoted     -> 1* 2:rolled_back 3:blocked held
		publish awaiting_approval -> 1* 2:rolled_back 3:blocked 4:blocked held
		rollback 3           -> error: has never served
		promote 3            -> 1 2:rolled_back 3* 4:blocked held
		rollback 2           -> 1 2* 3:rolled_back 4:blocked held
		rollback             -> 1* 2:rolled_back 3:rolled_back 4:blocked held
		release              -> 1* 2:rolled_back 3:rolled_back 4:blocked
		publish promoted     -> 1 3:rolled_back 4:blocked 5*
		rollback serving     -> 1 3:rolled_back 4:blocked 5* held
		promote 2            -> error: retention has dropped version 2`,
	"approval": `
		publish awaiting_approval -> 1:challenger
		promote 1            -> 1*
		publish awaiting_approval -> 1* 2:challenger
		publish awaiting_approval -> 1* 2:awaiting_approval 3:challenger
		reject 3             -> 1* 2:awaiting_approval 3:refused
		reject 1             -> error: only a rollback
		publish awaiting_approval -> 1* 2:awaiting_approval 3:refused 4:challenger
		rollback 1           -> 1* 2:awaiting_approval 3:refused 4:awaiting_approval held
		release              -> 1* 2:awaiting_approval 3:refused 4:challenger
		publish promoted     -> 1 2:awaiting_approval 3:refused 4:awaiting_approval 5*
		promote x            -> error: neither a number nor`,
	"retention": `
		publish promoted     -> 1*
		publish promoted     -> 1 2*
		refuse               -> 1 2* 3:refused
		promote 3            -> error: recorded without a model
		publish refused      -> 1 2* 3:refused 4:refused
		refuse               -> 1 2* 4:refused 5:refused
		publish promoted     -> 2 4:refused 5:refused 6*
		promote 4            -> 2 4* 5:refused 6
		promote 2            -> 2* 4 5:refused 6
		refuse               -> 2* 4 5:refused 6 7:refused
		publish promoted     -> 2 5:refused 6 7:refused 8*
		rollback             -> 2* 5:refused 6 7:refused 8:rolled_back held`,
}

func TestTranscripts(t *testing.T) {
	for name, transcript := range transcripts {
		t.Run(name, func(t *testing.T) {
			onBothBackends(t, func(p place) {
				writers, n := []*store.Store{p.open(), p.open()}, 0
				for line := range strings.Lines(strings.TrimSpace(transcript)) {
					step, want, _ := strings.Cut(strings.TrimSpace(line), " -> ")
					n++
					err := perform(p.Context(), writers[n%2], n, append(strings.Fields(step), ""))
					if cause, fails := strings.CutPrefix(want, "error: "); fails {
						require.ErrorContains(p, err, cause, line)
						continue
					}
					require.NoError(p, err, line)
					require.Equal(p, want, summary(p.whole()), line)
				}
				p.tidy()
			})
		})
	}
}

func perform(ctx context.Context, s *store.Store, n int, words []string) (err error) {
	switch words[0] {
	case "publish":
		_, err = s.Publish(ctx, numberedModel(n), entry(n, store.Status(words[1])), 2)
	case "refuse":
		_, err = s.Publish(ctx, nil, entry(n, store.Refused), 2)
	case "promote":
		_, err = s.Promote(ctx, words[1], "")
	case "reject":
		_, err = s.Reject(ctx, words[1], "")
	case "rollback":
		_, err = s.Rollback(ctx, words[1], "")
	case "release":
		_, err = s.Release(ctx, "")
	}
	return err
}

func TestAVersionComesBackAsPublished(t *testing.T) {
	onBothBackends(t, func(p place) {
		s, ctx := p.open(), p.Context()
		_, _, err := s.Serving(ctx)
		require.ErrorIs(p, err, store.ErrNoVersion)
		_, err = s.Publish(ctx, nil, entry(1, store.Promoted), 0)
		require.ErrorContains(p, err, "only a refusal")
		_, err = s.Publish(ctx, numberedModel(1), entry(1, store.Blocked), 0)
		require.ErrorContains(p, err, "the verdict must be")

		given := fullEntry()
		given.Metrics["auc"], given.Folds[0].Metrics["r2"] = math.NaN(), math.Inf(-1)
		published, err := s.Publish(ctx, numberedModel(1), given, 0)
		require.NoError(p, err)
		m, v, err := p.open().Serving(ctx)
		require.NoError(p, err)
		assert.Equal(p, fullEntry(), v.Entry)
		assert.Equal(p, published.Created, v.Created)
		content, err := m.MarshalBinary()
		require.NoError(p, err)
		sum := sha256.Sum256(content)
		assert.Equal(p, hex.EncodeToString(sum[:6]), v.ID)

		assert.Equal(p, 1, p.publish(s, 1, store.Promoted).Number, "a trainer's repeat adds nothing")
		found, err := p.whole().Find(strings.ToUpper(v.ID))
		require.NoError(p, err)
		assert.Equal(p, v, found)
	})
}

func fullEntry() store.Entry {
	return store.Entry{
		Verdict: store.Promoted, Reason: "1", Parent: "0123456789ab", Against: "ba9876543210", Candidate: "retrain", Rows: 9000,
		Metrics: store.Metrics{"logloss": 0.25},
		Folds: []store.Fold{
			{Candidate: "retrain", Fold: 1, TrainRows: 6000, ValidationRows: 1000, Metrics: store.Metrics{"logloss": 0.5}},
			{Candidate: "refit", Fold: 1, Error: "one class"},
		},
		Offsets: []store.Offset{{Source: "payments", Stream: "pay", Partition: 3, Next: 1<<53 + 1}},
	}
}

func TestAVerdictAgainstAnotherModelDoesNotCount(t *testing.T) {
	onBothBackends(t, func(p place) {
		s := p.open()
		first, second := p.publish(s, 1, store.Promoted), p.publish(s, 2, store.Promoted)
		for n, against := range []string{first.ID, second.ID} {
			e := entry(n+3, store.Promoted)
			e.Against = against
			_, err := s.Publish(p.Context(), numberedModel(n+3), e, 0)
			require.NoError(p, err)
		}
		state := p.whole()
		assert.Equal(p, "1 2 3:blocked 4*", summary(state))
		assert.Contains(p, state.History[2].Reason, "judged against "+first.ID)
	})
}

func TestARollbackHoldsAtEveryStepOfAPublish(t *testing.T) {
	for _, step := range []string{"before put", "after put", "before swap"} {
		t.Run(step, func(t *testing.T) {
			onBothBackends(t, func(p place) {
				person := p.open()
				p.publish(person, 1, store.Promoted)
				p.publish(person, 2, store.Promoted)
				trainer := p.hooked(onceAt(step, func() {
					_, err := person.Rollback(p.Context(), "", "")
					require.NoError(p, err)
				}))
				assert.Equal(p, store.Blocked, p.publish(trainer, 3, store.Promoted).Status)
				assert.Equal(p, "1* 2:rolled_back 3:blocked held", summary(p.whole()))
			})
		})
	}
}

func TestARollbackKeepsItsTargetWhenAPublishGetsInFirst(t *testing.T) {
	onBothBackends(t, func(p place) {
		trainer := p.open()
		p.publish(trainer, 1, store.Promoted)
		p.publish(trainer, 2, store.Promoted)
		_, err := p.hooked(onceAt("before swap", func() { p.publish(trainer, 3, store.Promoted) })).Rollback(p.Context(), "", "")
		require.NoError(p, err)
		assert.Equal(p, "1* 2:rolled_back 3:rolled_back held", summary(p.whole()))
	})
}

func TestAWriterWhoseFileIsSweptWritesItAgain(t *testing.T) {
	onBothBackends(t, func(p place) {
		slow := p.hooked(onceAt("after put", func() { p.publish(p.open(), 1, store.Promoted) }))
		assert.Equal(p, 2, p.publish(slow, 2, store.Promoted).Number)
		p.tidy()
	})
}

func TestWritersAtOnceLoseNoChange(t *testing.T) {
	onBothBackends(t, func(p place) {
		const trainers, each = 3, 8
		var all sync.WaitGroup
		p.publish(p.open(), 100, store.Promoted)
		for trainer := range trainers {
			s := p.open()
			all.Go(func() {
				for n := trainer * each; n < (trainer+1)*each; n++ {
					_, err := s.Publish(p.Context(), numberedModel(n), entry(n, store.Promoted), 0)
					assert.NoError(p, err)
				}
			})
		}
		person := p.open()
		for range each / 2 {
			_, err := person.Rollback(p.Context(), "1", "")
			require.NoError(p, err)
			_, v, err := person.Serving(p.Context())
			require.NoError(p, err)
			require.Equal(p, 1, v.Number)
			_, err = person.Release(p.Context(), "")
			require.NoError(p, err)
		}
		all.Wait()
		state, reasons, held := p.whole(), map[string]bool{}, false
		require.Len(p, state.History, 1+trainers*each+each)
		for _, event := range state.History {
			if v, _ := state.Numbered(event.Version); event.Action == "publish" {
				assert.Equal(p, held, v.Status == store.Blocked)
				reasons[v.Reason] = true
			} else {
				held = event.Action == "rollback"
			}
		}
		assert.Len(p, reasons, 1+trainers*each)
	})
}

func TestAFailedWriteLeavesTheStoreWhole(t *testing.T) {
	onBothBackends(t, func(p place) {
		errFull, n := errors.New("no space left on device"), 0
		publish := func(s *store.Store) error {
			n++
			_, err := s.Publish(p.Context(), numberedModel(n), entry(n, store.Promoted), 1)
			return err
		}
		require.NoError(p, errors.Join(publish(p.open()), publish(p.open())))
		for _, c := range []struct {
			step            string
			fails, isListed bool
		}{{"before put", true, false}, {"after put", true, false}, {"before swap", true, false}, {"after swap", true, true}, {"before delete", false, true}} {
			before, injected := p.whole().Last, false
			err := publish(p.hooked(func(step string) error {
				if step != c.step {
					return nil
				}
				injected = true
				return errFull
			}))
			require.True(p, injected, c.step)
			assert.Equal(p, c.fails, errors.Is(err, errFull), c.step)
			serving, _ := p.whole().Serving()
			assert.Equal(p, c.isListed, serving.Number > before, c.step)
		}
		require.NoError(p, publish(p.open()))
		p.tidy()
	})
}

// modest denies a swap that it has made, as a topic does when the next writer is quick.
type modest struct{ store.Backend }

func (m modest) SwapIndex(ctx context.Context, old, next []byte) (bool, error) {
	_, err := m.Backend.SwapIndex(ctx, old, next)
	return false, err
}

func TestAChangeIsMadeOnceThoughItsSwapIsInDoubt(t *testing.T) {
	onBothBackends(t, func(p place) {
		assert.Equal(p, 1, p.publish(store.New("models", modest{p.backend()}), 1, store.Awaiting).Number)
		assert.Equal(p, "1:challenger", summary(p.whole()))
	})
}

func TestADamagedVersionIsNeitherLoadedNorPromoted(t *testing.T) {
	onBothBackends(t, func(p place) {
		s, backend := p.open(), p.backend()
		first := p.publish(s, 1, store.Promoted)
		p.publish(s, 2, store.Promoted)
		name := "000001-" + first.ID + ".windrow"
		require.NoError(p, backend.Delete(p.Context(), name))
		require.NoError(p, backend.Put(p.Context(), name, []byte("something else")))
		_, err := s.Rollback(p.Context(), "", "")
		require.ErrorIs(p, err, store.ErrDamaged)
		assert.EqualError(p, err, "store models: "+first.String()+" cannot be used: its file is not what was published")
		_, err = s.Promote(p.Context(), "1", "")
		require.ErrorIs(p, err, store.ErrDamaged)
		state, err := s.State(p.Context())
		require.NoError(p, err)
		assert.Equal(p, "1 2*", summary(state))
	})
}

func TestWatchTellsOfEachChangeOnce(t *testing.T) {
	onBothBackends(t, func(p place) {
		ctx, stop := context.WithTimeout(p.Context(), 2*time.Minute)
		defer stop()
		var seen []string
		p.open().Watch(ctx, time.Millisecond, func(state store.State, err error) bool {
			require.NoError(p, err)
			switch seen = append(seen, summary(state)); len(seen) {
			case 1:
				return false
			case 2:
				p.publish(p.open(), 1, store.Promoted)
			default:
				time.AfterFunc(30*time.Millisecond, stop)
			}
			return true
		})
		assert.Equal(p, []string{"", "", "1*"}, seen)
	})
}
