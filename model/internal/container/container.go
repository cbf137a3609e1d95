// Package container is the envelope of a bundle: named sections, each with its own checksum.
//
// Numbers are little-endian, and checksums are XXH3 of 64 bits.
//
//	12 bytes  89 "WINDROW" 0D 0A 1A 0A, which a transfer in text mode cannot leave whole
//	 4 bytes  format version
//	 8 bytes  checksum of the 16 bytes above; these 24 bytes keep their form in every version
//	 4 bytes  number of sections
//	          for each section:
//	16 bytes    name, padded with zeros
//	 4 bytes    flags: 1 if a reader that does not know the section may pass over it
//	 8 bytes    size
//	 8 bytes    checksum of the content
//	 8 bytes  checksum of the table, from the number of sections on
//	          the content of each section, in order, up to the end of the file
//
// A new section needs no new format version: older readers pass over it or refuse it, as its flag says.
package container

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"

	"github.com/zeebo/xxh3"
)

// Version is the format that [Encode] writes, and the newest that [Decode] reads.
const Version = 1

const (
	magic       = "\x89WINDROW\r\n\x1a\n"
	sumSize     = 8
	headerSize  = len(magic) + 4 + sumSize
	nameSize    = 16
	entrySize   = nameSize + 4 + 8 + sumSize
	maxSections = 1024

	flagOptional = 1
)

var (
	order       = binary.LittleEndian
	sectionName = regexp.MustCompile(`^[a-z][a-z0-9_.]{0,15}$`)
)

// Section is one part of a file.
type Section struct {
	Name string
	// Optional is true if scores are right without the section.
	Optional bool
	Content  []byte
}

// Encode returns the file that holds the sections.
func Encode(sections []Section) ([]byte, error) {
	if err := checkNames(sections); err != nil {
		return nil, err
	}
	table := order.AppendUint32(nil, uint32(len(sections)))
	contents := make([][]byte, len(sections))
	for i, s := range sections {
		var name [nameSize]byte
		copy(name[:], s.Name)
		var flags uint32
		if s.Optional {
			flags = flagOptional
		}
		table = order.AppendUint32(append(table, name[:]...), flags)
		table = order.AppendUint64(order.AppendUint64(table, uint64(len(s.Content))), xxh3.Hash(s.Content))
		contents[i] = s.Content
	}
	header := order.AppendUint32([]byte(magic), Version)
	return bytes.Join(append([][]byte{withSum(header), withSum(table)}, contents...), nil), nil
}

func withSum(part []byte) []byte { return order.AppendUint64(part, xxh3.Hash(part)) }

func endsInSum(part []byte) bool {
	end := len(part) - sumSize
	return xxh3.Hash(part[:end]) == order.Uint64(part[end:])
}

func checkNames(sections []Section) error {
	if len(sections) > maxSections {
		return fmt.Errorf("%d sections are over the limit of %d", len(sections), maxSections)
	}
	seen := make(map[string]bool, len(sections))
	for _, s := range sections {
		if !sectionName.MatchString(s.Name) {
			return fmt.Errorf("%q is not a name for a section", s.Name)
		}
		if seen[s.Name] {
			return fmt.Errorf("there are two sections %q", s.Name)
		}
		seen[s.Name] = true
	}
	return nil
}

// Decode checks a whole file. The sections point into data.
func Decode(data []byte) ([]Section, error) {
	if err := checkHeader(data); err != nil {
		return nil, err
	}
	entries, at, err := readTable(data)
	if err != nil {
		return nil, err
	}
	var sections []Section
	for ; len(entries) > 0; entries = entries[entrySize:] {
		name := string(bytes.TrimRight(entries[:nameSize], "\x00"))
		flags, size, sum := order.Uint32(entries[nameSize:]), order.Uint64(entries[nameSize+4:]), order.Uint64(entries[nameSize+12:])
		if flags&^flagOptional != 0 {
			return nil, fmt.Errorf("section %q is stored in a way that %w", name, ErrNewer)
		}
		if size > uint64(len(data)-at) {
			return nil, cutShort(data, fmt.Sprintf("section %q, which starts at byte %d and has %d", name, at, size))
		}
		content := data[at:][:size:size]
		if xxh3.Hash(content) != sum {
			return nil, damaged(fmt.Sprintf("section %q", name), at, at+len(content))
		}
		sections, at = append(sections, Section{name, flags&flagOptional != 0, content}), at+len(content)
	}
	if at < len(data) {
		return nil, fmt.Errorf("the bundle should end at byte %d, but the file goes on to byte %d%s", at, len(data), copyAgain)
	}
	return sections, checkNames(sections)
}

// ErrNewer ends the message for whatever only a later release can read.
var ErrNewer = errors.New("needs a newer version of Windrow")

func checkHeader(data []byte) error {
	if err := checkMagic(data); err != nil {
		return err
	}
	if len(data) < headerSize {
		return cutShort(data, "the header")
	}
	if !endsInSum(data[:headerSize]) {
		return damaged("the header", 0, headerSize)
	}
	if version := order.Uint32(data[len(magic):]); version != Version {
		return fmt.Errorf("the bundle has format %d, which %w; this one reads format %d", version, ErrNewer, Version)
	}
	return nil
}

// readTable returns the entries of the table, and where the first section starts.
func readTable(data []byte) (entries []byte, end int, err error) {
	const table, first = "the table of sections", headerSize + 4
	if len(data) < first {
		return nil, 0, cutShort(data, table)
	}
	count := order.Uint32(data[headerSize:])
	if count > maxSections {
		return nil, 0, damaged(table, headerSize, first)
	}
	if end = first + int(count)*entrySize + sumSize; len(data) < end {
		return nil, 0, cutShort(data, table)
	}
	if !endsInSum(data[headerSize:end]) {
		return nil, 0, damaged(table, headerSize, end)
	}
	return data[first : end-sumSize], end, nil
}

const copyAgain = "; copy or make it again"

func cutShort(data []byte, place string) error {
	return fmt.Errorf("the bundle is cut short: it ends at byte %d, in %s%s", len(data), place, copyAgain)
}

func damaged(place string, start, end int) error {
	return fmt.Errorf("the bundle is damaged in %s, between bytes %d and %d%s", place, start, end, copyAgain)
}
