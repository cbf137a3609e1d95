package kafka_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/pipeline"
)

// hourAgo is recent, so that no retention applies to records stamped from it.
var hourAgo = time.Now().Add(-time.Hour).Truncate(time.Second)

func at(seconds int64) time.Time { return hourAgo.Add(time.Duration(seconds) * time.Second) }

func TestStartFromATime(t *testing.T) {
	w := newWorld(t, 3)
	for id, second := range []int64{0, 10, 20, 30, 5} {
		record := messages(int32(id/4), rows(id, id+1)...)[0]
		record.Timestamp = at(second)
		w.send(record)
	}
	from := func(group string, source settings) []string {
		return w.job(merged(source, settings{"group": group, "stop_at_end": true})).start().finish()
	}
	require.Equal(t, rows(2, 4), from("g", settings{"start": at(20).Format(time.RFC3339)}))
	require.EqualValues(t, 5, w.committed(), "a partition with nothing so late starts at its end")
	require.Empty(t, from("g", settings{"start": at(0).Format(time.RFC3339)}), "the group's offsets come first")

	india := time.FixedZone("", 5*3600+1800)
	require.Equal(t, rows(3, 4), from("zoned", settings{"start": at(21).In(india).Format(time.DateTime), "time_zone": "+05:30"}))
	require.ElementsMatch(t, rows(0, 5), from("old", settings{"start": "1d ago"}))
	require.Empty(t, from("recent", settings{"start": "1m ago"}))
}

func TestAgedOutRecordsCanBeSkipped(t *testing.T) {
	w := newWorld(t, 1)
	w.sendRows(0, 5)
	w.job(toEnd).start().finish()
	w.sendRows(5, 20)
	require.NoError(t, w.DeleteRecords("in", 0, 12))
	j := w.job(settings{"aged_out": "earliest"}).start()
	w.awaitNoLag()
	require.Equal(t, rows(12, 20), j.drain())
	require.Contains(t, j.logged(), "topic=in partition=0 from=5 to=12 offsets=7")

	w.sendRows(20, 25)
	require.NoError(t, w.DeleteRecords("in", 0, 25))
	require.Empty(t, w.job(settings{"aged_out": "earliest", "stop_at_end": true}).start().finish())
	require.EqualValues(t, 25, w.committed())
}

func (w *world) fill(topic string, id int) {
	w.t.Helper()
	require.NoError(w.t, w.CreateTopic(topic, 2, nil))
	record := messages(1, rows(id, id+1)...)[0]
	record.Topic = topic
	w.send(record)
}

func TestPatternMatchesWholeNames(t *testing.T) {
	w := newWorld(t, 1)
	for id, topic := range []string{"pay-eu", "pay-us", "pay-eu-rejected", "repay-eu"} {
		w.fill(topic, id)
	}
	matching := func(pattern, timeout string) *job {
		return w.job(settings{"topics": nil, "topic_pattern": pattern, "stop_at_end": true, "retry_timeout": timeout}).start()
	}
	require.ElementsMatch(t, rows(0, 2), matching("pay-[a-z]+", "1m").finish())
	require.ErrorContains(t, matching("pay", "5s").wait(), "there is none")
}

func TestPatternFollowsNewTopics(t *testing.T) {
	w := newWorld(t, 1)
	j := w.job(settings{"topics": nil, "topic_pattern": "pay-.*", "start": "latest"}).start()
	j.awaitLog("waiting for a topic that matches")
	for id, topic := range []string{"pay-eu", "pay-us"} {
		w.fill(topic, id)
		j.awaitRows(id + 1)
	}
	require.Equal(t, rows(0, 2), j.drain())
}

func TestOversizedRowsAreRouted(t *testing.T) {
	w := newWorld(t, 1)
	large := `{"id":"` + strings.Repeat("x", 2000) + `"}`
	w.send(messages(0, large, `{"id":"a"}`, large, large, `{"id":"b"}`, large)...)
	source, sink := settings{"schema": settings{"id": "string"}}, settings{"max_message_bytes": "1KiB", "oversized": "route", "key": "id", "headers": settings{"h": "id"}}
	j := w.copyJob(source, sink)
	j.spec.Nodes = append(j.spec.Nodes, pipeline.Node{Name: "large", Kind: "collect", From: []string{"out.oversized"}})
	require.Equal(t, []string{large, large, large, large}, j.start().finish())
	written := w.read("out")
	require.Equal(t, []string{`{"id":"a"}`, `{"id":"b"}`}, values(written))
	require.Equal(t, "b b", string(written[1].Key)+" "+string(written[1].Headers[0].Value))
	require.EqualValues(t, 6, w.committed())

	j = w.copyJob(merged(source, settings{"group": "other"}), sink)
	j.spec.Nodes[1].Discard = []string{"oversized"}
	j.start().finish()
	require.EqualValues(t, 2, j.Stats().Nodes[1].RowsOut)
	require.EqualValues(t, 4, j.Stats().Nodes[1].Discarded)
}
