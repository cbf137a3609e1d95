package pieces

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// partition is a log whose offsets are its indexes. Compaction leaves a message with no key.
type partition []Message

func (p partition) view() *View {
	var v View
	for offset, m := range p {
		if m.Key != "" {
			v.Add(int64(offset), []byte(m.Key), m.Value)
		}
	}
	return &v
}

// compact cleans up to an offset, as Kafka does once delete.retention.ms has passed.
func (p partition) compact(end int) {
	seen := map[string]bool{}
	for offset := end - 1; offset >= 0; offset-- {
		m := p[offset]
		if seen[m.Key] || m.Value == nil {
			p[offset] = Message{}
		}
		seen[m.Key] = true
	}
}

// Writers stall and die between any two messages, while compaction runs and a reader is part of the way through.
func TestEveryReaderAgreesOnOneIndexForEachRevision(t *testing.T) {
	for seed := range uint64(10) {
		r := rand.New(rand.NewPCG(seed, 0))
		var log partition
		var whole, slow View // one sees every message, and the other only what compaction has left by then
		var queues [4][]Message
		slowAt, winners := 0, map[int64]string{}
		for range 300 {
			switch queue := &queues[r.IntN(len(queues))]; {
			case r.IntN(15) == 0:
				*queue = nil
			case len(*queue) > 0:
				whole.Add(int64(len(log)), []byte((*queue)[0].Key), (*queue)[0].Value)
				log, *queue = append(log, (*queue)[0]), (*queue)[1:]
			case r.IntN(2) == 0:
				*queue = Tombstones(whole.DeadIndexes())
			default:
				*queue = Cut(Index, whole.NextIndexName(), make([]byte, 1+r.IntN(3)), 1)
			}
			log.compact(r.IntN(len(log) + 1))
			for ; slowAt < len(log) && r.IntN(3) > 0; slowAt++ {
				slow.Add(int64(slowAt), []byte(log[slowAt].Key), log[slowAt].Value)
			}
			index := whole.Index()
			if index == nil {
				require.Empty(t, winners, "seed %d", seed)
				continue
			}
			if winners[index.revision()] == "" {
				winners[index.revision()] = index.Name
			}
			require.Len(t, winners, int(index.revision()), "seed %d", seed)
			require.Equal(t, winners[index.revision()], index.Name, "seed %d", seed)
			require.Equal(t, index.Name, log.view().Index().Name, "seed %d", seed)
			if slowAt == len(log) {
				require.Equal(t, index.Name, slow.Index().Name, "seed %d", seed)
			}
		}
		require.Greater(t, len(winners), 5)
	}
}

func TestAFileExistsOnlyWithAllItsPieces(t *testing.T) {
	content := []byte("0123456789")
	inThree, inFour := Cut(File, "f", content, 4), Cut(File, "f", content, 3)
	log := partition(slices.Concat(inThree[:2], inFour[2:]))
	assert.Nil(t, log.view().File("f"))
	assert.Equal(t, []string{"f"}, log.view().FileNames())
	log = append(log, inThree[2])
	assert.Equal(t, map[int]int64{0: 0, 1: 1, 2: 4}, log.view().File("f").Offsets)
	tombstones := Tombstones(log.view().Files("f"))
	assert.Empty(t, append(log, tombstones...).view().FileNames())
}

func FuzzKeys(f *testing.F) {
	f.Add("windrow1/index/1-A/0/1 windrow1/file/a/1/2 -windrow1/index/1-A/0/1 windrow2/x windrow1/index/99999999999999999999/0/1", uint8(3))
	f.Fuzz(func(t *testing.T, keys string, size uint8) {
		var v View
		for offset, key := range strings.Fields(keys) {
			value := []byte{}
			if strings.HasPrefix(key, "-") {
				key, value = key[1:], nil
			}
			if id, number, ok := parseKey([]byte(key)); ok {
				require.Equal(t, key, id.Key(number), "a tombstone must have the key of its piece")
			}
			v.Add(int64(offset), []byte(key), value)
		}
		require.NotContains(t, v.DeadIndexes(), v.Index())

		var joined bytes.Buffer
		for _, m := range Cut(File, "f", []byte(keys), int(size)+1) {
			require.NotNil(t, m.Value)
			require.LessOrEqual(t, len(m.Value), int(size)+1)
			joined.Write(m.Value)
		}
		require.Equal(t, keys, joined.String())
	})
}
