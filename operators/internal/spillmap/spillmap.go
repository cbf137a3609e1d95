// Package spillmap is a map of bytes that stays within a memory budget, and can list what has changed.
//
// Entries are records in a log of segments, found through a hash index. Neither holds a pointer or lies in Go's heap,
// so a million keys cost the collector nothing and do not double its goal. A changed entry goes to the log's end. So the
// changes are a suffix of the log, and the oldest segment holds the least recently written entries. When room is needed,
// those are copied to the end if the log is mostly garbage, and otherwise go to Pebble, which is opened only then.
//
// The disk is scratch space: nothing here survives the process.
package spillmap

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/zeebo/xxh3"
)

// The limits of an entry, in bytes.
const (
	MaxKey   = 255
	MaxValue = segmentBytes - 2*MaxKey
)

// diskShare divides the budget into Pebble's part.
const diskShare = 4

var errTooLarge = errors.New("an entry of the state is too large")

// Budget is memory that maps share equally.
type Budget struct {
	// FS is nil for the real one.
	FS vfs.FS

	bytes int
	each  atomic.Int64 // for a map's log and index
	cache *pebble.Cache

	mu   sync.Mutex
	maps []*Map
}

// NewBudget returns a budget, to be closed after its maps.
func NewBudget(bytes int) *Budget {
	return &Budget{bytes: bytes, cache: pebble.NewCache(int64(bytes / diskShare))}
}

// Close frees the cache.
func (b *Budget) Close() { b.cache.Unref() }

// Map must be locked for every call but Close. After a failure it answers as best it can, and [Map.Settle] tells.
type Map struct {
	sync.Mutex
	budget *Budget
	tracks bool
	log    log
	index  index
	disk   disk
	err    error
}

// Open returns an empty map that spills into a directory, and has the other maps make room. Only one that tracks its
// changes can list them.
func (b *Budget) Open(dir string, tracks bool) *Map {
	m := &Map{budget: b, tracks: tracks, disk: disk{dir: dir}}
	m.index.resize(leastSlots)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.share(append(b.maps, m))
	for _, other := range b.maps {
		other.Lock()
		_ = other.Settle() // its owner hears of an error
		other.Unlock()
	}
	return m
}

func (b *Budget) share(maps []*Map) {
	b.maps = maps
	b.each.Store(int64((b.bytes - b.bytes/diskShare) / max(len(maps), 1)))
}

// Close frees the map, and leaves the directory to its owner.
func (m *Map) Close() error {
	m.budget.mu.Lock()
	m.budget.share(slices.DeleteFunc(m.budget.maps, func(other *Map) bool { return other == m }))
	m.budget.mu.Unlock()
	m.log.free()
	m.index.free()
	return m.disk.close()
}

func (m *Map) fail(err error) { m.err = cmp.Or(m.err, err) }

// find returns the key's slot in the index, and its record if it has one.
func (m *Map) find(key []byte) (hash uint32, slot int, r record) {
	hash = uint32(xxh3.HashSeed(key, m.index.seed))
	for slot = m.index.home(hash); m.index.slots[slot] != 0; slot = m.index.after(slot) {
		if found, at := m.index.at(slot); found == hash {
			if r = m.log.at(at); bytes.Equal(r.key(), key) {
				return hash, slot, r
			}
		}
	}
	return hash, slot, nil
}

// Get returns nil for a key that the map lacks. The value lasts until that key is changed, or the next Settle.
func (m *Map) Get(key []byte) []byte {
	if _, _, r := m.find(key); r != nil {
		return r.value()
	}
	value, err := m.disk.get(key)
	m.fail(err)
	return value
}

// Put copies its arguments. A nil value deletes the entry.
func (m *Map) Put(key, value []byte) { m.set(key, value, m.tracks) }

// Delete removes an entry, which need not exist.
func (m *Map) Delete(key []byte) { m.Put(key, nil) }

// Load is Put for what is no change. It must not follow a Put.
func (m *Map) Load(key, value []byte) { m.set(key, value, false) }

func (m *Map) set(key, value []byte, changed bool) {
	if len(key) > MaxKey || len(value) > MaxValue {
		m.fail(errTooLarge)
		return
	}
	hash, slot, old := m.find(key)
	if old != nil && value != nil && old.is(isChanged) == changed && old.overwrite(value) {
		return
	}
	if old != nil {
		m.log.kill(old)
	}
	if value != nil || changed || m.disk.isOpen() {
		m.index.set(slot, hash, m.log.append(key, value, changed))
	} else if old != nil {
		m.index.remove(slot)
	}
}

// Resident returns the bytes of the log and the index.
func (m *Map) Resident() int { return len(m.log.segments)*segmentBytes + m.index.bytes() }

// Spilled reports whether the map has needed the disk.
func (m *Map) Spilled() bool { return m.disk.isOpen() }

// Settle brings the map back within its share of the budget, and returns its first failure. Call it often.
func (m *Map) Settle() error {
	for m.err == nil && len(m.log.segments) > 1 {
		room := int(m.budget.each.Load()) - m.index.bytes()
		held := len(m.log.segments) * segmentBytes
		if held <= room && held <= 2*(m.log.live+segmentBytes) {
			break
		}
		// Copying stops paying once it would move four bytes to free one.
		m.reclaim(held > room && m.log.live+m.log.gaps+segmentBytes > room/5*4)
	}
	return m.err
}

// reclaim empties the oldest segment.
func (m *Map) reclaim(spill bool) {
	if spill && !m.disk.isOpen() {
		if m.fail(m.disk.open(m.budget)); m.err != nil {
			return
		}
	}
	for r := range m.log.segments[0].records(0) {
		hash, slot, _ := m.find(r.key())
		m.log.kill(r)
		if !spill && (r.is(isChanged) || !r.is(isDeleted)) {
			m.index.set(slot, hash, m.log.append(r.key(), r.value(), r.is(isChanged)))
			continue
		}
		m.index.remove(slot)
		m.disk.stage(r)
	}
	m.fail(m.disk.commit())
	m.log.dropOldest()
}

// Changes calls put for what has changed since the last call, or for every entry. A key may come twice, the later
// value last.
func (m *Map) Changes(all bool, put func(key, value []byte) error) error {
	if m.err != nil {
		return m.err
	}
	if err := m.disk.takeChanges(all, put); err != nil {
		return err
	}
	for _, s := range m.log.segments {
		from := s.listed
		if all {
			from = 0
		}
		for r := range s.records(from) {
			if !all && !r.is(isChanged) {
				continue
			}
			if err := put(r.key(), r.value()); err != nil {
				return err
			}
			r.clear(isChanged)
		}
		s.listed = s.used
	}
	return nil
}

// Sweep goes on through the entries whose keys start with a letter, round and round, and shows visit about as many from
// memory as from the disk. visit must not change the map, and may be shown a value that has been replaced.
func (m *Map) Sweep(letter byte, steps int, visit func(key, value []byte)) {
	m.log.sweep(2*steps, func(r record) { // half may be garbage
		if key := r.key(); len(key) > 0 && key[0] == letter && !r.is(isDeleted) {
			visit(key, r.value())
		}
	})
	m.fail(m.disk.sweep(letter, steps, visit))
}
