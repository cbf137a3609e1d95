package kafka_test

import (
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// impatient is still long enough for a job on a busy machine to start.
var impatient = settings{"retry_timeout": "5s"}

func TestUnreachableAtStart(t *testing.T) {
	t.Parallel()
	t.Run("source", func(t *testing.T) {
		w := newMortalWorld(t, 1)
		w.Close()
		j := w.job(impatient).start()
		require.ErrorContains(t, j.wait(), "kafka at "+w.addr+": cannot read in, gave up after 5s (retry_timeout): unable to dial")
		require.Contains(t, j.logged(), "cannot read in; retrying")
	})
	t.Run("sink that never answers", func(t *testing.T) {
		w := newWorld(t, 1)
		silent, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer silent.Close()
		err = w.copyJob(nil, settings{"brokers": silent.Addr().String(), "retry_timeout": "1s"}).start().wait()
		require.ErrorContains(t, err, `cannot reach topic "out", gave up after 1s (retry_timeout): no answer`)
	})
	t.Run("drained while waiting", func(t *testing.T) {
		w := newMortalWorld(t, 1)
		w.Close()
		j := w.job(settings{"retry_timeout": "1h"}).start()
		j.awaitLog("retrying")
		require.Empty(t, j.drain())
	})
}

func TestBrokerDiesUnderAnIdleSource(t *testing.T) {
	w := newMortalWorld(t, 1)
	w.sendRows(0, 1)
	j := w.job(impatient).start()
	w.awaitNoLag()
	w.Close()
	require.ErrorContains(t, j.wait(), "gave up after 5s (retry_timeout)")
}

func TestBrokerDiesBeforeTheLastCommit(t *testing.T) {
	w := newMortalWorld(t, 1)
	w.sendRows(0, 1)
	j := w.job(impatient)
	j.spec.CheckpointInterval = time.Hour
	j.start().awaitWritten(1)
	w.Close()
	j.Drain()
	require.ErrorContains(t, j.wait(), `cannot commit offsets of group "g"`)
}

func TestUnreadablePartitionIsNotSilent(t *testing.T) {
	t.Parallel()
	for _, request := range []kmsg.Key{kmsg.Fetch, kmsg.ListOffsets} {
		t.Run(request.Name(), func(t *testing.T) {
			w := newWorld(t, 2)
			w.sendRows(0, 2)
			j := w.job(impatient).start()
			w.awaitNoLag()
			w.Fault(kfake.Fault{Keys: []kmsg.Key{request}, Partitions: []int32{1}, Err: kerr.KafkaStorageError, Count: -1})
			err := j.wait()
			require.ErrorContains(t, err, `topic "in" partition 1`)
			require.ErrorIs(t, err, kerr.KafkaStorageError)
		})
	}
}

func TestJobFollowsLeadersAndCoordinators(t *testing.T) {
	w := newWorld(t, 6, kfake.NumBrokers(3))
	w.sendRows(0, 60)
	everyBroker := settings{"brokers": w.ListenAddrs(), "retry_timeout": "4s"}
	j := w.copyJob(merged(settings{"stop_at_end": false}, everyBroker), merged(settings{"key": "id"}, everyBroker)).start()
	w.awaitNoLag()
	require.NoError(t, w.RemoveNode(2))
	w.RehashCoordinators()
	w.sendRows(60, 120)
	w.awaitNoLag()
	select {
	case <-j.Done():
	case <-time.After(5500 * time.Millisecond): // a stale view would have ended it by now
	}
	j.drain()
	require.Equal(t, sorted(rows(0, 120)), distinct(values(w.read("out"))))
}

func TestJobOutlivesABrokerRestart(t *testing.T) {
	disk := kfake.DataDir(t.TempDir())
	w := newMortalWorld(t, 2, disk)
	w.sendRows(0, 10)
	j := w.copyJob(settings{"stop_at_end": false}, nil).start()
	w.awaitNoLag()
	w.Close()
	j.awaitLog("cannot read in; retrying")

	w = startWorld(t, w.addr, disk)
	w.sendRows(10, 20)
	w.awaitNoLag()
	j.awaitLog("can read in again")
	j.drain()
	require.Equal(t, sorted(rows(0, 20)), distinct(values(w.read("out"))))
}

// expectToGiveUp waits for a job to fail with that text. If the machine has stood still meanwhile, the engine excuses
// the failure and starts again, and then only the log has it.
func expectToGiveUp(j *job, text string) (restarted bool) {
	j.t.Helper()
	eventually(j.t, "the job gives up", func() bool {
		select {
		case <-j.Done():
			return true
		default:
			return strings.Contains(j.logged(), "starting again")
		}
	})
	if _, cause, found := strings.Cut(j.logged(), "starting again"); found {
		require.Contains(j.t, strings.ReplaceAll(cause, `\"`, `"`), text)
		return true
	}
	require.ErrorContains(j.t, j.wait(), text)
	return false
}

func TestDeletedTopicEndsTheJob(t *testing.T) {
	w := newWorld(t, 1)
	w.sendRows(0, 5)
	j := w.job(impatient).start()
	w.awaitNoLag()
	require.NoError(t, w.DeleteTopic("in"))
	expectToGiveUp(j, `topic "in"`)
}

func TestRecreatedTopicIsNotReadFromTheOldOffset(t *testing.T) {
	w := newWorld(t, 1)
	w.sendRows(0, 5)
	j := w.job(impatient).start()
	w.awaitNoLag()
	require.NoError(t, w.DeleteTopic("in"))
	require.NoError(t, w.CreateTopic("in", 1, nil))
	w.producer = w.client()
	w.sendRows(5, 20)
	if restarted := expectToGiveUp(j, `topic "in"`); restarted {
		j.awaitRows(20)
		require.Equal(t, rows(0, 20), j.drain())
		return
	}
	require.Equal(t, rows(0, 5), j.rows())
	require.Equal(t, rows(5, 20), w.job(toEnd).start().finish())
}

// A proxy goes on accepting connections once its broker has gone.
func TestBrokerThatHangsUpCountsAsUnreachable(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	err = newWorld(t, 1).job(settings{"brokers": listener.Addr().String(), "retry_timeout": "5s"}).start().wait()
	// That is the one kind of error on which the client forgets a coordinator.
	failure, ok := errors.AsType[*net.OpError](err)
	require.True(t, ok && failure.Op == "dial", err)
}
