package pending

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"math"

	"github.com/cockroachdb/pebble/v2"

	"github.com/windrowml/windrow/operators/internal/sized"
)

const (
	pageTag, indexTag = 'a', 'i'
	eventSide         = 'e'
	labelSide         = 'l'

	placeSize = 16
	maxIDSize = 64
)

var errDamaged = errors.New("the stored rows are damaged")

// Place is where a page stands in the order of expiry.
type Place struct {
	Time   int64  `json:"time"`
	Serial uint64 `json:"serial"`
}

var beginning, end = Place{Time: math.MinInt64}, Place{Time: math.MaxInt64, Serial: math.MaxUint64}

func (p Place) compare(q Place) int {
	return cmp.Or(cmp.Compare(p.Time, q.Time), cmp.Compare(p.Serial, q.Serial))
}

func (p Place) append(to []byte) []byte {
	return binary.BigEndian.AppendUint64(appendTime(to, p.Time), p.Serial)
}

func appendTime(to []byte, t int64) []byte { return binary.BigEndian.AppendUint64(to, uint64(t)^1<<63) }
func readTime(from []byte) int64           { return int64(binary.BigEndian.Uint64(from) ^ 1<<63) }

func readPlace(from []byte) Place {
	return Place{Time: readTime(from), Serial: binary.BigEndian.Uint64(from[8:])}
}

func pageKey(to []byte, p Place) []byte { return p.append(append(to[:0], pageTag)) }

func indexKey(to, id []byte, side byte, p Place) []byte {
	return p.append(append(sized.Append(append(to[:0], indexTag), id), side))
}

func indexValue(to []byte, at ref, entryTime int64) []byte {
	return binary.AppendUvarint(append(to[:0], at.slot), uint64(at.page.Time-entryTime))
}

func shortID(id []byte) []byte {
	if len(id) <= maxIDSize {
		return id
	}
	sum := sha256.Sum256(id)
	return append([]byte{0xFF}, sum[:]...)
}

// comparer orders keys by their bytes, and has the filters go by a page's place or by an id.
func comparer() *pebble.Comparer {
	c := *pebble.DefaultComparer
	c.Name = "windrow.pending.1"
	c.Split = func(key []byte) int {
		if len(key) > 1 && key[0] == indexTag {
			return min(len(key), 2+int(key[1]))
		}
		return min(len(key), 1+placeSize)
	}
	return &c
}
