package trainer

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/model/online"
	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/pipeline"
)

var schema = arrow.NewSchema([]arrow.Field{
	{Name: "a", Type: arrow.PrimitiveTypes.Float64}, {Name: "b", Type: arrow.PrimitiveTypes.Float64}, {Name: "y", Type: arrow.FixedWidthTypes.Boolean},
}, nil)

const byA, byB = 0, 1

// rig drives a trainer a pass at a time, unless a test starts it.
type rig struct {
	*Trainer
	t        *testing.T
	location string
	log      bytes.Buffer
}

func newRig(t *testing.T) *rig { return newRigAt(t, t.TempDir(), t.TempDir(), "y") }

func newRigAt(t *testing.T, location, stateDir, label string) *rig {
	settings, err := online.ParseSettings(map[string]string{"window_rows": "2000", "checkpoint_rows": "1000", "n_estimators": "8", "max_depth": "2", "subsample": "0.8"})
	require.NoError(t, err)
	learner, err := online.New(schema, online.Config{Label: label, Settings: settings})
	require.NoError(t, err)
	s, err := store.Open(location)
	require.NoError(t, err)
	r := &rig{t: t, location: location}
	r.Trainer = New(learner, Settings{
		Store: s, Poll: time.Millisecond, Directory: stateDir, Log: slog.New(slog.NewTextHandler(&r.log, nil)),
		Offsets:  func() []store.Offset { return []store.Offset{{Stream: "rows", Next: r.Stats().Rows}} },
		Resuming: func() []pipeline.Position { return nil },
	})
	t.Cleanup(r.Stop)
	return r
}

// rowsFrom makes rows whose label follows one feature. They depend only on their place in the stream.
func rowsFrom(first int64, count, feature int) arrow.Record {
	b := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	for row := range int64(count) {
		random := rand.New(rand.NewPCG(uint64(first+row), 7))
		x := []float64{random.Float64(), random.Float64()}
		b.Field(0).(*array.Float64Builder).Append(x[0])
		b.Field(1).(*array.Float64Builder).Append(x[1])
		b.Field(2).(*array.BooleanBuilder).Append(x[feature]+0.2*random.Float64() > 0.6)
	}
	return b.NewRecord()
}

func (r *rig) add(count, feature int) {
	_, err := r.Add(rowsFrom(r.Stats().Rows, count, feature))
	require.NoError(r.t, err)
}

func (r *rig) step() error {
	r.storeChanged.Store(true)
	return r.pass(r.t.Context())
}

// learn returns the store's newest version after some rows.
func (r *rig) learn(count, feature int) store.Version {
	r.add(count, feature)
	require.NoError(r.t, r.step())
	versions := r.versions()
	require.NotEmpty(r.t, versions)
	return versions[len(versions)-1]
}

func (r *rig) versions() []store.Version {
	state, err := r.Store.State(r.t.Context())
	require.NoError(r.t, err)
	return state.Versions
}

func (r *rig) save() []byte {
	head, err := r.Save()
	require.NoError(r.t, errors.Join(err, r.Sync(), r.DropOld()))
	return head
}

func (r *rig) restart(head []byte) *rig {
	next := newRigAt(r.t, r.location, r.Directory, "y")
	require.NoError(r.t, next.Restore(head))
	return next
}

func TestEachDecisionIsStoredWithItsEvidence(t *testing.T) {
	r := newRig(t)
	first, second := r.learn(1000, byA), r.learn(2000, byB)
	assert.Equal(t, store.Promoted, second.Status)
	assert.Equal(t, first.ID, second.Against)
	assert.Equal(t, []store.Offset{{Stream: "rows", Next: 3000}}, second.Offsets)
	assert.Equal(t, online.Serving, second.Folds[0].Candidate)
	assert.Less(t, second.Metrics["logloss"], second.Folds[0].Metrics["logloss"])
	assert.Regexp(t, `"promoted a new model" version=2 model_version=`+second.ID+` reason=".* better" due_by=\w+ rows=3000`, r.log.String())
}

func TestARollbackIsFollowedAndHolds(t *testing.T) {
	r := newRig(t)
	first := r.learn(1000, byA)
	r.learn(2000, byB)
	_, err := r.Store.Rollback(t.Context(), "", "")
	require.NoError(t, err)
	held := r.learn(1000, byB)
	assert.Equal(t, store.Blocked, held.Status)
	assert.Equal(t, first.ID, held.Against)

	_, err = r.Store.Release(t.Context(), "")
	require.NoError(t, err)
	released := r.learn(1000, byB)
	assert.Equal(t, store.Promoted, released.Status)
	assert.Equal(t, first.ID, released.Against)
}

func TestManualApproval(t *testing.T) {
	r := newRig(t)
	r.Manual = true
	first := r.learn(1000, byA)
	assert.Equal(t, store.Awaiting, first.Status)
	assert.Equal(t, noModel, r.learn(1000, byA).Against)
	_, err := r.Store.Promote(t.Context(), first.ID, "")
	require.NoError(t, err)
	assert.Equal(t, first.ID, r.learn(1000, byB).Against)
}

func TestAFirstModelDoesNotReplaceOneThatCameMeanwhile(t *testing.T) {
	r := newRig(t)
	r.run = func(work *online.Work, ctx context.Context) error {
		newRigAt(t, r.location, t.TempDir(), "y").learn(1000, byB)
		return work.Run(ctx)
	}
	assert.Equal(t, store.Blocked, r.learn(1000, byA).Status)
}

func TestAModelIsImportedOnlyIfNoneServes(t *testing.T) {
	other := newRig(t)
	m, err := other.Store.Load(t.Context(), other.learn(1000, byB))
	require.NoError(t, err)
	r := newRig(t)
	r.Imported, r.ImportedName = m, "old.json"
	assert.Equal(t, "imported from old.json", r.learn(0, byA).Reason)
	second := r.learn(1000, byA)

	again := newRigAt(t, r.location, t.TempDir(), "y")
	again.Imported = m
	assert.Equal(t, second, again.learn(0, byA))
}

func TestAPanicLeavesTheCheckpointDue(t *testing.T) {
	r := newRig(t)
	r.learn(1000, byA)
	r.run = func(*online.Work, context.Context) error { panic("out of range") }
	r.add(2000, byB)
	require.EqualError(t, r.step(), "training panicked: out of range")
	require.Len(t, r.versions(), 1)
	r.run = (*online.Work).Run
	assert.Equal(t, store.Promoted, r.learn(0, byB).Status)
	assert.Len(t, r.versions(), 2)
}

func TestAWinnerWaitsForAFailingStore(t *testing.T) {
	r := newRig(t)
	first := r.learn(1000, byA)
	obstacle := filepath.Join(r.location, "index.json.partial")
	require.NoError(t, os.MkdirAll(filepath.Join(obstacle, "in the way"), 0o700))
	r.add(2000, byB)
	require.ErrorContains(t, r.step(), "storing a checkpoint")
	require.Equal(t, []store.Version{first}, r.versions())
	require.NoError(t, os.RemoveAll(obstacle))
	second := r.learn(0, byB)
	assert.Equal(t, store.Promoted, second.Status)
	assert.Equal(t, first.ID, second.Against)
}

func TestNothingIsJudgedWithoutTheServingModel(t *testing.T) {
	r := newRig(t)
	r.learn(1000, byA)
	files, err := filepath.Glob(filepath.Join(r.location, "*.windrow"))
	require.NoError(t, errors.Join(err, os.WriteFile(files[0], []byte("damaged"), 0o600)))
	next := newRigAt(t, r.location, t.TempDir(), "y")
	next.add(1000, byB)
	require.ErrorIs(t, next.step(), store.ErrDamaged)
	assert.Len(t, r.versions(), 1)
}

func TestRowsAreTakenAndSavedWhileTrainingIsStuck(t *testing.T) {
	r, stuck := newRig(t), make(chan struct{})
	r.run = func(_ *online.Work, ctx context.Context) error {
		close(stuck)
		<-ctx.Done()
		return ctx.Err()
	}
	r.add(1000, byA)
	r.Start()
	<-stuck
	r.add(5000, byA)
	r.save()
	r.Stop()

	r.run = (*online.Work).Run
	require.NoError(t, r.End(t.Context()))
	assert.Contains(t, r.log.String(), `samples the stream" skipped=4000 of=6000`)
	assert.Contains(t, r.log.String(), "due_by=end rows=6000")
}

func TestACheckpointFallsDueByTime(t *testing.T) {
	r := newRig(t)
	r.Interval, r.checkedAt = time.Hour, time.Now()
	r.add(500, byA)
	require.NoError(t, r.step())
	require.Empty(t, r.versions())
	r.checkedAt = time.Now().Add(-time.Hour)
	r.learn(0, byA)
	assert.Contains(t, r.log.String(), "due_by=time")
}

func TestARestartChangesNoModel(t *testing.T) {
	steady, restarted := newRig(t), newRig(t)
	for i := range 16 {
		for _, r := range []*rig{steady, restarted} {
			r.add(500, i/8)
			require.NoError(t, r.step())
		}
		restarted = restarted.restart(restarted.save())
	}
	summary := func(r *rig) (lines []string) {
		for _, v := range r.versions() {
			lines = append(lines, v.ID+v.Reason)
		}
		return lines
	}
	assert.Greater(t, len(summary(steady)), 5)
	assert.Equal(t, summary(steady), summary(restarted))
}

func TestRowsThatComeAgainDoNotValidateTheModelThatSawThem(t *testing.T) {
	r := newRig(t)
	r.add(500, byA)
	head := r.save()
	r.learn(1500, byA)

	r = r.restart(head)
	assert.Equal(t, 1, r.learn(1000, byA).Number, "a checkpoint is due, but waits")
	assert.Equal(t, 2, r.learn(1000, byA).Number)
}

func TestASaveWritesOnlyWhatIsNew(t *testing.T) {
	r := newRig(t)
	sizes := func() (newest, total int64) {
		files, err := os.ReadDir(r.Directory)
		require.NoError(t, err)
		for _, file := range files {
			info, err := file.Info()
			require.NoError(t, err)
			newest, total = info.Size(), total+info.Size()
		}
		return newest, total
	}
	r.add(2000, byA)
	r.save()
	whole, _ := sizes()
	for range 40 {
		r.add(125, byA)
		r.save()
		newest, total := sizes()
		require.Less(t, newest, whole/10)
		require.LessOrEqual(t, total, 2*whole)
	}
}

func TestBadStateIsRefused(t *testing.T) {
	r := newRig(t)
	r.add(500, byA)
	head := r.save()
	restore := func(head []byte) error { return newRigAt(t, r.location, r.Directory, "y").Restore(head) }
	assert.ErrorContains(t, restore([]byte(`{"format":2}`)), "newer version")
	assert.ErrorContains(t, restore(head[:len(head)/2]), "damaged")

	relabelled := newRigAt(t, r.location, r.Directory, "b")
	require.NoError(t, relabelled.Restore(head))
	assert.Contains(t, relabelled.log.String(), "starting with an empty window")

	path := filepath.Join(r.Directory, packName(1))
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	data[len(data)/3] ^= 1
	require.NoError(t, os.WriteFile(path, data, 0o600))
	assert.ErrorContains(t, restore(head), path)
}

func TestStateOfFormat1Opens(t *testing.T) {
	dir := filepath.Join("testdata", "format1")
	r := newRigAt(t, t.TempDir(), dir, "y")
	if testenv.FixtureIsWanted(dir + ".json") {
		require.NoError(t, os.MkdirAll(dir, 0o755))
		r.learn(1000, byA)
		require.NoError(t, os.WriteFile(dir+".json", r.save(), 0o644))
		return
	}
	head, err := os.ReadFile(dir + ".json")
	require.NoError(t, errors.Join(err, r.Restore(head)))
	assert.EqualValues(t, 1000, r.Stats().WindowRows)
	assert.True(t, strings.HasPrefix(r.learn(1000, byA).Reason, "the first model"), "the store is another, in which nothing serves")
}
