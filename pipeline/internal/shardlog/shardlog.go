// Package shardlog keeps the changes of a node's state in a file, for a job that has no changelog.
//
// The file "log-N" is a run of entries: the key's length, the value's length plus one or else 0 for a deletion, both as
// uvarints, and then key and value. It only grows. A [Head], which goes into the job's checkpoint, says how much of it
// counts. Once it is mostly changes that were replaced, the whole state is written to the next N.
package shardlog

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/windrowml/windrow/internal/safefile"
)

const (
	version = 1
	prefix  = "log-"
	// A log is written anew at this many times the size that it had when it last was.
	growth      = 4
	bufferBytes = 256 << 10
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// ErrDamaged says that the file is not the one that the head was made from.
var ErrDamaged = errors.New("its log is damaged or missing")

// Head names a state. The zero value is the empty one.
type Head struct {
	Version int   `json:"version"`
	Number  int   `json:"number"`
	Size    int64 `json:"size"`
	// Whole is how many of the bytes were written as a whole state.
	Whole int64  `json:"whole"`
	Sum   uint32 `json:"crc32c"`
}

// Log is for one goroutine at a time.
type Log struct {
	// MinRewrite is the size below which the log is never written anew.
	MinRewrite int64

	dir    string
	head   Head
	file   *os.File
	buffer *bufio.Writer
	tidy   bool // the directory has no other log
}

// Open cuts off what the head does not name.
func Open(dir string, head Head) (*Log, error) {
	if head.Version > version {
		return nil, fmt.Errorf("its log has format %d, and this version of Windrow reads format %d", head.Version, version)
	}
	l := &Log{MinRewrite: 64 << 20, dir: dir}
	l.buffer = bufio.NewWriterSize((*appender)(l), bufferBytes)
	return l, l.open(head)
}

func (l *Log) open(head Head) error {
	head.Version = version
	file, err := os.OpenFile(filepath.Join(l.dir, fmt.Sprint(prefix, head.Number)), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil && (size < head.Size || head.Size < 0) {
		err = ErrDamaged
	}
	if err == nil {
		err = errors.Join(file.Truncate(head.Size), safefile.SyncDir(l.dir))
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	old := l.file
	l.file, l.head, l.tidy = file, head, false
	if old != nil {
		return old.Close()
	}
	return nil
}

// Replay checks the whole file, and then lends each entry to load.
func (l *Log) Replay(load func(key, value []byte) error) error {
	sum := crc32.New(castagnoli)
	if _, err := io.Copy(sum, io.NewSectionReader(l.file, 0, l.head.Size)); err != nil {
		return err
	}
	if sum.Sum32() != l.head.Sum {
		return ErrDamaged
	}
	in, size := bufio.NewReaderSize(io.NewSectionReader(l.file, 0, l.head.Size), bufferBytes), uint64(l.head.Size)
	var entry []byte
	for {
		keyLen, err := binary.ReadUvarint(in)
		if errors.Is(err, io.EOF) {
			return nil
		}
		valueLen, valueErr := binary.ReadUvarint(in)
		if err != nil || valueErr != nil || keyLen == 0 || keyLen > size || valueLen > size {
			return ErrDamaged
		}
		n := int(keyLen + max(valueLen, 1) - 1)
		entry = slices.Grow(entry[:0], n)[:n]
		if _, err := io.ReadFull(in, entry); err != nil {
			return ErrDamaged
		}
		value := entry[keyLen:]
		if valueLen == 0 {
			value = nil
		}
		if err := load(entry[:keyLen:keyLen], value); err != nil {
			return err
		}
	}
}

// Append asks for the changes, or for all entries, and returns a head that holds once [Log.Sync] has returned.
func (l *Log) Append(changes func(all bool, put func(key, value []byte) error) error) (Head, error) {
	all := l.head.Size > max(l.MinRewrite, growth*l.head.Whole)
	if all {
		if err := l.open(Head{Number: l.head.Number + 1}); err != nil {
			return Head{}, err
		}
	}
	if err := changes(all, l.put); err != nil {
		return Head{}, err
	}
	err := l.buffer.Flush()
	if all {
		l.head.Whole = l.head.Size
	}
	return l.head, err
}

func (l *Log) put(key, value []byte) error {
	valueLen := uint64(len(value))
	if value != nil {
		valueLen++
	}
	lengths := binary.AppendUvarint(binary.AppendUvarint(l.buffer.AvailableBuffer(), uint64(len(key))), valueLen)
	// The buffer's first error is also that of every later write.
	_, _ = l.buffer.Write(lengths)
	_, _ = l.buffer.Write(key)
	_, err := l.buffer.Write(value)
	return err
}

// appender is what the buffer writes to.
type appender Log

func (a *appender) Write(data []byte) (int, error) {
	n, err := a.file.WriteAt(data, a.head.Size)
	a.head.Size, a.head.Sum = a.head.Size+int64(n), crc32.Update(a.head.Sum, castagnoli, data[:n])
	return n, err
}

// Head returns the last head.
func (l *Log) Head() Head { return l.head }

// Sync puts on disk all that the last head names.
func (l *Log) Sync() error { return l.file.Sync() }

// DropOld deletes the files that the last head does not name.
func (l *Log) DropOld() error {
	if l.tidy {
		return nil
	}
	entries, err := os.ReadDir(l.dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) && entry.Name() != filepath.Base(l.file.Name()) {
			err = errors.Join(err, os.Remove(filepath.Join(l.dir, entry.Name())))
		}
	}
	l.tidy = err == nil
	return err
}

// Close leaves the file as it is.
func (l *Log) Close() error { return l.file.Close() }
