package kafka

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/pipeline"
)

// ClientIDOfEarlierRun is what this process would have been called before a restart in a container.
func ClientIDOfEarlierRun() string {
	earlier := thisProcess()
	earlier.run = "EARLIER2"
	return earlier.clientID()
}

func TestOnlyEndedProcessesOfThisHostAreOutlived(t *testing.T) {
	ended := exec.Command(os.Args[0], "-test.run=^$")
	require.NoError(t, ended.Run())
	const here, container = "0123456789ab", "ba9876543210"
	me, dead := process{host: "a-1", pid: os.Getpid(), space: here, run: "AAAAAAAA"}, ended.Process.Pid
	require.Regexp(t, `^windrow-a-1-\d+-0123456789ab-AAAAAAAA$`, me.clientID(), "other versions read this form")
	require.Equal(t, thisProcess().space, pidSpace(), "a restart must find the same")
	for id, want := range map[string]bool{
		me.clientID(): false,
		process{"a-1", os.Getppid(), here, "BBBBBBBB"}.clientID(): false,
		process{"a", dead, here, "BBBBBBBB"}.clientID():           false,
		process{"a-1", dead, container, "BBBBBBBB"}.clientID():    false,
		process{"a-1", me.pid, container, "BBBBBBBB"}.clientID():  false,
		process{"a-1", dead, here, "BBBBBBBB"}.clientID():         true,
		process{"a-1", me.pid, here, "BBBBBBBB"}.clientID():       true,
		"rdkafka": false,
	} {
		require.Equal(t, want, me.outlived(id), id)
	}
}

func TestDecompressionStopsAtTheLimitAndFetchesShrink(t *testing.T) {
	client, err := kgo.NewClient(kgo.DisableClientMetrics())
	require.NoError(t, err)
	defer client.Close()
	encoder, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	batch := encoder.EncodeAll(bytes.Repeat([]byte("a"), 1<<20), nil)
	m := new(fetchMemory)
	m.decompressor = kgo.DefaultDecompressor(m)

	for range 2 {
		total := 0
		for range 100 {
			out, err := m.Decompress(batch, kgo.CodecZstd)
			if err != nil {
				require.ErrorIs(t, err, errPollFull)
				break
			}
			m.OnFetchBatchRead(kgo.BrokerMetadata{}, "", 0, kgo.FetchBatchMetrics{NumRecords: 1, CompressedBytes: len(batch)})
			total += len(out)
		}
		require.InDelta(t, pollLimit, total, 2<<20)
		require.EqualValues(t, minFetchBytes, m.polled())
	}
}

func TestOpenChunksOfManyPartitionsAreBounded(t *testing.T) {
	b := batcher{limits: batchLimits{rows: 1000, bytes: 1 << 20, wait: time.Hour}, open: map[pipeline.Partition]*chunk{}}
	sent := 0
	b.send = func(context.Context, pipeline.Chunk) error { sent++; return nil }
	value := make([]byte, 100<<10)
	for i := int32(0); !b.due(); i++ {
		require.LessOrEqual(t, int(i)*len(value), pollLimit)
		require.NoError(t, b.add(t.Context(), pipeline.Partition{Index: i}, []*kgo.Record{{Value: value}}))
	}
	open := len(b.open)
	require.NoError(t, b.closeAll(t.Context()))
	require.Equal(t, open, sent)
	require.False(t, b.due())
}

func TestCommittedEpochIsThatOfTheLastRecordRead(t *testing.T) {
	p, l := pipeline.Partition{Stream: "t"}, ledger{owned: map[pipeline.Partition]*progress{}}
	l.own(p, 0, 0)
	l.markRead(p, &kgo.Record{Offset: 9, LeaderEpoch: 1})
	l.markRead(p, &kgo.Record{Offset: 19, LeaderEpoch: 2})
	for durable, epoch := range map[int64]int32{10: -1, 19: -1, 20: 2} {
		l.update(p, func(at *progress) { at.durable = durable })
		require.Equal(t, kgo.EpochOffset{Epoch: epoch, Offset: durable}, l.uncommitted()["t"][0])
	}
}

func TestDescribe(t *testing.T) {
	require.Equal(t, "a[7] b[0-2,4,6-7]", describe(map[string][]int32{"b": {7, 6, 4, 0, 2, 1}, "a": {7}}))
}

func FuzzParseBroker(f *testing.F) {
	for _, seed := range []string{"a", "a:1", "[::1]:9092", "plaintext://a:1", "a:b:c", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, entry string) {
		if address, err := new(connection).parseBroker(entry); err == nil {
			again, err := new(connection).parseBroker(address)
			require.NoError(t, err)
			require.Equal(t, address, again)
		}
	})
}

func TestAPooledSliceIsLargeEnoughAndWastesLittle(t *testing.T) {
	for n := 1; n < 20_000; n += 1 + n/50 {
		var fresh, used slicePool[byte]
		s := fresh.get(n)
		require.True(t, n <= cap(s) && cap(s) <= n+n/4, "%d for %d", cap(s), n)
		used.put(make([]byte, n-1))
		require.GreaterOrEqual(t, cap(used.get(n)), n)
	}
}
