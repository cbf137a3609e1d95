package jsonio

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/scalar"
)

var errNotParent = errors.New("expected an object here, as columns are read from inside it")

// A node is a path that leads to a column, or to an object with columns inside, or both.
type node struct {
	column   *column.Column
	prefix   string // the path and a dot
	isParent bool
	seen     bool
	start    step             // stands before the object's first key
	steps    map[string]*step // by their text
}

// A step is the text between two values of an object, such as `, "amount": `, and where the second value goes.
// Producers repeat their key order and spacing, so each step remembers which followed it last, and a key then costs
// one comparison instead of a scan and a look-up.
type step struct {
	words, masks [2]uint64 // the first 16 bytes of text
	text         string
	target       *node          // nil if the value is not wanted
	float        *column.Column // the target's column, if that is a float and nothing more
	next         *step
}

func (s *step) matches(b []byte) bool {
	if len(b) >= 16 && len(s.text) <= 16 {
		return (binary.LittleEndian.Uint64(b)^s.words[0])&s.masks[0]|(binary.LittleEndian.Uint64(b[8:])^s.words[1])&s.masks[1] == 0
	}
	return len(b) >= len(s.text) && string(b[:len(s.text)]) == s.text
}

// Bounds on what is remembered, since a producer may send ever new keys.
const (
	maxStepBytes = 256
	spareSteps   = 4096
)

// Decoder appends JSON objects to a table.
type Decoder struct {
	// OnIgnored, if set, is called with the path of a key that no column reads, at least the first time it appears.
	OnIgnored func(path []byte)

	lexer
	table  *column.Table
	root   *node
	paths  map[string]*node
	path   []byte
	steps  int
	filled int // columns with a value in the current row
}

// NewDecoder returns a decoder that reads a column named a.b from the key "a.b", or from "b" inside "a".
func NewDecoder(table *column.Table) *Decoder {
	d := &Decoder{table: table, root: &node{}, paths: map[string]*node{}}
	for _, c := range table.Columns {
		d.nodeAt(c.Name).column = c
		path := c.Name
		for range column.MaxDepth {
			dot := strings.LastIndexByte(path, '.')
			if dot < 0 {
				break
			}
			path = path[:dot]
			d.nodeAt(path).isParent = true
		}
	}
	return d
}

func (d *Decoder) nodeAt(path string) *node {
	if d.paths[path] == nil {
		d.paths[path] = &node{prefix: path + "."}
	}
	return d.paths[path]
}

// Seen reports whether any object so far has had the key of the named column.
func (d *Decoder) Seen(name string) bool { return d.paths[name].seen }

// Append adds a row for each object in b[start:]. After an error, the caller truncates the table.
func (d *Decoder) Append(b []byte, start int) *column.Error {
	if at(b, start) == '{' {
		if start = d.row(b, start); start == len(b) {
			return nil
		}
	}
	if start < 0 || !d.rows(b, start, func(i int) int { return d.row(b, i) }) {
		return &d.failure
	}
	return nil
}

func (d *Decoder) row(b []byte, i int) int {
	d.filled = 0
	switch i = d.object(d.root, b, i, 0); {
	case i < 0:
	case d.filled == len(d.table.Columns):
		d.table.Rows++
	default:
		d.table.EndRow()
	}
	return i
}

func (d *Decoder) object(parent *node, b []byte, i, depth int) int {
	if depth >= column.MaxDepth {
		return d.fail(b, i, errDepth)
	}
	row := d.table.Rows
	last := &parent.start
	for i++; i >= 0; {
		s := last.next
		switch {
		case s != nil && s.matches(b[i:]):
			i += len(s.text)
		case at(b, i) == '}':
			return i + 1
		default:
			if s, i = d.learn(parent, last, b, i); s == nil {
				return i
			}
		}
		last = s
		if c := s.float; c != nil && c.Len() == row {
			if f, end := scalar.FastFloat(b, i); end > 0 {
				c.AppendFloat(f)
				d.filled++
				i = end
				continue
			}
		}
		i = d.store(s.target, b, skipSpace(b, i), depth+1)
	}
	return -1
}

// store reads the value at b[i] into whatever wants it.
func (d *Decoder) store(target *node, b []byte, i, depth int) int {
	if target == nil {
		return d.skip(b, i, depth)
	}
	c := target.column
	if target.isParent {
		switch first := at(b, i); {
		case first == '{':
			if end := d.object(target, b, i, depth); end < 0 || c == nil || c.Kind != column.String {
				return end
			}
		case c == nil && first == 'n':
			return d.token(b, i)
		case c == nil:
			d.fail(b, i, errNotParent)
			d.failure.Column = strings.TrimSuffix(target.prefix, ".")
			return -1
		}
	}
	if c.Len() > d.table.Rows { // a repeated key: the last one wins
		c.Truncate(d.table.Rows)
	} else {
		d.filled++
	}
	return d.value(c, b, i, depth)
}

// learn reads a key that was not foreseen. It returns no step at the end of the object, or on failure.
func (d *Decoder) learn(parent *node, last *step, b []byte, i int) (*step, int) {
	key, end, more := d.member(b, i, last == &parent.start)
	if !more {
		return nil, end
	}
	s := parent.steps[string(b[i:end])]
	if s == nil {
		s = d.newStep(parent, key)
		if end-i > maxStepBytes {
			return s, end
		}
		d.remember(parent, s, b[i:end])
	}
	last.next = s
	return s, end
}

func (d *Decoder) newStep(parent *node, key []byte) *step {
	d.path = append(append(d.path[:0], parent.prefix...), key...)
	s := &step{target: d.paths[string(d.path)]}
	switch target := s.target; {
	case target != nil:
		target.seen = true
		if c := target.column; !target.isParent && (c.Kind == column.Float64 || c.Kind == column.Float32) {
			s.float = c
		}
	case d.OnIgnored != nil:
		d.OnIgnored(d.path)
	}
	return s
}

func (d *Decoder) remember(parent *node, s *step, text []byte) {
	if d.steps++; d.steps > 4*len(d.paths)+spareSteps {
		d.steps, d.root.steps, d.root.start.next = 0, nil, nil
		for _, n := range d.paths {
			n.steps, n.start.next = nil, nil
		}
	}
	s.text = string(text)
	for i, c := range text[:min(len(text), 16)] {
		s.words[i/8] |= uint64(c) << (i % 8 * 8)
		s.masks[i/8] |= 0xff << (i % 8 * 8)
	}
	if parent.steps == nil {
		parent.steps = map[string]*step{}
	}
	parent.steps[s.text] = s
}
