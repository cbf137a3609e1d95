package spillmap

import (
	"encoding/binary"
	"iter"
)

const (
	segmentBytes = 256 << 10
	alignment    = 8
	// An address is a segment's number and then a record's place in it, in units of alignment.
	placesInSegment = segmentBytes / alignment
)

// record is its flags, the length of its key, its size in units of alignment (2 bytes), the length of its value
// (4 bytes), the key, the value, and room for that to grow.
type record []byte

const headerBytes = 8

const (
	isDead = 1 << iota
	isChanged
	isDeleted
)

func (r record) is(flag byte) bool { return r[0]&flag != 0 }
func (r record) clear(flag byte)   { r[0] &^= flag }
func (r record) size() int         { return int(binary.LittleEndian.Uint16(r[2:])) * alignment }
func (r record) key() []byte       { return r[headerBytes : headerBytes+int(r[1])] }

func (r record) value() []byte {
	if r.is(isDeleted) {
		return nil
	}
	start := headerBytes + int(r[1])
	end := start + int(binary.LittleEndian.Uint32(r[4:]))
	return r[start:end:end]
}

// overwrite declines a value that does not fit, or would leave most of the record unused.
func (r record) overwrite(value []byte) bool {
	start := headerBytes + int(r[1])
	if end := start + len(value); end > r.size() || 2*end < r.size() {
		return false
	}
	r.clear(isDeleted)
	binary.LittleEndian.PutUint32(r[4:], uint32(copy(r[start:], value)))
	return true
}

type segment struct {
	bytes  []byte
	number uint32
	used   int
	listed int // no record before this is changed
}

// records leaves out the dead.
func (s *segment) records(from int) iter.Seq[record] {
	return func(yield func(record) bool) {
		for from < s.used {
			r := record(s.bytes[from:])
			if from += r.size(); !r.is(isDead) && !yield(r) {
				return
			}
		}
	}
}

type log struct {
	segments []*segment // the oldest first
	byNumber [][]byte
	unused   []uint32 // numbers
	spare    []byte
	live     int // bytes
	gaps     int // bytes left at the ends of full segments

	sweptSegments, sweptBytes int
}

func (l *log) at(address uint32) record {
	return l.byNumber[address/placesInSegment][address%placesInSegment*alignment:]
}

func (l *log) append(key, value []byte, changed bool) (address uint32) {
	size := (headerBytes + len(key) + len(value) + alignment - 1) &^ (alignment - 1)
	if len(l.segments) == 0 || l.segments[len(l.segments)-1].used+size > segmentBytes {
		l.extend()
	}
	s := l.segments[len(l.segments)-1]
	r := record(s.bytes[s.used:])
	if r[0], r[1] = 0, byte(len(key)); changed {
		r[0] |= isChanged
	}
	if value == nil {
		r[0] |= isDeleted
	}
	binary.LittleEndian.PutUint16(r[2:], uint16(size/alignment))
	binary.LittleEndian.PutUint32(r[4:], uint32(len(value)))
	copy(r[headerBytes+copy(r[headerBytes:], key):], value)
	address = s.number*placesInSegment + uint32(s.used/alignment)
	s.used, l.live = s.used+size, l.live+size
	return address
}

func (l *log) kill(r record) {
	r[0] |= isDead
	l.live -= r.size()
}

func (l *log) extend() {
	if n := len(l.segments); n > 0 {
		l.gaps += segmentBytes - l.segments[n-1].used
	}
	s := &segment{bytes: l.spare}
	if l.spare = nil; s.bytes == nil {
		s.bytes = allocate(segmentBytes)
	}
	if n := len(l.unused); n > 0 {
		s.number, l.unused = l.unused[n-1], l.unused[:n-1]
	} else {
		// Number 0 is left out, so that no address is zero.
		s.number = uint32(max(len(l.byNumber), 1))
		l.byNumber = append(l.byNumber, make([][]byte, int(s.number)+1-len(l.byNumber))...)
	}
	l.byNumber[s.number], l.segments = s.bytes, append(l.segments, s)
}

// dropOldest is never called for the only segment.
func (l *log) dropOldest() {
	s := l.segments[0]
	l.gaps -= segmentBytes - s.used
	release(l.spare)
	l.segments, l.spare, l.unused, l.byNumber[s.number] = l.segments[1:], s.bytes, append(l.unused, s.number), nil
	if l.sweptSegments--; l.sweptSegments < 0 {
		l.sweptSegments, l.sweptBytes = 0, 0
	}
}

// sweep stops at the end of the log, and starts anew at the next call.
func (l *log) sweep(steps int, visit func(record)) {
	for ; l.sweptSegments < len(l.segments); l.sweptSegments, l.sweptBytes = l.sweptSegments+1, 0 {
		for s := l.segments[l.sweptSegments]; l.sweptBytes < s.used; steps-- {
			if steps == 0 {
				return
			}
			r := record(s.bytes[l.sweptBytes:])
			if l.sweptBytes += r.size(); !r.is(isDead) {
				visit(r)
			}
		}
	}
	l.sweptSegments = 0
}

func (l *log) free() {
	for _, s := range l.segments {
		release(s.bytes)
	}
	release(l.spare)
	*l = log{}
}
