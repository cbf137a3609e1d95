// Package pieces lays files, and an index that changes by compare-and-swap, out in one compacted partition.
//
// # Format
//
// An object is cut into COUNT pieces, of which piece N runs from byte N×size/COUNT, and each is one message:
//
//	windrow1/file/NAME/N/COUNT
//	windrow1/index/REVISION-NONCE/N/COUNT
//
// The 1 is the format, and a reader refuses a partition that has a higher one. An object exists once all its pieces do.
// A key never has two values, so compaction can only remove what a tombstone has deleted, or a repeat.
//
// # Compare-and-swap
//
// Kafka has no conditional write, but it has an order. A writer that has read revision R writes R+1 under a nonce of
// its own, and reads on. The index is the object with the highest revision, and among those the first to be complete.
// An index gets tombstones only from a writer that has seen another beat it, so every reader that reaches the end
// agrees, wherever compaction has got to and however long a writer has slept.
package pieces

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const format = 1

// Kind tells files from indexes.
type Kind string

// The kinds.
const (
	File  Kind = "file"
	Index Kind = "index"
)

var (
	anyFormat = regexp.MustCompile(`^windrow([1-9]\d{0,5})/`)
	pieceKey  = regexp.MustCompile(`^windrow1/(file|index)/([\w.-]{1,200})/(0|[1-9]\d{0,6})/([1-9]\d{0,6})$`)
)

// Message is a piece, or a tombstone if its value is nil.
type Message struct {
	Key   string
	Value []byte
}

type identity struct {
	Kind  Kind
	Name  string
	Count int
}

// Key returns the key of a piece.
func (id identity) Key(number int) string {
	return fmt.Sprintf("windrow%d/%s/%s/%d/%d", format, id.Kind, id.Name, number, id.Count)
}

// Object is what has been seen of a file or an index.
type Object struct {
	identity
	// Offsets has the place of each piece, by its number.
	Offsets map[int]int64
	// completed is the offset of the piece that made the object whole.
	completed int64
}

func (o *Object) whole() bool { return len(o.Offsets) == o.Count }

func (o *Object) revision() int64 {
	digits, _, _ := strings.Cut(o.Name, "-")
	revision, _ := strconv.ParseUint(digits, 10, 62)
	return int64(revision)
}

// Cut returns an object's messages, each of at most size bytes.
func Cut(kind Kind, name string, content []byte, size int) []Message {
	id := identity{kind, name, max(1, (len(content)+size-1)/size)}
	if content == nil {
		content = []byte{}
	}
	start := func(number int) int64 { return int64(number) * int64(len(content)) / int64(id.Count) }
	messages := make([]Message, id.Count)
	for number := range messages {
		messages[number] = Message{id.Key(number), content[start(number):start(number+1)]}
	}
	return messages
}

// Tombstones returns the messages that delete objects.
func Tombstones(objects []*Object) []Message {
	var messages []Message
	for _, o := range objects {
		for _, number := range slices.Sorted(maps.Keys(o.Offsets)) {
			messages = append(messages, Message{Key: o.Key(number)})
		}
	}
	return messages
}

// View is what a partition holds, without the bytes. The zero value is empty.
type View struct {
	objects map[identity]*Object
	// These say that there has been a message of this format, of a later one, and of anything else.
	started, newer, foreign bool
}

// Add takes the partition's messages, in order.
func (v *View) Add(offset int64, key, value []byte) {
	id, number, ok := parseKey(key)
	if !ok {
		if match := anyFormat.FindSubmatch(key); match != nil && string(match[1]) != strconv.Itoa(format) {
			v.newer = true
		}
		v.foreign = true
		return
	}
	v.started = true
	o := v.objects[id]
	if value == nil {
		if o != nil {
			if delete(o.Offsets, number); len(o.Offsets) == 0 {
				delete(v.objects, id)
			}
		}
		return
	}
	if o == nil {
		if o = (&Object{identity: id, Offsets: map[int]int64{}}); v.objects == nil {
			v.objects = map[identity]*Object{}
		}
		v.objects[id] = o
	}
	if !o.whole() {
		o.completed = offset
	}
	o.Offsets[number] = offset
}

func parseKey(key []byte) (id identity, number int, ok bool) {
	match := pieceKey.FindSubmatch(key)
	if match == nil {
		return id, 0, false
	}
	id.Kind, id.Name = Kind(match[1]), string(match[2])
	number, _ = strconv.Atoi(string(match[3]))
	id.Count, _ = strconv.Atoi(string(match[4]))
	return id, number, number < id.Count
}

// Check refuses a partition of a later release, or of another program. A stray message in a store does no harm.
// The error reads on from the topic's name.
func (v *View) Check() error {
	switch {
	case v.newer:
		return fmt.Errorf("has a store of a format after %d: upgrade Windrow", format)
	case v.foreign && !v.started:
		return errors.New("holds messages that are not a store's; name a new topic, which will be created")
	}
	return nil
}

func (v *View) matching(match func(*Object) bool) []*Object {
	return slices.DeleteFunc(slices.Collect(maps.Values(v.objects)), func(o *Object) bool { return !match(o) })
}

// Index returns the index, or nil.
func (v *View) Index() *Object {
	whole := v.matching(func(o *Object) bool { return o.Kind == Index && o.whole() })
	if len(whole) == 0 {
		return nil
	}
	return slices.MaxFunc(whole, func(a, b *Object) int {
		return cmp.Or(cmp.Compare(a.revision(), b.revision()), cmp.Compare(b.completed, a.completed))
	})
}

// NextIndexName returns a new name under which to try to replace the index.
func (v *View) NextIndexName() string {
	revision := int64(1)
	if current := v.Index(); current != nil {
		revision += current.revision()
	}
	return fmt.Sprintf("%d-%s", revision, rand.Text()[:16])
}

// DeadIndexes returns those that can never be the index, whole or not.
func (v *View) DeadIndexes() []*Object {
	current := v.Index()
	return v.matching(func(o *Object) bool {
		return current != nil && o != current && o.Kind == Index && o.revision() <= current.revision()
	})
}

// Files returns what there is of a file. Writers that cut it differently leave several objects.
func (v *View) Files(name string) []*Object {
	return v.matching(func(o *Object) bool { return o.Kind == File && o.Name == name })
}

// File returns a file if it is whole, or else nil.
func (v *View) File(name string) *Object {
	for _, o := range v.Files(name) {
		if o.whole() {
			return o
		}
	}
	return nil
}

// FileNames lists the files, whole or not, in order.
func (v *View) FileNames() []string {
	var names []string
	for _, o := range v.matching(func(o *Object) bool { return o.Kind == File }) {
		names = append(names, o.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
