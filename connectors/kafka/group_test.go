package kafka_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/windrowml/windrow/connectors/internal/cluster"
	"github.com/windrowml/windrow/connectors/kafka"
)

func TestNothingIsCommittedBeforeTheSinkAcknowledges(t *testing.T) {
	w := newWorld(t, 2)
	w.sendRows(0, 100)
	slow := w.job(settings{"batch_rows": 10})
	slow.stall()
	slow.start().awaitWritten(10)

	next := w.job(nil).start()
	eventually(t, "the new member joins", func() bool { return len(w.members()) == 2 })
	require.Never(t, func() bool { return w.committed() > 0 || len(next.rows()) > 0 }, time.Second, 10*time.Millisecond)

	slow.kill()
	w.awaitNoLag()
	require.ElementsMatch(t, rows(0, 100), next.drain())
}

func TestFailedFlushCommitsNothing(t *testing.T) {
	w, full := newWorld(t, 1), errors.New("disk full")
	w.sendRows(0, 10)
	j := w.job(nil)
	j.beforeFlush = func(context.Context) error { return full }
	require.ErrorIs(t, j.start().wait(), full)
	require.Zero(t, w.committed())
}

func TestHandoverCommitsFirstAndRepeatsNothing(t *testing.T) {
	w := newWorld(t, 4)
	w.sendRows(0, 100)
	first := w.job(nil)
	first.spec.CheckpointInterval = time.Hour
	first.start().awaitWritten(100)
	require.Zero(t, w.committed())

	second := w.job(nil).start()
	w.awaitMembers(2)
	require.EqualValues(t, 100, w.committed())
	w.sendRows(100, 200)
	second.awaitRows(50)
	got := first.drain()
	w.awaitNoLag()
	require.Equal(t, sorted(rows(0, 200)), sorted(got, second.drain()))
}

func (w *world) expel(member string) {
	w.t.Helper()
	req := kmsg.NewPtrLeaveGroupRequest()
	req.Group, req.Members = w.name("g"), []kmsg.LeaveGroupRequestMember{{MemberID: member}}
	resp, err := req.RequestWith(w.ctx(), w.producer)
	require.NoError(w.t, err)
	require.Zero(w.t, resp.Members[0].ErrorCode)
}

func TestFormerOwnerCannotRewindTheGroup(t *testing.T) {
	w := newWorld(t, 1)
	w.sendRows(0, 10)
	zombie := w.job(settings{"batch_rows": 10, "batch_wait": "1m"}) // so that it gets no further than 10
	wake := zombie.stall()
	zombie.start().awaitWritten(10)
	w.expel(w.members()[0])

	w.sendRows(10, 15)
	owner := w.job(nil).start()
	w.awaitNoLag()
	wake()
	zombie.awaitLog("partitions lost")
	eventually(t, "the former owner is a member again", func() bool { return len(w.members()) == 2 })
	require.Never(t, func() bool { return w.committed() != 15 }, 2*time.Second, 5*time.Millisecond)
	require.Equal(t, rows(0, 15), owner.drain())

	w.sendRows(15, 25)
	w.awaitNoLag()
	require.Contains(t, zombie.drain(), `{"id":20}`)
}

func TestJoinsAGroupOfEagerConsumers(t *testing.T) {
	w := newWorld(t, 2)
	other := w.client(kgo.ConsumerGroup(w.name("g")), kgo.ConsumeTopics(w.name("in")), kgo.Balancers(kgo.RangeBalancer()),
		kgo.HeartbeatInterval(100*time.Millisecond), kgo.DisableAutoCommit())
	w.awaitMembers(1)
	j := w.job(nil)
	j.spec.CheckpointInterval = time.Hour
	j.start()
	w.awaitMembers(2)
	w.sendRows(0, 100)
	j.awaitWritten(50)
	other.LeaveGroup()
	j.awaitWritten(100)
	require.ElementsMatch(t, rows(0, 100), j.drain())
}

func TestRestartDoesNotWaitForTheKilledMember(t *testing.T) {
	w := newWorld(t, 1)
	w.sendRows(0, 10)
	// It joins once and is never heard of again.
	join := kmsg.NewPtrJoinGroupRequest()
	join.Group, join.ProtocolType, join.SessionTimeoutMillis, join.RebalanceTimeoutMillis = w.name("g"), "consumer", 600_000, 600_000
	join.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: "cooperative-sticky"}}
	killed := w.client(kgo.ClientID(kafka.ClientIDOfEarlierRun()))
	for range 2 {
		resp, err := join.RequestWith(w.ctx(), killed)
		require.NoError(t, err)
		join.MemberID = resp.MemberID
	}
	require.Len(t, w.members(), 1)

	j := w.job(toEnd).start()
	require.Equal(t, rows(0, 10), j.finish())
	require.Contains(t, j.logged(), "took over from killed members")
}

func TestCommitIsRetried(t *testing.T) {
	t.Parallel()
	for _, refusal := range []*kerr.Error{kerr.CoordinatorLoadInProgress, kerr.RequestTimedOut, kerr.RebalanceInProgress, kerr.IllegalGeneration} {
		t.Run(refusal.Message, func(t *testing.T) {
			w := newWorld(t, 1)
			w.sendRows(0, 1)
			j := w.job(nil).start()
			w.awaitNoLag()
			fault := w.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: refusal, Count: 2})
			w.sendRows(1, 2)
			require.NoError(t, fault.Wait(w.ctx(), 2))
			w.awaitNoLag()
			require.Equal(t, rows(0, 2), j.drain())
		})
	}
}

func TestRefusalsEndTheJob(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]kfake.Fault{
		"metadata": {Keys: []kmsg.Key{kmsg.Metadata}, Topic: "in", Err: kerr.TopicAuthorizationFailed},
		"join":     {Keys: []kmsg.Key{kmsg.JoinGroup}, Err: kerr.InvalidSessionTimeout},
		"offsets":  {Keys: []kmsg.Key{kmsg.OffsetFetch}, Err: kerr.GroupAuthorizationFailed},
		"fetch":    {Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.TopicAuthorizationFailed},
		"commit":   {Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: kerr.GroupAuthorizationFailed},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 1)
			w.sendRows(0, 1)
			fault.Count = -1
			w.Fault(fault)
			require.ErrorIs(t, w.job(settings{"retry_timeout": "1h"}).start().wait(), fault.Err)
		})
	}
}

// Members come, drain, are killed and are expelled while leaders move and rows arrive.
func TestChurnLosesNoRow(t *testing.T) {
	w := newWorld(t, 6, kfake.NumBrokers(3))
	random := rand.New(rand.NewPCG(1, 2))
	start := func() *job {
		return w.copyJob(settings{"stop_at_end": false, "session_timeout": "1s", "batch_rows": 7}, settings{"key": "id"}).start()
	}
	jobs := []*job{start(), start(), start()}
	const rounds, perRound = 30, 100
	for round := range rounds {
		w.sendRows(round*perRound, (round+1)*perRound)
		time.Sleep(time.Duration(random.IntN(100)) * time.Millisecond)
		victim := random.IntN(len(jobs))
		switch random.IntN(5) {
		case 0:
			jobs[victim].kill()
			jobs[victim] = start()
		case 1:
			jobs[victim].Drain() // which fails if it has just been expelled
			jobs[victim] = start()
		case 2:
			w.ShufflePartitionLeaders()
		case 3:
			w.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Heartbeat}, Err: kerr.UnknownMemberID})
		}
	}
	w.awaitNoLag()
	w.awaitMembers(len(jobs))
	for _, j := range jobs {
		j.Drain()
		_ = j.wait() // its short session may have just run out
	}
	require.Equal(t, sorted(rows(0, rounds*perRound)), distinct(values(w.read("out"))))
}

// holdJoins starts a rebalance of group "g" that lasts until the returned function is called.
func (w *world) holdJoins() (release func()) {
	var held atomic.Bool
	released := make(chan struct{})
	cluster.Observe(w.Cluster, func(req *kmsg.JoinGroupRequest) {
		if req.Group == "g" {
			held.Store(true)
			w.SleepControl(func() { <-released })
		}
	})
	release = sync.OnceFunc(func() { close(released) })
	w.t.Cleanup(release)
	w.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Heartbeat}, Group: "g", Err: kerr.RebalanceInProgress})
	eventually(w.t, "the member joins again", held.Load)
	return release
}

// Sources share the job's checkpoints, and a join may be waiting for another source to hand over.
func TestJoiningSourceDoesNotHoldUpCheckpoints(t *testing.T) {
	w := newWorld(t, 1)
	j := w.job(settings{"session_timeout": "1m"}).start()
	w.awaitMembers(1)
	release := w.holdJoins()
	for sent := 1; sent <= 2; sent++ {
		w.sendRows(sent-1, sent)
		j.awaitRows(sent)
	}
	require.Zero(t, w.committed())
	release()
	w.awaitNoLag()
}

func TestDrainWaitsOutARebalance(t *testing.T) {
	t.Parallel()
	for name, atFinish := range map[string]bool{"checkpoints": false, "commit at the end": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 1)
			w.sendRows(0, 1)
			w.job(toEnd).start().finish() // so that the start needs no commit
			w.sendRows(1, 5)
			// Kafka answers so between the join and the sync of a rebalance.
			w.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: kerr.RebalanceInProgress, Count: 3})
			j := w.job(settings{"stop_at_end": atFinish})
			j.durableAtFinish, j.spec.CheckpointInterval = atFinish, time.Hour
			j.start().awaitWritten(4)
			require.Equal(t, rows(1, 5), j.drain())
			require.EqualValues(t, 5, w.committed())
		})
	}
}

func TestHandoverCommitsWhatARebalanceHeldBack(t *testing.T) {
	w := newWorld(t, 2)
	w.sendRows(0, 2)
	first := w.job(nil).start()
	w.awaitNoLag()
	generation := w.GroupInfo("g").Epoch
	w.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: kerr.RebalanceInProgress, Count: -1, When: func(req kmsg.Request) bool {
		return req.(*kmsg.OffsetCommitRequest).Generation == generation
	}})
	w.sendRows(2, 10)
	first.awaitRows(10)
	second := w.job(nil).start()
	w.awaitMembers(2)
	w.awaitNoLag()
	require.Empty(t, second.drain())
}
