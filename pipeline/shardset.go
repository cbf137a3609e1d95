package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/windrowml/windrow/internal/safefile"
)

// keptSuffix names the file beside a shard's directory that says how far the directory has come. It exists only while
// the shard is closed, so a directory that a crash left is never trusted.
const keptSuffix = ".kept"

var errShardClosed = errors.New("the shard has been closed")

// shardSet holds the shards of one node that this process has.
type shardSet struct {
	operator Sharded
	cfg      *Config
	dir      string
	logged   bool
	// mark describes the last commit of a shard. It is nil if the directories do not outlast the run.
	mark func(index int32) string

	// opening is held to read while a shard is being opened, and to write by the end of the run.
	opening sync.RWMutex
	ended   bool

	mu     sync.Mutex
	shards map[int32]*heldShard
}

type shardPhase int

const (
	loading shardPhase = iota
	working
	leaving // it gets no more ticks, so that its last checkpoint is its last change
)

type heldShard struct {
	index int32
	phase shardPhase // guarded by the set
	shard Shard

	// mu keeps loading apart from closing. All other use is while the phase says that neither can happen.
	mu     sync.Mutex
	closed bool
}

func (s *shardSet) path(index int32) string { return filepath.Join(s.dir, fmt.Sprint(index)) }

// open replaces a shard that was only partly loaded.
func (s *shardSet) open(ctx context.Context, index int32, usable func(mark string) bool) (_ *heldShard, kept bool, err error) {
	s.opening.RLock()
	defer s.opening.RUnlock()
	if s.ended {
		return nil, false, errEnded
	}
	if err := s.close(index, false); err != nil {
		return nil, false, err
	}
	mark, err := s.takeMark(index)
	if err != nil {
		return nil, false, err
	}
	held, info := &heldShard{index: index}, ShardInfo{Index: index, Dir: s.path(index), Kept: mark != "" && usable(mark), Logged: s.logged}
	if info.Kept {
		if held.shard, err = s.operator.OpenShard(ctx, info); err != nil {
			s.cfg.Env().Logger.Warn("cannot use the state on disk; replaying its log", "shard", index, "cause", err)
			info.Kept = false
		}
	}
	if !info.Kept {
		if err := errors.Join(os.RemoveAll(info.Dir), os.Mkdir(info.Dir, 0o700)); err != nil {
			return nil, false, err
		}
		if held.shard, err = s.operator.OpenShard(ctx, info); err != nil {
			return nil, false, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shards[index] = held
	return held, info.Kept, nil
}

func (s *shardSet) takeMark(index int32) (string, error) {
	mark, err := os.ReadFile(s.path(index) + keptSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	err = errors.Join(os.Remove(s.path(index)+keptSuffix), safefile.SyncDir(s.dir))
	if files, _ := os.ReadDir(s.path(index)); len(files) == 0 {
		return "", err // somebody has cleared it
	}
	return string(mark), err
}

// Load implements [membership.Loader].
func (h *heldShard) Load(key, value []byte) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return errShardClosed
	}
	return h.shard.Load(key, value)
}

// Loaded implements [membership.Loader].
func (h *heldShard) Loaded() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return errShardClosed
	}
	return h.shard.Loaded()
}

// changes holds the operator to the limits of an entry.
func (h *heldShard) changes(all bool, put func(key, value []byte) error) error {
	return h.shard.Changes(all, func(key, value []byte) error {
		if len(key) == 0 || len(key) > MaxEntryKey || len(value) > MaxEntryValue {
			return fmt.Errorf("an entry has a key of %d bytes and a value of %d; a key may have 1 to %d, and a value %d",
				len(key), len(value), MaxEntryKey, MaxEntryValue)
		}
		return put(key, value)
	})
}

func (s *shardSet) advance(index int32, from, to shardPhase) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if held := s.shards[index]; held != nil && held.phase == from {
		held.phase = to
	}
}

// find returns a shard if it is in one of the phases.
func (s *shardSet) find(index int32, phases ...shardPhase) *heldShard {
	s.mu.Lock()
	defer s.mu.Unlock()
	if held := s.shards[index]; held != nil && slices.Contains(phases, held.phase) {
		return held
	}
	return nil
}

func (s *shardSet) indexes() []int32 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.shards))
}

// close keeps the shard's directory for later, if all that it holds has been committed.
func (s *shardSet) close(index int32, committed bool) error {
	s.mu.Lock()
	held := s.shards[index]
	delete(s.shards, index)
	s.mu.Unlock()
	if held == nil {
		return nil
	}
	held.mu.Lock()
	defer held.mu.Unlock()
	held.closed = true
	keeper, keeps := held.shard.(Keeper)
	if !keeps || !committed || held.phase == loading || s.mark == nil {
		return errors.Join(held.shard.Close(), os.RemoveAll(s.path(index)))
	}
	err := errors.Join(keeper.Keep(), held.shard.Close())
	if err == nil {
		err = safefile.WriteFile(s.path(index)+keptSuffix, []byte(s.mark(index)))
	}
	if err != nil { // the log has it all
		s.cfg.Env().Logger.Warn("cannot keep the state on disk; its log will be replayed", "shard", index, "cause", err)
	}
	return nil
}

func (s *shardSet) end(committed bool) (err error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	s.ended = true
	for _, index := range s.indexes() {
		err = errors.Join(err, s.close(index, committed))
	}
	if s.mark == nil {
		err = errors.Join(err, os.RemoveAll(s.dir))
	}
	return err
}
