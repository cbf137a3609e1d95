package pending

import (
	"github.com/cockroachdb/pebble/v2"
	"github.com/zeebo/xxh3"

	"github.com/windrowml/windrow/operators/internal/sized"
)

const (
	// mostBloomWords makes a filter of 8 MiB. It spares most reads up to some twenty million ids, and then ever fewer.
	leastBloomWords, mostBloomWords = 1 << 13, 1 << 20
	// renewAfter is the least number of ids, for each word, that are added before a filter is made anew.
	renewAfter = 3
	// renewedPerRow is how many stored ids go into the next filter for each row that arrives.
	renewedPerRow = 4
)

// bloom has four bits in one word for each id.
type bloom []uint64

func (b bloom) bits(id []byte) (word int, bits uint64) {
	h := xxh3.Hash(id)
	return int(uint64(uint32(h)) * uint64(len(b)) >> 32), 1<<(h>>58) | 1<<(h>>52&63) | 1<<(h>>46&63) | 1<<(h>>40&63)
}

func (b bloom) add(id []byte) {
	if b != nil {
		word, bits := b.bits(id)
		b[word] |= bits
	}
}

// idFilter knows most ids not to be stored, which is the usual answer and the dearest to get from disk. It cannot
// forget, so now and then the next one is filled from the index, a little at a time.
type idFilter struct {
	words         int
	present, next bloom  // present is nil after a restart, until next is whole
	resume        []byte // the index key at which filling goes on
	added, filled int    // since next was last begun
}

func (f *idFilter) mayHave(id []byte) bool {
	if f.present == nil {
		return true
	}
	word, bits := f.present.bits(id)
	return f.present[word]&bits == bits
}

func (f *idFilter) add(id []byte) {
	f.present.add(id)
	f.next.add(id)
	f.added++
}

// renew puts some more ids into the next filter, if it is time for one.
func (f *idFilter) renew(db *pebble.DB, count int) error {
	if f.next == nil {
		if f.present != nil && f.added < max(renewAfter*f.words, f.filled) {
			return nil
		}
		f.next, f.resume, f.added, f.filled = make(bloom, f.words), []byte{indexTag}, 0, 0
	}
	iter, err := db.NewIter(&pebble.IterOptions{LowerBound: f.resume, UpperBound: []byte{indexTag + 1}})
	if err != nil {
		return err
	}
	for iter.First(); iter.Valid() && count > 0; iter.Next() {
		id, _, _ := sized.Cut(iter.Key()[1:])
		f.next.add(id)
		f.filled++
		count--
	}
	if iter.Valid() {
		f.resume = append([]byte(nil), iter.Key()...)
	} else if iter.Error() == nil {
		f.present, f.next = f.next, nil
	}
	return iter.Close()
}
