package kafka_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/windrowml/windrow/pipeline"
)

func underBothDeliveries(t *testing.T, test func(*testing.T, pipeline.Delivery)) {
	t.Parallel()
	for _, delivery := range []pipeline.Delivery{pipeline.AtLeastOnce, pipeline.ExactlyOnce} {
		t.Run(string(delivery), func(t *testing.T) { test(t, delivery) })
	}
}

func TestOutputAppearsOnlyWithItsOffsets(t *testing.T) {
	w := newWorld(t, 2)
	w.sendRows(0, 100)
	copier := func(source settings) *job {
		j := w.copyJob(source, nil)
		j.spec.Delivery, j.spec.CheckpointInterval = pipeline.ExactlyOnce, 10*time.Minute
		return j.start()
	}
	killed := copier(settings{"stop_at_end": false})
	eventually(t, "the rows are in the log", func() bool { return w.end("out") == 100 })
	killed.kill()
	require.ErrorIs(t, killed.wait(), context.Canceled)
	require.Empty(t, w.readCommitted("out"))
	require.Zero(t, w.committed())

	copier(nil).finish()
	require.Equal(t, sorted(rows(0, 100)), sorted(values(w.readCommitted("out"))))
	w.awaitNoLag()
}

func TestOffsetsAreCommittedWhenThereIsNoOutput(t *testing.T) {
	w := newWorld(t, 1)
	w.send(messages(0, "bad", "bad")...)
	j := w.copyJob(settings{"on_error": "skip"}, nil)
	j.spec.Delivery = pipeline.ExactlyOnce
	j.start().finish()
	require.EqualValues(t, 2, w.committed())
	require.Zero(t, w.end("out"))
}

// The zombie has output and state in an open transaction, and wakes once another copy has taken over.
func TestZombieIsFencedAndRecovers(t *testing.T) {
	underBothDeliveries(t, func(t *testing.T, delivery pipeline.Delivery) {
		w := newWorld(t, 2)
		zombie := w.tallyJob(delivery, nil)
		var freeze atomic.Bool
		frozen, woken := make(chan struct{}), make(chan struct{})
		wake := sync.OnceFunc(func() { close(woken) })
		zombie.hook = func(step string, _ int32) error {
			if step == "changes" && freeze.CompareAndSwap(true, false) {
				close(frozen)
				<-woken
			}
			return nil
		}
		zombie.start()
		defer wake()
		w.sendKeyed(0, 100)
		w.awaitNoLag()
		freeze.Store(true)
		w.sendKeyed(100, 200)
		<-frozen
		w.expel(w.members()[0])

		owner := w.tallyJob(delivery, nil).start()
		w.sendKeyed(200, 300)
		w.awaitNoLag()
		wake()
		zombie.awaitLog("starting again from the last commit")
		w.awaitMembers(2)
		owner.drain()
		w.sendKeyed(300, 400)
		w.awaitNoLag()
		zombie.drain()
		require.Positive(t, zombie.Stats().Restarts)
		w.checkTallies(delivery, 400, 0)
	})
}

// Its heartbeats are answered, so only the commit can tell it.
func TestZombieThatHasNoticedNothingCannotCommit(t *testing.T) {
	underBothDeliveries(t, func(t *testing.T, delivery pipeline.Delivery) {
		w := newWorld(t, 1)
		zombie := w.tallyJob(delivery, nil).start()
		w.sendKeyed(0, 100)
		w.awaitNoLag()
		member := w.members()[0]
		w.ControlKey(kmsg.Heartbeat.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
			w.KeepControl()
			return req.ResponseKind(), nil, req.(*kmsg.HeartbeatRequest).MemberID == member
		})
		w.expel(member)
		owner := w.tallyJob(delivery, nil).start()
		owner.awaitLog("restored state")
		w.sendKeyed(100, 200)
		zombie.awaitLog("the member has lost its place")
		w.awaitNoLag()
		eventually(t, "the zombie is a member again", func() bool { return len(w.members()) == 2 })
		owner.drain()
		zombie.drain()
		w.checkTallies(delivery, 200, 0)
	})
}

func TestTransactionOfAMemberThatHasGoneIsAborted(t *testing.T) {
	w := newWorld(t, 1)
	w.sendKeyed(0, 50)
	w.tallyJob(pipeline.ExactlyOnce, toEnd).start().finish()
	require.NoError(t, w.CreateTopic("other", 1, nil))
	neighbour := w.leaveOpen("g-windrow", "other")
	w.leaveOpen("g", "g-count-changelog", "out")

	w.sendKeyed(50, 100)
	w.tallyJob(pipeline.ExactlyOnce, toEnd).start().finish() // long before the transaction would time out
	w.checkTallies(pipeline.ExactlyOnce, 100, 0)
	require.NoError(t, neighbour.EndTransaction(w.ctx(), kgo.TryCommit), "a group whose name begins alike is left alone")
}

func TestTransactionsStayOutOfAnEagerGroup(t *testing.T) {
	w := newWorld(t, 2)
	w.client(kgo.ConsumerGroup("g"), kgo.ConsumeTopics("in"), kgo.Balancers(kgo.RangeBalancer()), kgo.HeartbeatInterval(100*time.Millisecond))
	w.awaitMembers(1)
	j := w.copyJob(settings{"stop_at_end": false}, nil)
	j.spec.Delivery = pipeline.ExactlyOnce
	require.ErrorContains(t, j.start().wait(), "stop them all first, or use another group")
}

// Each step of a commit fails, under both versions of the protocol.
func TestFailedTransactionsAreMadeGood(t *testing.T) {
	t.Parallel()
	faults := []kfake.Fault{
		{Keys: []kmsg.Key{kmsg.Produce}, Topic: "out", Err: kerr.InvalidProducerEpoch},
		{Keys: []kmsg.Key{kmsg.Produce}, Topic: "g-count-changelog", Err: kerr.InvalidTxnState},
		{Keys: []kmsg.Key{kmsg.TxnOffsetCommit}, Err: kerr.IllegalGeneration},
		{Keys: []kmsg.Key{kmsg.TxnOffsetCommit}, Err: kerr.ConcurrentTransactions},
		{Keys: []kmsg.Key{kmsg.TxnOffsetCommit}, Err: kerr.UnknownMemberID},
		{Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.ProducerFenced},
		{Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.UnknownServerError},
		{Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.RequestTimedOut},
	}
	for name, versions := range map[string]*kversion.Versions{"Kafka 4": kversion.Stable(), "Kafka 3": kversion.V3_7_0()} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 2, kfake.MaxVersions(versions))
			j := w.tallyJob(pipeline.ExactlyOnce, nil)
			j.spec.StateDir = t.TempDir()
			j.start()
			for i, fault := range faults {
				injected := w.Fault(fault)
				w.sendKeyed(40*i, 40*i+40)
				w.awaitNoLag()
				require.Equal(t, 1, injected.Hits(), fault.Err)
			}
			j.drain()
			require.GreaterOrEqual(t, j.Stats().Restarts, int64(4))
			w.checkTallies(pipeline.ExactlyOnce, 40*len(faults), 0)
		})
	}
}

func TestRefusedTransactionsEndTheJobWithTheFix(t *testing.T) {
	w := newWorld(t, 1)
	w.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.InitProducerID}, Err: kerr.TransactionalIDAuthorizationFailed, Count: -1})
	require.ErrorContains(t, w.tallyJob(pipeline.AtLeastOnce, nil).start().wait(), `allow Write and Describe on the transactional ids that start with "g-windrow-"`)
}

func TestTransactionsThatNeverSucceedEndTheJob(t *testing.T) {
	w := newWorld(t, 1)
	w.sendKeyed(0, 10)
	w.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.ProducerFenced, Count: -1})
	j := w.tallyJob(pipeline.ExactlyOnce, nil).start()
	const tries = 8
	for try := range int64(tries) {
		eventually(t, "it tries again", func() bool { return j.Stats().Restarts >= try })
	}
	require.ErrorIs(t, j.wait(), kerr.ProducerFenced)
	require.EqualValues(t, tries-1, j.Stats().Restarts)
}

// rowCounter is a node whose state is in state_dir only, as that of train and monitor is.
type rowCounter struct {
	rows *atomic.Int64
}

func (c rowCounter) kind() pipeline.Kind {
	return pipeline.Kind{Name: "rows", Doc: "Counts rows.", Terminal: true,
		PlanOperator: func(context.Context, *pipeline.Config, pipeline.Input) (pipeline.OperatorPlan, error) {
			c.rows.Store(0)
			return pipeline.OperatorPlan{Open: func(context.Context) (pipeline.Operator, error) { return c, nil }}, nil
		}}
}

func (c rowCounter) NewProcessor() (pipeline.Processor, error) { return c, nil }
func (c rowCounter) Close() error                              { return nil }

func (c rowCounter) Process(_ context.Context, in arrow.Record) (arrow.Record, error) {
	c.rows.Add(in.NumRows())
	return nil, nil
}

func (c rowCounter) SaveState(context.Context) ([]byte, error) {
	return fmt.Append(nil, c.rows.Load()), nil
}

func (c rowCounter) RestoreState(_ context.Context, state []byte) error {
	rows, err := strconv.ParseInt(string(state), 10, 64)
	c.rows.Store(rows)
	return err
}

func TestStateDirectoryFollowsTheTransaction(t *testing.T) {
	w := newWorld(t, 1)
	dir, counter := t.TempDir(), rowCounter{rows: new(atomic.Int64)}
	run := func() error {
		j := w.tallyJob(pipeline.ExactlyOnce, toEnd)
		j.spec.State, j.spec.StateDir, j.spec.CheckpointInterval = pipeline.Local, dir, 10*time.Minute
		j.kinds = append(j.kinds, counter.kind())
		j.spec.Nodes = append(j.spec.Nodes, pipeline.Node{Name: "rows", Kind: "rows", From: []string{"in"}})
		return j.start().wait()
	}
	checkpoint := filepath.Join(dir, "checkpoint")
	w.sendKeyed(0, 50)
	require.NoError(t, run())
	older, err := os.ReadFile(checkpoint)
	require.NoError(t, err)

	// The process dies after the commit, before it has renamed the checkpoint.
	w.sendKeyed(50, 100)
	require.NoError(t, run())
	require.NoError(t, errors.Join(os.Rename(checkpoint, checkpoint+".prepared"), os.WriteFile(checkpoint, older, 0o600)))

	// The next dies before the commit, with its checkpoint on disk.
	w.sendKeyed(100, 150)
	w.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.TransactionalIDAuthorizationFailed})
	require.ErrorIs(t, run(), kerr.TransactionalIDAuthorizationFailed)
	require.FileExists(t, checkpoint+".prepared")

	require.NoError(t, run())
	require.EqualValues(t, 150, counter.rows.Load())
	w.checkTallies(pipeline.ExactlyOnce, 150, 0)
}

func TestSeededRestartsChangeNothing(t *testing.T) {
	underBothDeliveries(t, func(t *testing.T, delivery pipeline.Delivery) {
		const steps, perStep = 12, 150
		w, random := newWorld(t, 4), rand.New(rand.NewPCG(8, uint64(len(delivery))))
		dirs, copies := []string{t.TempDir(), t.TempDir(), ""}, make([]*tallyJob, 3)
		start := func(i int) {
			copies[i] = w.tallyJob(delivery, settings{"batch_rows": 1 + random.IntN(40), "session_timeout": "2s"})
			copies[i].spec.StateDir, copies[i].spec.Nodes[2].Settings["tick"] = dirs[i], "5ms"
			copies[i].start()
		}
		start(0)
		for step := range steps {
			w.sendKeyed(step*perStep, (step+1)*perStep)
			eventually(t, "some of the rows are committed", func() bool { return w.committed() > int64(step*perStep) })
			i := random.IntN(len(copies))
			if j := copies[i]; j != nil {
				if random.IntN(2) == 0 {
					j.kill()
				}
				j.Drain()
				_ = j.wait()
				if random.IntN(3) == 0 {
					require.NoError(t, os.RemoveAll(dirs[i]))
				}
			}
			start(i)
			if w.Cluster != nil && random.IntN(2) == 0 {
				w.Compact()
			}
		}
		w.awaitNoLag()
		for _, j := range copies {
			if j != nil {
				j.Drain()
				_ = j.wait()
			}
		}
		w.checkTallies(delivery, steps*perStep, 0)
	})
}

func TestTransactionsAreRefusedAtPlanTimeWithTheFix(t *testing.T) {
	w := newWorld(t, 1)
	sink := func(name string, changes settings) pipeline.Node {
		return pipeline.Node{Name: name, Kind: "kafka_sink", From: []string{"in"}, Settings: merged(settings{"brokers": w.addr, "topic": name}, changes)}
	}
	add := func(node pipeline.Node) func(*tallyJob) {
		return func(j *tallyJob) { j.spec.Nodes = append(j.spec.Nodes, node) }
	}
	for want, change := range map[string]func(*tallyJob){
		`node "file": cannot be exactly_once, as a collect cannot take part in a transaction; write to a topic, or put "delivery: at_least_once"`: add(
			pipeline.Node{Name: "file", Kind: "collect", From: []string{"in"}}),
		`node "far": cannot be exactly_once, as it names other brokers than source "in"`: add(sink("far", settings{"brokers": "127.0.0.1:1"})),
		`they need the same compression; node "out" has none`:                            add(sink("small", settings{"compression": "zstd"})),
		`sources "in" and "other" are in different groups; give both the same group`:     func(j *tallyJob) { j.withOther(settings{"group": "h"}) },
		`node "other": this source and "in" are one member of their group, so they need the same start`: func(j *tallyJob) {
			j.withOther(settings{"start": "latest"})
		},
		`only one can read "in"`: func(j *tallyJob) { j.withOther(settings{"topics": "in"}) },
		`state: a changelog cannot be had, as sources "in" and "other" name different brokers`: func(j *tallyJob) {
			j.withOther(settings{"brokers": "127.0.0.1:1"})
			j.spec.Delivery, j.spec.State = pipeline.AtLeastOnce, pipeline.Changelog
		},
		`the changelog of node "count" is named after it and the group, but "my group-count-changelog" is not a topic name`: func(j *tallyJob) {
			j.spec.Nodes[0].Settings["group"] = "my group"
		},
	} {
		j := w.tallyJob(pipeline.ExactlyOnce, nil)
		change(j)
		_, err := j.plan()
		require.ErrorContains(t, err, want)
	}

	j := w.tallyJob(pipeline.ExactlyOnce, settings{"on_error": settings{"dead_letter": "rejected"}})
	j.spec.Nodes = append(j.spec.Nodes, pipeline.Node{Name: "rejected", Kind: "collect"},
		pipeline.Node{Name: "file", Kind: "collect", From: []string{"in"}, Delivery: pipeline.AtLeastOnce})
	plan, err := j.plan()
	require.NoError(t, err)
	require.Regexp(t, `(?s)# state is by partition, with a changelog.*# exactly once.*rejected: .*# at least once.*file: .*# at least once`, plan.String())
}
