package history

import "encoding/binary"

// MaxCarried is the most bytes in [Row.Carried].
const MaxCarried = 4096

// Store is a map of bytes. It keeps its own errors.
type Store interface {
	// Get returns nil for a key that it lacks. The value must last until that key is changed, or the row is done.
	Get(key []byte) []byte
	// Put and Delete keep neither argument.
	Put(key, value []byte)
	Delete(key []byte)
}

// Row is what is remembered of a row.
type Row struct {
	Key  []byte
	Time int64
	// Numbers are finite, or NaN for a null.
	Numbers []float64
	// Hashes stand for the values of distinct counts.
	Hashes []int64
	// Carried is handed to the next row, for Previous.
	Carried []byte
}

// Outcome is what became of a row.
type Outcome struct {
	// Late says that it got no values and was not remembered.
	Late bool
	// Behind says that its key was unknown, and the row so far behind the clock that the key might have expired too soon.
	Behind bool
	// Restarted says that it ended a run of late rows by starting its key anew.
	Restarted bool
	// TookBack says that it showed the time of its key's last row to be wild, and that row was forgotten.
	TookBack bool
	// Previous is what the previous row carried, until the next call.
	Previous []byte
}

// History is the keys that one store holds. It is for one goroutine at a time.
type History struct {
	tree
	clocks  []clock
	entered int
	later   []entry
}

// Open returns the history in a store, which may be empty.
func Open(spec Spec, store Store) (*History, error) {
	l := newLayout(spec)
	h := &History{tree: tree{layout: l, store: store, scratch: make(summary, l.slots)}}
	return h, h.loadClocks()
}

// Err reports whether a record was damaged, after which no value can be trusted.
func (h *History) Err() error {
	if h.damaged {
		return ErrDamaged
	}
	return nil
}

// Add remembers a row, and writes a value for each feature: NaN for none, and for Previous the same as for Since.
func (h *History) Add(row *Row, values []float64) (out Outcome) {
	c := &h.clocks[h.entered]
	if h.load(kindKey, row.Key); h.isPast(h.deadline, h.clock) {
		h.forget()
	}
	out.Behind = len(h.root) == 0 && row.Time+h.Slack < c.time
	out.TookBack = h.weighLeap(row.Time)
	if out.Late = h.isLate(row.Time); out.Late {
		// A run like this follows a time that was wrong, and would otherwise never end.
		if h.lateRun++; h.lateRun >= uint64(h.Limits.LateRun) && h.lateRun > h.rows() {
			h.forget()
			out.Late, out.Restarted, h.later = false, true, h.later[:0]
		}
	}
	if !out.Late {
		if out.Previous = h.accept(row, values); h.round != c.round || h.clock != uint64(h.entered) {
			h.round = c.round
			c.vote(row.Time, h.Limits.Voters)
		}
	}
	// Counting from the clock too keeps a key whose rows always lag, or a file that is sorted by key.
	h.clock, h.deadline = uint64(h.entered), max(h.latest(), c.time)+h.memory+h.Slack
	h.save(kindKey)
	return out
}

// isLate also collects the later rows, if distinct counts need them.
func (h *History) isLate(time int64) bool {
	if h.later = h.later[:0]; time+h.Grace < h.latest() {
		return true
	}
	if h.Hashes > 0 {
		h.later = h.rowsAfter(h.later, h.root, int(h.height), time, h.Limits.Later)
	}
	return len(h.later) > h.Limits.Later
}

func (h *History) accept(row *Row, values []float64) (previous []byte) {
	h.lateRun = 0
	if h.trim(row.Time - h.memory); h.looksBack {
		previous = h.lookBack(values, row.Time)
	}
	if h.WithoutRow {
		h.aggregate(values, row.Time, h.later)
	}
	h.node = appendFloats(appendWords(h.node[:0], row.Time, h.number()), row.Numbers)
	for _, hash := range row.Hashes {
		h.node = appendWords(h.node, hash, never, 0)
	}
	if h.carries {
		h.node = append(binary.LittleEndian.AppendUint16(h.node, uint16(len(row.Carried))), row.Carried...)
	}
	stored := h.keep(h.node)
	h.link(stored, h.later)
	if h.put(stored); !h.WithoutRow {
		h.aggregate(values, row.Time, h.later)
	}
	return previous
}

// KeyLetter starts the name of each record that can be idle.
const KeyLetter = kindKey

// IsIdle reports whether a record of the store is that of a key which has expired.
func (h *History) IsIdle(name, value []byte) bool {
	if len(name) == 0 || name[0] != kindKey || len(value) <= word {
		return false
	}
	clock, _ := binary.Uvarint(value[word:])
	return h.isPast(entry(value).int(0), clock)
}

func (h *History) isPast(deadline int64, clock uint64) bool {
	return clock < uint64(len(h.clocks)) && deadline < h.clocks[clock].time
}

// Expire deletes all that belongs to a record, if it is still idle. When that is done changes no value.
func (h *History) Expire(name []byte) bool {
	if !h.IsIdle(name, h.store.Get(name)) {
		return false
	}
	h.load(kindKey, name[1:])
	h.forget()
	h.store.Delete(name)
	return true
}
