package kafka_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/windrowml/windrow/connectors/internal/cluster"
)

var toEnd = settings{"stop_at_end": true}

func TestBackfillEnds(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fill func(*world)
		want []string
	}{
		"empty topic":      {func(*world) {}, nil},
		"empty partitions": {func(w *world) { w.send(messages(1, rows(0, 3)...)...) }, rows(0, 3)},
		"trailing commit":  {func(w *world) { w.transact(kgo.TryCommit, rows(0, 3)...) }, rows(0, 3)},
		"only aborted":     {func(w *world) { w.transact(kgo.TryAbort, rows(0, 3)...) }, nil},
		"all deleted": {func(w *world) {
			w.send(messages(0, rows(0, 3)...)...)
			require.NoError(w.t, w.DeleteRecords("in", 0, -1))
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 3)
			c.fill(w)
			require.Equal(t, c.want, w.job(toEnd).start().finish())
			require.Equal(t, w.end("in"), w.committed())
			require.Empty(t, w.job(toEnd).start().finish(), "a second run has nothing to do")
		})
	}
}

func TestBackfillStopsBeforeAnOpenTransaction(t *testing.T) {
	w := newWorld(t, 1)
	w.sendRows(0, 3)
	w.producer = w.client(kgo.TransactionalID(w.name("open")))
	require.NoError(t, w.producer.BeginTransaction())
	w.sendRows(3, 6)
	require.Equal(t, rows(0, 3), w.job(toEnd).start().finish())
}

func TestBackfillSaysThatATransactionHoldsItBack(t *testing.T) {
	w := newWorld(t, 1)
	w.sendRows(0, 3)
	aborted, open := w.client(kgo.TransactionalID(w.name("aborted"))), w.client(kgo.TransactionalID(w.name("open")))
	for _, w.producer = range []*kgo.Client{aborted, open} {
		require.NoError(t, w.producer.BeginTransaction())
		w.sendRows(3, 6)
	}
	require.NoError(t, aborted.EndTransaction(w.ctx(), kgo.TryAbort))
	j := w.job(toEnd).start()
	j.awaitLog("an open transaction may be holding them back")
	require.NoError(t, open.EndTransaction(w.ctx(), kgo.TryCommit))
	require.Equal(t, rows(0, 3), j.finish())
}

func TestBackfillLeavesLaterRows(t *testing.T) {
	w := newWorld(t, 2)
	w.sendRows(0, 10)
	joining, sent := make(chan struct{}, 10), make(chan struct{})
	cluster.Observe(w.Cluster, func(*kmsg.JoinGroupRequest) {
		joining <- struct{}{}
		w.SleepControl(func() { <-sent })
	})
	j := w.job(toEnd).start()
	<-joining
	w.sendRows(10, 20)
	close(sent)
	require.ElementsMatch(t, rows(0, 10), j.finish())
	require.EqualValues(t, 10, w.committed())
	require.EqualValues(t, 1, j.Stats().Nodes[0].Progress)
}

func TestBackfillOfAMissingTopicFails(t *testing.T) {
	err := newWorld(t, 1).job(settings{"stop_at_end": true, "topics": "typo", "retry_timeout": "5s"}).start().wait()
	require.ErrorContains(t, err, `topic "typo": it does not exist`)
}

func TestBackfillWithSeveralMembers(t *testing.T) {
	w := newWorld(t, 4)
	w.sendRows(0, 400)
	var jobs []*job
	for range 6 { // more than there are partitions
		jobs = append(jobs, w.job(toEnd).start())
	}
	var got []string
	for _, j := range jobs {
		got = append(got, j.finish()...)
	}
	require.Equal(t, sorted(rows(0, 400)), sorted(got))
	require.EqualValues(t, 400, w.committed())
}

func TestBackfillTakesOverFromAMemberThatStops(t *testing.T) {
	w := newWorld(t, 2)
	w.sendRows(0, 100)
	stuck := w.job(settings{"batch_wait": "1m"}).start() // its batches never close
	w.awaitMembers(1)
	j := w.job(toEnd).start()
	j.awaitLog("waiting for the rest of the group")
	stuck.kill()
	require.ElementsMatch(t, rows(0, 100), j.finish())
}

func TestBackfillThatCommitsOnlyAtItsEndDoesNotWaitForOthers(t *testing.T) {
	w := newWorld(t, 2)
	w.sendRows(0, 100)
	w.job(settings{"batch_wait": "1m"}).start()
	w.awaitMembers(1)
	j := w.job(toEnd)
	j.durableAtFinish = true
	require.Len(t, j.start().finish(), 50)
	require.EqualValues(t, 50, w.committed())
}
