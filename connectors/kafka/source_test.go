package kafka_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func requireOrderPerPartition(t *testing.T, lines []string, partitions int) {
	t.Helper()
	last := map[int]int{}
	for _, line := range lines {
		var row struct{ ID int }
		require.NoError(t, json.Unmarshal([]byte(line), &row))
		if before, ok := last[row.ID%partitions]; ok && before >= row.ID {
			t.Fatalf("id %d came after %d", row.ID, before)
		}
		last[row.ID%partitions] = row.ID
	}
}

func TestSettingsDoNotChangeTheRows(t *testing.T) {
	t.Parallel()
	codecs := []kgo.CompressionCodec{
		kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression(),
	}
	for seed := range 10 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			partitions := 1 + random.IntN(12)
			w := newWorld(t, int32(partitions), kfake.NumBrokers(1+random.IntN(3)))
			w.producer = w.client(kgo.ProducerBatchCompression(codecs[seed%len(codecs)]))
			w.sendRows(0, 3000)
			j := w.job(settings{
				"stop_at_end": true, "batch_rows": 1 << random.IntN(13), "batch_bytes": 64 << random.IntN(10),
				"batch_wait": []string{"0s", "1ms", "1m"}[seed%3],
			})
			j.spec.Workers = 1 + random.IntN(4)
			got := j.start().finish()
			require.Equal(t, sorted(rows(0, 3000)), sorted(got))
			requireOrderPerPartition(t, got, partitions)
			require.EqualValues(t, 3000, w.committed())
		})
	}
}

func TestSeveralTopics(t *testing.T) {
	w := newWorld(t, 2)
	w.sendRows(0, 2)
	w.send(&kgo.Record{Topic: "out", Value: []byte(`{"id":7}`)})
	got := w.job(settings{"topics": "in, out,in", "stop_at_end": true, "metadata": settings{"from": "topic"}}).start().finish()
	require.ElementsMatch(t, []string{`{"id":0,"from":"in"}`, `{"id":1,"from":"in"}`, `{"id":7,"from":"out"}`}, got)
}

func TestAbortedTransactionsAreLeftOutAndLagReachesZero(t *testing.T) {
	w := newWorld(t, 1)
	w.transact(kgo.TryCommit, rows(0, 3)...)
	w.transact(kgo.TryAbort, rows(100, 102)...)
	w.transact(kgo.TryCommit, rows(3, 4)...)
	j := w.job(nil).start()
	w.awaitNoLag()
	w.transact(kgo.TryAbort, rows(200, 202)...)
	w.awaitNoLag()
	require.Equal(t, rows(0, 4), j.drain())
	require.Zero(t, j.Stats().Nodes[0].Rejected)
}

func TestBatchesCloseAtRowsBytesOrWait(t *testing.T) {
	t.Parallel()
	for name, limits := range map[string]settings{
		"rows":  {"batch_rows": 4, "batch_wait": "1m"},
		"bytes": {"batch_bytes": 4 * len(`{"id":0}`), "batch_wait": "1m"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 1)
			w.sendRows(0, 9)
			j := w.job(limits).start()
			j.awaitRows(8)
			require.Equal(t, rows(0, 8), j.drain())
			require.EqualValues(t, 8, w.committed(), "the open batch is left for the next run")
		})
	}
	t.Run("wait", func(t *testing.T) {
		w := newWorld(t, 1)
		j := w.job(settings{"batch_rows": 4}).start()
		sent := 0
		for _, burst := range []int{1, 1, 5, 1, 9} {
			w.sendRows(sent, sent+burst)
			sent += burst
			j.awaitRows(sent)
		}
		require.Equal(t, rows(0, sent), j.drain())
	})
}

func TestLatestLosesNothingBeforeItsFirstCheckpoint(t *testing.T) {
	w := newWorld(t, 2)
	w.sendRows(0, 10)
	first := w.job(settings{"start": "latest"})
	first.stall()
	first.start()
	w.awaitMembers(1)
	w.sendRows(10, 20)
	first.awaitWritten(1)
	first.kill()
	require.Error(t, first.wait())

	w.addPartitions(3)
	w.sendRows(20, 30)
	require.ElementsMatch(t, rows(10, 30), w.job(settings{"start": "latest", "stop_at_end": true}).start().finish())
}

func TestLatestInAGroupThatHasMembers(t *testing.T) {
	w := newWorld(t, 1)
	w.sendRows(0, 10)
	w.job(settings{"topics": "out"}).start()
	w.awaitMembers(1)
	j := w.job(settings{"start": "latest"}).start()
	w.awaitNoLag()
	w.sendRows(10, 12)
	j.awaitRows(2)
	require.Equal(t, rows(10, 12), j.drain())
}

func TestTopicAndPartitionsThatComeLater(t *testing.T) {
	w := newWorld(t, 1)
	require.NoError(t, w.DeleteTopic("in"))
	j := w.job(settings{"start": "latest"}).start()
	j.awaitLog(`msg="waiting for topics that do not exist yet" node=in topics=[in]`)

	require.NoError(t, w.CreateTopic("in", 1, nil))
	w.sendRows(0, 5)
	j.awaitRows(5)
	w.addPartitions(3)
	w.sendRows(5, 20)
	j.awaitRows(20)
	require.ElementsMatch(t, rows(0, 20), j.drain())
}

func TestStateDirectoryAheadOfTheGroup(t *testing.T) {
	w, dir := newWorld(t, 1), t.TempDir()
	w.sendRows(0, 10)
	run := func(group string) []string {
		j := w.job(settings{"stop_at_end": true, "group": group})
		j.spec.StateDir = dir
		return j.start().finish()
	}
	require.Equal(t, rows(0, 10), run("other"))
	w.sendRows(10, 12)
	require.Equal(t, rows(10, 12), run("g"))
}

func TestStateDirectoryAheadOfTheLogIsRefused(t *testing.T) {
	w, dir := newWorld(t, 1), t.TempDir()
	start := func() *job {
		j := w.job(toEnd)
		j.spec.StateDir = dir
		return j.start()
	}
	w.sendRows(0, 10)
	start().finish()

	w = startWorld(t, "127.0.0.1:0", kfake.SeedTopics(1, "in"))
	w.sendRows(10, 13)
	require.ErrorContains(t, start().wait(), `topic "in" partition 0: state_dir has reached offset 10 but the log ends at 3`)
	require.Zero(t, w.committed())
}

func TestBadMessagesFollowOnError(t *testing.T) {
	t.Parallel()
	const card = "4111111111111111"
	prepare := func(t *testing.T) *world {
		w := newWorld(t, 1)
		w.send(append(messages(0, `{"id":0}`, `{"id":"`+card+`x"}`, `[{"id":1},{"id":2}]`, "\xff"+card, ""),
			&kgo.Record{Key: []byte("gone")}, kgo.StringRecord(`{"id":3}`))...)
		return w
	}
	t.Run("fail", func(t *testing.T) {
		w := prepare(t)
		j := w.job(nil).start()
		err := j.wait()
		require.ErrorContains(t, err, "in partition 0 offset 1")
		require.NotContains(t, err.Error(), card)
		require.Equal(t, rows(0, 1), j.rows())
		require.EqualValues(t, 1, w.committed())
	})
	t.Run("skip", func(t *testing.T) {
		w := prepare(t)
		j := w.job(settings{"on_error": "skip", "stop_at_end": true}).start()
		require.Equal(t, rows(0, 4), j.finish())
		require.EqualValues(t, 4, j.Stats().Nodes[0].Rejected)
		require.Contains(t, j.logged(), "tombstone")
		require.NotContains(t, j.logged(), card)
		require.EqualValues(t, 7, w.committed())
	})
	t.Run("dead letter topic", func(t *testing.T) {
		w := prepare(t)
		j := w.job(settings{"on_error": settings{"dead_letter": "dead"}, "stop_at_end": true})
		dead := w.copyJob(nil, settings{"key": "key", "columns": []string{"offset", "value", "value_base64"}}).spec.Nodes[1]
		dead.Name, dead.From = "dead", nil
		j.spec.Nodes = append(j.spec.Nodes, dead)
		require.Equal(t, rows(0, 4), j.start().finish())
		letters := w.read("out")
		require.Equal(t, []string{
			`{"offset":1,"value":"{\"id\":\"` + card + `x\"}","value_base64":null}`,
			`{"offset":3,"value":null,"value_base64":"/zQxMTExMTExMTExMTExMTE="}`,
			`{"offset":4,"value":"","value_base64":null}`,
			`{"offset":5,"value":null,"value_base64":null}`,
		}, values(letters))
		require.Equal(t, "gone", string(letters[3].Key))
	})
}

func TestOffsetsOutOfRangeAreAnError(t *testing.T) {
	w := newWorld(t, 1)
	w.sendRows(0, 5)
	w.job(settings{"stop_at_end": true}).start().finish()
	w.sendRows(5, 20)
	require.NoError(t, w.DeleteRecords("in", 0, 12))

	err := w.job(nil).start().wait()
	require.ErrorContains(t, err, `topic "in" partition 0: offset 5 was deleted before it was read: the log now starts at 12`)
	require.ErrorContains(t, err, "set aged_out: earliest")
	require.EqualValues(t, 5, w.committed())
	require.Equal(t, rows(12, 20), w.job(settings{"group": "new", "stop_at_end": true}).start().finish())
}

func TestTruncatedLogIsReportedAndReadAgain(t *testing.T) {
	w := newWorld(t, 1)
	w.sendRows(0, 10)
	w.job(toEnd).start().finish()
	w.sendRows(10, 12)
	// As after an unclean election: the new leader shares only six records with the old one.
	w.ControlKey(kmsg.OffsetForLeaderEpoch.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		resp := req.ResponseKind().(*kmsg.OffsetForLeaderEpochResponse)
		resp.Topics = []kmsg.OffsetForLeaderEpochResponseTopic{
			{Topic: "in", Partitions: []kmsg.OffsetForLeaderEpochResponseTopicPartition{{EndOffset: 6}}},
		}
		return resp, nil, true
	})
	j := w.job(toEnd).start()
	require.Equal(t, rows(6, 12), j.finish())
	require.Contains(t, j.logged(), "the cluster has lost records")
}

func TestHighlyCompressedBatchesAllArrive(t *testing.T) {
	w := newWorld(t, 4)
	w.producer = w.client(kgo.ProducerBatchCompression(kgo.ZstdCompression()))
	records, padding := messages(0, rows(0, 80)...), strings.Repeat(" ", 500_000)
	for i, r := range records {
		r.Partition, r.Value = int32(i%4), append(r.Value, padding...)
	}
	w.send(records...)
	got := w.job(settings{"stop_at_end": true}).start().finish()
	require.ElementsMatch(t, rows(0, 80), got)
	requireOrderPerPartition(t, got, 4)
}

func TestBatchOverTheLimitIsRefused(t *testing.T) {
	w := newWorld(t, 1)
	w.sendRows(0, 1)
	w.producer = w.client(kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.ProducerBatchMaxBytes(80<<20))
	w.send(&kgo.Record{Value: make([]byte, 65<<20), Timestamp: time.Now()})
	require.ErrorContains(t, w.job(nil).start().wait(), "offsets 1 to 1 is over the limit of 64 MiB")
	require.LessOrEqual(t, w.committed(), int64(1))
}
