package pending

import (
	"encoding/binary"

	"github.com/cockroachdb/pebble/v2"

	"github.com/windrowml/windrow/operators/internal/sized"
)

// A page closes at either of these.
const maxPageEntries, maxPageBytes = 32, 4 << 10

const pageKeySize, markKeySize = 1 + placeSize, 1 + placeSize + 1 + 8

// ref is where an entry is.
type ref struct {
	page Place
	slot byte
}

// entry is a stored event or label.
type entry struct {
	Row
	// marks counts the labels that an event has taken. Label and labelTime are those of the last.
	marks     int
	labelTime int64
}

// page is some entries of one side, with their marks.
type page struct {
	place   Place
	side    byte
	entries []entry
	bytes   []byte
	// markKeys are those of its marks, end to end.
	markKeys []byte
}

func appendEntry(to []byte, page Place, r Row) []byte {
	return sized.Append(sized.Append(sized.Append(binary.AppendUvarint(to, uint64(page.Time-r.Time)), r.ID), r.Label), r.Data)
}

func (p *page) indexKey(to []byte, e entry) []byte {
	return indexKey(to, e.ID, p.side, Place{Time: e.Time, Serial: p.place.Serial})
}

// read takes the page at an iterator and its marks, and moves past them.
func (p *page) read(iter *pebble.Iterator) error {
	if len(iter.Key()) != pageKeySize {
		return errDamaged
	}
	p.place, p.bytes, p.markKeys = readPlace(iter.Key()[1:]), append(p.bytes[:0], iter.Value()...), p.markKeys[:0]
	if !p.parse() {
		return errDamaged
	}
	for iter.Next() && len(iter.Key()) == markKeySize {
		slot, mark := int(iter.Key()[pageKeySize]), iter.Value()
		if slot >= len(p.entries) || len(mark) < 8 || readPlace(iter.Key()[1:]) != p.place {
			return errDamaged
		}
		p.markKeys = append(p.markKeys, iter.Key()...)
		e := &p.entries[slot]
		if e.marks++; p.side == eventSide {
			start := len(p.bytes)
			p.bytes = append(p.bytes, mark[8:]...)
			e.labelTime, e.Label = readTime(mark), p.bytes[start:]
		}
	}
	return iter.Error()
}

func (p *page) parse() bool {
	if len(p.bytes) < 2 {
		return false
	}
	p.side, p.entries = p.bytes[0], p.entries[:0]
	for rest := p.bytes[1:]; len(rest) > 0; {
		lead, n := binary.Uvarint(rest)
		if n <= 0 {
			return false
		}
		p.entries, rest = append(p.entries, entry{}), rest[n:]
		e := &p.entries[len(p.entries)-1]
		e.Time = p.place.Time - int64(lead)
		for _, part := range [...]*[]byte{&e.ID, &e.Label, &e.Data} {
			var ok bool
			if *part, rest, ok = sized.Cut(rest); !ok {
				return false
			}
		}
	}
	return true
}
