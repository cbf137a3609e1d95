package pending

import (
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/windrowml/windrow/operators/internal/sized"
)

// journalBytes is how much of a journal stays in memory.
const journalBytes = 256 << 10

// journal is the changes that have yet to be listed, in order: each a sized key and a sized value, which is empty for a
// deletion. It overflows into a file, since checkpoints may be far apart. A nil journal notes nothing.
type journal struct {
	fs   vfs.FS
	path string

	mu     sync.Mutex
	recent []byte
	file   vfs.File
	runs   []int // the sizes of the writes to the file
	err    error
}

func newJournal(fs vfs.FS, dir string) *journal {
	return &journal{fs: fs, path: fs.PathJoin(dir, "changes")}
}

func (j *journal) note(key, value []byte) {
	if j == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.recent = sized.Append(sized.Append(j.recent, key), value); len(j.recent) < journalBytes {
		return
	}
	if j.file == nil && j.err == nil {
		j.file, j.err = j.fs.Create(j.path, vfs.WriteCategoryUnspecified)
	}
	if j.err == nil {
		_, j.err = j.file.Write(j.recent)
	}
	j.runs, j.recent = append(j.runs, len(j.recent)), j.recent[:0]
}

func (j *journal) failure() error {
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.err
}

// take lends each change to put. It overlaps no other call.
func (j *journal) take(put func(key, value []byte) error) error {
	var run []byte
	var offset int64
	for _, size := range j.runs {
		run = slices.Grow(run[:0], size)[:size]
		if _, err := io.ReadFull(io.NewSectionReader(j.file, offset, int64(size)), run); err != nil {
			return err
		}
		if err := putRun(run, put); err != nil {
			return err
		}
		offset += int64(size)
	}
	if err := putRun(j.recent, put); err != nil {
		return err
	}
	return j.clear()
}

func putRun(run []byte, put func(key, value []byte) error) error {
	for len(run) > 0 {
		key, rest, _ := sized.Cut(run)
		value, rest, ok := sized.Cut(rest)
		if !ok {
			return errDamaged
		}
		if run = rest; len(value) == 0 {
			value = nil
		}
		if err := put(key, value); err != nil {
			return err
		}
	}
	return nil
}

func (j *journal) clear() error {
	file := j.file
	if j.file, j.runs, j.recent = nil, j.runs[:0], j.recent[:0]; file == nil {
		return nil
	}
	return errors.Join(file.Close(), j.fs.Remove(j.path))
}

func (j *journal) close() {
	if j != nil {
		_ = j.clear() // the directory's owner removes what is left
	}
}
