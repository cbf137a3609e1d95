package kafka_test

import (
	"fmt"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/internal/realkafka"
)

// onBothBrokers are the tests that need no fault from inside the embedded broker.
var onBothBrokers = []func(*testing.T){
	TestBackfillSaysThatATransactionHoldsItBack, TestPatternFollowsNewTopics, TestFormerOwnerCannotRewindTheGroup,
	TestBackfillOfAMissingTopicFails, TestPatternMatchesWholeNames, TestDeletedTopicEndsTheJob,
	TestRecreatedTopicIsNotReadFromTheOldOffset, TestTopicAndPartitionsThatComeLater,

	TestSeededRestartsChangeNothing, TestZombieIsFencedAndRecovers, TestStateMovesWithItsPartitions, TestOutputAppearsOnlyWithItsOffsets,
	TestOffsetsAreCommittedWhenThereIsNoOutput, TestTransactionOfAMemberThatHasGoneIsAborted, TestRestoreUsesTheCopyOnDiskOnlyIfItIsSound,
	TestAddedPartitionsAreRefusedWithTheFix, TestLocalStateIsNotShared, TestAnotherJobInTheGroupIsRefused,
	TestOffsetsOfTheStateDoNotApplyToARecreatedTopic,

	TestSecuredSourceSinkAndStore, TestSecurityMistakesAreNamed,

	TestSettingsDoNotChangeTheRows, TestSeveralTopics, TestAbortedTransactionsAreLeftOutAndLagReachesZero,
	TestBatchesCloseAtRowsBytesOrWait, TestLatestLosesNothingBeforeItsFirstCheckpoint, TestLatestInAGroupThatHasMembers,
	TestStateDirectoryAheadOfTheGroup, TestBadMessagesFollowOnError, TestOffsetsOutOfRangeAreAnError,
	TestHighlyCompressedBatchesAllArrive, TestBatchOverTheLimitIsRefused,
	TestStartFromATime, TestAgedOutRecordsCanBeSkipped,

	TestBackfillEnds, TestBackfillStopsBeforeAnOpenTransaction, TestBackfillWithSeveralMembers,
	TestBackfillTakesOverFromAMemberThatStops, TestBackfillThatCommitsOnlyAtItsEndDoesNotWaitForOthers,

	TestNothingIsCommittedBeforeTheSinkAcknowledges, TestFailedFlushCommitsNothing, TestHandoverCommitsFirstAndRepeatsNothing,
	TestJoinsAGroupOfEagerConsumers, TestRestartDoesNotWaitForTheKilledMember,

	TestKeysArePartitionedAsByKcat, TestKeyColumnsAndHeaders, TestFormatsAndCodecsRoundTrip, TestMessageSizeLimit,
	TestOversizedRowsAreRouted,

	TestStoreFormat1OpensWhole, TestStoreRefusesAnUnsuitableTopic,
}

var onApacheOnly = []func(*testing.T){tokensAreRenewedOnOpenConnections, compactedTopicIsReadAcrossItsGaps}

// apache is the broker of the running TestApacheKafka.
var apache struct {
	*realkafka.Cluster
	pki    pki
	worlds atomic.Int32
}

func TestApacheKafka(t *testing.T) {
	apache.pki = newPKI(t)
	config := securedListeners(apache.pki)
	config.Settings = append(config.Settings, "auto.create.topics.enable=false")
	apache.Cluster = realkafka.Start(t, config)
	addSCRAMUser(t, apache.Addr())
	for _, test := range slices.Concat(onApacheOnly, onBothBrokers) {
		name := path.Ext(runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name())
		t.Run(strings.TrimPrefix(name[1:], "Test"), test)
	}
}

func onApache(t *testing.T) bool { return strings.HasPrefix(t.Name(), "TestApacheKafka/") }

func shareApache(t *testing.T, partitions int32) *world {
	t.Helper()
	w := &world{t: t, addr: apache.Addr(), prefix: fmt.Sprintf("world%03d-", apache.worlds.Add(1))}
	w.backend = remote{w.client()}
	require.NoError(t, w.CreateTopic("in", partitions, roomy))
	require.NoError(t, w.CreateTopic("out", partitions, nil))
	w.producer = w.client()
	return w
}

// roomy takes as much as the embedded broker does in these tests.
var roomy = map[string]string{"max.message.bytes": "100000000"}

// Kafka leaves gaps, and an empty batch for the last write of each producer.
func compactedTopicIsReadAcrossItsGaps(t *testing.T) {
	w := newWorld(t, 1)
	require.NoError(t, w.DeleteTopic("in"))
	require.NoError(t, w.CreateTopic("in", 1, map[string]string{"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"}))
	var stamp int64
	write := func(key string, id int) {
		stamp += 10 // so that each record starts a segment
		w.producer = w.client()
		w.send(&kgo.Record{Key: []byte(key), Value: []byte(rows(id, id+1)[0]), Timestamp: at(stamp)})
	}
	write("a", 0)
	write("b", 1)
	require.Equal(t, rows(0, 2), w.job(toEnd).start().finish())
	for id, key := range []string{"b", "b", "c", "b", "c", "last"} {
		write(key, 2+id)
	}
	eventually(t, "the log is compacted", func() bool {
		reader := w.client(kgo.ConsumeTopics(w.name("in")))
		defer reader.Close()
		var kept []*kgo.Record
		for len(kept) == 0 || kept[len(kept)-1].Offset < 7 {
			fetches := reader.PollFetches(w.ctx())
			if kept = append(kept, fetches.Records()...); fetches.Err() != nil {
				return false
			}
		}
		return len(kept) == 4
	})

	require.Equal(t, rows(5, 8), w.job(toEnd).start().finish(), "the group's offset lies in a gap")
	require.EqualValues(t, 8, w.committed())
	require.Equal(t, []string{`{"id":0,"at":0}`, `{"id":5,"at":5}`, `{"id":6,"at":6}`, `{"id":7,"at":7}`},
		w.job(settings{"group": "new", "stop_at_end": true, "metadata": settings{"at": "offset"}}).start().finish())
}
