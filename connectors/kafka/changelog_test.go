package kafka_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/windrowml/windrow/pipeline"
)

var (
	compacted  = map[string]string{"cleanup.policy": "compact"}
	librdkafka = kgo.SaramaHasher(crc32.ChecksumIEEE)
)

func TestStateMovesWithItsPartitions(t *testing.T) {
	w := newWorld(t, 4)
	require.NoError(t, w.CreateTopic("other", 4, nil))
	copyOfJob := func() *tallyJob {
		j := w.tallyJob(pipeline.ExactlyOnce, nil).withOther(nil)
		j.start()
		return j
	}
	// Each key has a row of the other input from one copy, and one from two.
	first := copyOfJob()
	w.sendWith(nil, keyed("other", 0, tallyKeys))
	eventually(t, "the other input is read", func() bool { return w.backend.committed(w.name("g"), w.name("other")) == tallyKeys })
	second := copyOfJob()
	w.awaitMembers(2)
	w.sendWith(nil, keyed("other", 0, tallyKeys))
	eventually(t, "the other input is read", func() bool { return w.backend.committed(w.name("g"), w.name("other")) == 2*tallyKeys })
	w.sendKeyed(0, 100)
	w.awaitNoLag()
	first.drain()
	w.sendKeyed(100, 200)
	w.awaitNoLag()
	second.drain()
	w.checkTallies(pipeline.ExactlyOnce, 200, 2)
	require.Equal(t, second.took("open"), second.took("close"))
}

func TestRestoreUsesTheCopyOnDiskOnlyIfItIsSound(t *testing.T) {
	w := newWorld(t, 1)
	dir, sent := t.TempDir(), 0
	run := func(dir string) *tallyJob {
		w.sendKeyed(sent, sent+tallyKeys)
		sent += tallyKeys
		j := w.tallyJob(pipeline.ExactlyOnce, toEnd)
		j.spec.StateDir = dir
		j.start().finish()
		return j
	}
	run(dir)
	again := run(dir)
	require.Equal(t, []int{1, 0}, []int{again.took("open kept"), again.took("load")})

	run("") // another copy moves on
	behind := run(dir)
	require.Equal(t, []int{1, tallyKeys}, []int{behind.took("open kept"), behind.took("load")}, "only what it has missed")

	killed := w.tallyJob(pipeline.ExactlyOnce, nil)
	killed.spec.StateDir = dir
	killed.start().awaitLog("restored state")
	killed.kill()
	require.ErrorIs(t, killed.wait(), context.Canceled)
	require.Zero(t, run(dir).took("open kept"), "a crash leaves nothing to trust")

	files, err := filepath.Glob(filepath.Join(dir, "*", "0", "counts"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(files[0], []byte("{"), 0o600))
	require.Contains(t, run(dir).logged(), "cannot use the state on disk")
	w.checkTallies(pipeline.ExactlyOnce, sent, 0)
}

func TestSlowRestoreKeepsItsPlaceAndItsProgress(t *testing.T) {
	w := newWorld(t, 1)
	w.sendKeyed(0, 50)
	w.tallyJob(pipeline.ExactlyOnce, toEnd).start().finish()
	// A transaction that no member may abort holds the restore up.
	holder := w.client(kgo.TransactionalID("stranger"))
	require.NoError(t, holder.BeginTransaction())
	require.NoError(t, holder.ProduceSync(w.ctx(), &kgo.Record{Topic: "g-count-changelog", Key: []byte("ek1"), Value: []byte("?")}).FirstErr())

	slow := w.tallyJob(pipeline.ExactlyOnce, settings{"session_timeout": "5s"})
	slow.start()
	eventually(t, "it has loaded what it can", func() bool { return slow.took("load") >= tallyKeys })
	member := w.members()[0]
	w.tallyJob(pipeline.ExactlyOnce, nil).start().awaitLog("waiting for partitions") // which is longer than the session
	require.Contains(t, w.members(), member)
	require.Zero(t, slow.took("loaded"))

	require.NoError(t, holder.EndTransaction(w.ctx(), kgo.TryAbort))
	w.sendKeyed(50, 100)
	w.awaitNoLag()
	slow.drain()
	require.Equal(t, 1, slow.took("open"))
	w.checkTallies(pipeline.ExactlyOnce, 100, 0)
}

func TestInputsThatAreNotPartitionedAlikeAreRefused(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		send func(*world)
		want string
	}{
		"counts": {func(w *world) { require.NoError(w.t, w.CreateTopic("other", 3, nil)) },
			`the inputs of node "count" are not partitioned alike: topic "in" has 4 partitions and "other" has 3`},
		"partitioners": {func(w *world) {
			require.NoError(w.t, w.CreateTopic("other", 4, nil))
			w.sendKeyed(0, 100)
			w.sendWith(librdkafka, keyed("other", 0, 100))
		}, `its inputs are not partitioned alike`},
		"another key": {func(w *world) {
			records := keyed("in", 0, 100)
			for _, r := range records {
				r.Key = r.Value
			}
			w.sendWith(nil, records)
		}, `its input is not partitioned by key`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 4)
			c.send(w)
			err := w.tallyJob(pipeline.AtLeastOnce, nil).withOther(nil).start().wait()
			require.ErrorContains(t, err, c.want)
			require.ErrorContains(t, err, `set "state: local"`)
		})
	}
}

func TestOtherPartitionersAreAccepted(t *testing.T) {
	t.Parallel()
	for name, hasher := range map[string]kgo.PartitionerHasher{"librdkafka": librdkafka, "own": func(key []byte, n int) int { return int(key[1]) % n }} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 4)
			w.sendWith(hasher, keyed("in", 0, 100))
			j := w.tallyJob(pipeline.ExactlyOnce, toEnd)
			j.spec.SkipKeyCheck = name == "own"
			j.start().finish()
			w.checkTallies(pipeline.ExactlyOnce, 100, 0)
		})
	}
}

func TestAddedPartitionsAreRefusedWithTheFix(t *testing.T) {
	w := newWorld(t, 2)
	running := w.tallyJob(pipeline.AtLeastOnce, nil).start()
	w.sendKeyed(0, 50)
	w.awaitNoLag()
	w.addPartitions(3)
	const want = `topic "in" has 3 partitions, but the state of node "count" in "g-count-changelog" is spread over 2`
	require.ErrorContains(t, running.wait(), want)
	require.ErrorContains(t, w.tallyJob(pipeline.AtLeastOnce, nil).start().wait(), want)
}

func TestLocalStateIsNotShared(t *testing.T) {
	w := newWorld(t, 2)
	local := func() *job {
		j := w.tallyJob(pipeline.AtLeastOnce, nil)
		j.spec.State, j.spec.StateDir = pipeline.Local, t.TempDir()
		return j.start()
	}
	first := local()
	w.sendKeyed(0, 50)
	w.awaitNoLag()
	require.ErrorContains(t, local().wait(), `another copy of the job is running, and the state of node "count" cannot be shared`)
	w.sendKeyed(50, 100)
	w.awaitNoLag()
	first.drain()
	w.checkTallies(pipeline.AtLeastOnce, 100, 0)
}

func TestCopiesThatKeepStateInOtherWaysDoNotMix(t *testing.T) {
	w := newWorld(t, 2)
	w.job(nil).start()
	w.awaitMembers(1)
	require.ErrorContains(t, w.tallyJob(pipeline.AtLeastOnce, nil).start().wait(), "stop them all first, or use another group")
}

func TestLocalStateCountsOnceAcrossALostSession(t *testing.T) {
	w := newWorld(t, 1)
	j := w.tallyJob(pipeline.AtLeastOnce, nil)
	j.spec.State, j.spec.StateDir, j.spec.CheckpointInterval = pipeline.Local, t.TempDir(), time.Hour
	j.start()
	w.sendKeyed(0, 50)
	eventually(t, "the rows are written", func() bool { return w.end("out") == 50 })
	w.expel(w.members()[0])
	j.awaitLog("partitions lost")
	w.sendKeyed(50, 100)
	eventually(t, "the rows are written", func() bool { return w.end("out") >= 100 })
	j.drain()
	w.checkTallies(pipeline.AtLeastOnce, 100, 0)
}

func TestAnotherJobInTheGroupIsRefused(t *testing.T) {
	w := newWorld(t, 2)
	require.NoError(t, w.CreateTopic("other", 2, nil))
	first := w.tallyJob(pipeline.ExactlyOnce, nil).start()
	w.sendKeyed(0, 50)
	w.awaitNoLag()
	require.ErrorContains(t, w.tallyJob(pipeline.ExactlyOnce, settings{"topics": "other"}).start().wait(), "give each job a group of its own")
	w.sendKeyed(50, 100)
	w.awaitNoLag()
	first.drain()
	w.checkTallies(pipeline.ExactlyOnce, 100, 0)
}

func TestOffsetsOfTheStateDoNotApplyToARecreatedTopic(t *testing.T) {
	w := newWorld(t, 1)
	w.sendKeyed(0, tallyKeys)
	w.tallyJob(pipeline.ExactlyOnce, toEnd).start().finish()
	require.NoError(t, w.DeleteTopic("in"))
	require.NoError(t, w.CreateTopic("in", 1, nil))
	w.producer = w.client()
	w.sendKeyed(tallyKeys, 100)
	j := w.tallyJob(pipeline.ExactlyOnce, toEnd).start()
	j.finish()
	w.checkTallies(pipeline.ExactlyOnce, 100, 0)
	require.Contains(t, j.logged(), "the state is of an earlier topic of this name")
}

func TestStateGoesOnWhenTheOffsetsOfALatestJobHaveExpired(t *testing.T) {
	w := newWorld(t, 1)
	w.sendKeyed(0, 50)
	w.tallyJob(pipeline.ExactlyOnce, toEnd).start().finish()
	expire := kmsg.NewPtrDeleteGroupsRequest()
	expire.Groups = []string{"g"}
	eventually(t, "the group is gone", func() bool {
		resp, err := expire.RequestWith(w.ctx(), w.producer)
		return err == nil && resp.Groups[0].ErrorCode == 0
	})
	w.sendKeyed(50, 100)
	latest := func() *tallyJob {
		return w.tallyJob(pipeline.ExactlyOnce, settings{"start": "latest", "stop_at_end": true})
	}

	// A run that gets no further than opening must leave no start behind.
	broken, full := latest(), errors.New("disk full")
	broken.hook = func(string, int32) error { return full }
	require.ErrorIs(t, broken.start().wait(), full)

	latest().start().finish()
	w.checkTallies(pipeline.ExactlyOnce, 100, 0)
}

func TestChangelogAloneAllowsAnyCheckpointInterval(t *testing.T) {
	w := newWorld(t, 1)
	w.sendKeyed(0, 50)
	j := w.tallyJob(pipeline.AtLeastOnce, toEnd)
	j.spec.CheckpointInterval = time.Hour // the broker allows a transaction 15 minutes
	j.start().finish()
	w.checkTallies(pipeline.AtLeastOnce, 50, 0)
}

func TestChangelogFormat1OpensWhole(t *testing.T) {
	w := newWorld(t, 1)
	require.NoError(t, w.CreateTopic("g-count-changelog", 1, compacted))
	data, err := os.ReadFile("testdata/changelog-1.jsonl")
	require.NoError(t, err)
	for line := range bytes.Lines(data) {
		var message struct{ Key, Value *string }
		require.NoError(t, json.Unmarshal(line, &message))
		record := &kgo.Record{Topic: "g-count-changelog", Key: []byte(*message.Key)}
		if message.Value != nil {
			record.Value = []byte(*message.Value)
		}
		w.send(record)
	}
	// The group has no offset, as when it has expired.
	w.sendKeyed(0, tallyKeys+2)
	j := w.tallyJob(pipeline.ExactlyOnce, toEnd).start()
	j.finish()
	require.Contains(t, j.logged(), "the group's offset is behind the state")
	require.Equal(t, []string{`{"key":"k0","id":23,"count":0}`, `{"key":"k1","id":24,"count":4}`}, values(w.readCommitted("out")))
	written := w.readCommitted("g-count-changelog")
	require.Regexp(t, `^{"version":1,"kind":"tally","node":"count","shards":1,"offsets":{"in":25},"ids":{"in":"[0-9a-f]{32}"}}$`, string(written[len(written)-1].Value))
}

func TestUnsuitableChangelogsAreRefused(t *testing.T) {
	t.Parallel()
	for want, message := range map[string][2]string{
		"it has format 2":                  {"h", `{"version":2}`},
		"holds the state of a window":      {"h", `{"version":1,"kind":"window","node":"count","shards":1,"offsets":{},"ids":{}}`},
		`node "b-count" of another group`:  {"h", `{"version":1,"kind":"tally","node":"b-count","shards":1,"offsets":{},"ids":{}}`},
		"is spread over 4 partitions":      {"h", `{"version":1,"kind":"tally","node":"count","shards":4,"offsets":{},"ids":{}}`},
		"offset 0: the message is not one": {"x", "secret"},
		"cleanup.policy=compact":           {},
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t, 1)
			if message[0] == "" {
				require.NoError(t, w.CreateTopic("g-count-changelog", 1, nil))
			} else {
				require.NoError(t, w.CreateTopic("g-count-changelog", 1, compacted))
				w.send(&kgo.Record{Topic: "g-count-changelog", Key: []byte(message[0]), Value: []byte(message[1])})
			}
			require.ErrorContains(t, w.tallyJob(pipeline.AtLeastOnce, nil).start().wait(), want)
		})
	}
}

func TestOneCopyLeads(t *testing.T) {
	w := newWorld(t, 2)
	copyOfJob := func() (*job, func() bool) {
		j, kind := w.job(settings{"session_timeout": "3s"}), rowCounter{rows: new(atomic.Int64)}.kind()
		var node *pipeline.Config
		kind.Prepare = func(_ context.Context, cfg *pipeline.Config) (pipeline.Preparation, error) {
			node = cfg
			return pipeline.Preparation{}, nil
		}
		j.kinds, j.spec.Nodes[1].Kind = []pipeline.Kind{kind}, "rows"
		j.start()
		return j, node.Leads
	}
	a, aLeads := copyOfJob()
	eventually(t, "the only copy leads", aLeads)
	b, bLeads := copyOfJob()
	w.awaitMembers(2)
	eventually(t, "one of two leads", func() bool { return aLeads() != bLeads() })
	if bLeads() {
		a, aLeads, bLeads = b, bLeads, aLeads
	}
	a.drain()
	eventually(t, "the other takes the lead", bLeads)
	require.False(t, aLeads())
}
