package spillmap

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"

	"github.com/windrowml/windrow/operators/internal/pebbledb"
)

// The first byte of a key on disk. A change that has yet to be listed is stored a second time, after the number of
// its generation, with a byte before its value that says whether it has one.
const entriesSpace, changesSpace = 0, 1

const leastMemTable, mostMemTable = 256 << 10, 16 << 20

// disk holds the entries that have left memory. Until it is opened, it is empty.
type disk struct {
	dir   string
	db    *pebbledb.DB
	batch *pebble.Batch

	generation uint64
	hasChanges bool
	swept      []byte
	key, value []byte
}

func (d *disk) isOpen() bool { return d.db != nil }

func (d *disk) open(b *Budget) (err error) {
	const sharesPerMemTable = 16 // so that three leave room in the cache for blocks
	memTable := min(max(int(b.each.Load())/sharesPerMemTable, leastMemTable), mostMemTable)
	if d.db, err = pebbledb.Open(d.dir, pebbledb.Options{FS: b.FS, Cache: b.cache, MemTableBytes: memTable}); err == nil {
		d.batch = d.db.NewBatch()
	}
	return d.wrap(err)
}

func (d *disk) wrap(err error) error {
	if d.isOpen() {
		err = cmp.Or(d.db.Err(), err)
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("spilling state to %s: %w", d.dir, err)
}

func (d *disk) close() error {
	if !d.isOpen() {
		return nil
	}
	return errors.Join(d.batch.Close(), d.db.Close())
}

func (d *disk) entryKey(key []byte) []byte {
	d.key = append(append(d.key[:0], entriesSpace), key...)
	return d.key
}

func changesStart(to []byte, generation uint64) []byte {
	return binary.BigEndian.AppendUint64(append(to, changesSpace), generation)
}

func (d *disk) get(key []byte) ([]byte, error) {
	if !d.isOpen() {
		return nil, nil
	}
	value, closer, err := d.db.Get(d.entryKey(key))
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, d.wrap(err)
	}
	defer closer.Close()
	return append([]byte{}, value...), nil
}

// stage ignores errors, which only a batch with an index has.
func (d *disk) stage(r record) {
	if !d.isOpen() {
		return
	}
	if r.is(isDeleted) {
		_ = d.batch.Delete(d.entryKey(r.key()), nil)
	} else {
		_ = d.batch.Set(d.entryKey(r.key()), r.value(), nil)
	}
	if r.is(isChanged) {
		d.key = append(changesStart(d.key[:0], d.generation), r.key()...)
		d.value, d.hasChanges = append(append(d.value[:0], r[0]&isDeleted), r.value()...), true
		_ = d.batch.Set(d.key, d.value, nil)
	}
}

func (d *disk) commit() error {
	if !d.isOpen() || d.batch.Empty() {
		return nil
	}
	defer d.batch.Reset()
	return d.wrap(d.batch.Commit(pebble.NoSync))
}

// scan calls visit for the keys from one up to another, while it returns true.
func (d *disk) scan(from, to []byte, visit func(key, value []byte) bool) error {
	it, err := d.db.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: to})
	if err != nil {
		return d.wrap(err)
	}
	for more := it.First(); more && visit(it.Key(), it.Value()); {
		more = it.Next()
	}
	return d.wrap(it.Close())
}

func (d *disk) takeChanges(all bool, put func(key, value []byte) error) (err error) {
	if all && d.isOpen() {
		scanErr := d.scan([]byte{entriesSpace}, []byte{entriesSpace + 1}, func(key, value []byte) bool {
			err = put(key[1:], append([]byte{}, value...))
			return err == nil
		})
		err = cmp.Or(err, scanErr)
	}
	if err != nil || !d.hasChanges {
		return err
	}
	from, to := changesStart(nil, d.generation), changesStart(nil, d.generation+1)
	d.generation, d.hasChanges = d.generation+1, false
	scanErr := d.scan(from, to, func(key, value []byte) bool {
		if value[0]&isDeleted != 0 {
			err = put(key[len(from):], nil)
		} else if !all {
			err = put(key[len(from):], value[1:])
		}
		return err == nil
	})
	return cmp.Or(err, scanErr, d.wrap(d.db.DeleteRange(from, to, pebble.NoSync)))
}

func (d *disk) sweep(letter byte, steps int, visit func(key, value []byte)) error {
	if !d.isOpen() {
		return nil
	}
	from := d.swept
	if d.swept = nil; from == nil {
		from = []byte{entriesSpace, letter}
	}
	return d.scan(from, []byte{entriesSpace, letter + 1}, func(key, value []byte) bool {
		if steps--; steps < 0 {
			d.swept = append(d.swept, key...)
			return false
		}
		visit(key[1:], value)
		return true
	})
}
