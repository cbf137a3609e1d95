// Package pebbledb opens Pebble for a node's state, so that a failing disk is an error and never the end of the process.
//
// Pebble exits or panics when it cannot write its manifest, and retries other writes for ever. So it is not
// told. From the first failed write on, the directory is left as a crash at that moment would leave it, Pebble works on
// in memory, and [DB.Err] has the cause. The owner checks that after each step, and stops.
package pebbledb

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	// format is named, so that a new release of Pebble does not change what is on disk.
	format        = pebble.FormatTableFormatV6
	memTableBytes = 16 << 20
	// cacheBytes includes the memtables.
	cacheBytes      = 96 << 20
	bloomBitsPerKey = 10
	indexBlockBytes = 256 << 10
)

// Options says how to open a database.
type Options struct {
	// FS is nil for the real one.
	FS       vfs.FS
	Comparer *pebble.Comparer
	// MustExist refuses to create the database.
	MustExist bool
	// Cache, if set, is shared with other databases. Their memtables count against it.
	Cache *pebble.Cache
	// MemTableBytes is zero for the default. Up to three memtables may be in use.
	MemTableBytes int
}

// DB is an open database.
type DB struct {
	*pebble.DB
	fault *fault
}

// Open opens or creates the database in a directory that exists. It has no log, so only what is flushed lasts.
func Open(dir string, o Options) (*DB, error) {
	f := &fault{}
	options := &pebble.Options{
		FS:                    &guardedFS{FS: cmp.Or(o.FS, vfs.Default), fault: f, memory: vfs.NewMem()},
		Comparer:              o.Comparer,
		ErrorIfNotExists:      o.MustExist,
		DisableWAL:            true,
		FormatMajorVersion:    format,
		CacheSize:             cacheBytes,
		Cache:                 o.Cache,
		MemTableSize:          uint64(cmp.Or(o.MemTableBytes, memTableBytes)),
		FlushDelayDeleteRange: time.Minute,
		// A stalled write would hold up every branch of the job, so compaction gets much room to fall behind.
		MemTableStopWritesThreshold: 3,
		L0CompactionThreshold:       12,
		L0StopWritesThreshold:       64,
		// With only one, a busy job would never get to drop the files whose rows have all been deleted.
		CompactionConcurrencyRange: func() (lower, upper int) { return 1, 3 },
		LoggerAndTracer:            silence{},
		EventListener: &pebble.EventListener{
			BackgroundError: func(error) {},
			DataCorruption:  func(info pebble.DataCorruptionInfo) { f.set(fmt.Errorf("%s is damaged", info.Path)) },
		},
	}
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(bloomBitsPerKey)
	// Most rows of a busy job are gone before they sink far, so only the lower levels are worth compressing.
	options.Levels[0].Compression = func() *sstable.CompressionProfile { return sstable.NoCompression }
	options.Levels[2].Compression = func() *sstable.CompressionProfile { return sstable.SnappyCompression }
	options.Levels[0].IndexBlockSize = indexBlockBytes
	options.Experimental.TombstoneDenseCompactionThreshold = -1
	options.Experimental.ReadSamplingMultiplier = -1
	db, err := pebble.Open(dir, options)
	if err == nil && f.get() != nil {
		_ = db.Close()
	}
	if err = cmp.Or(f.get(), err); err != nil {
		return nil, err
	}
	return &DB{DB: db, fault: f}, nil
}

// Err returns the first failure of the disk. Nothing that was written since is safe.
func (db *DB) Err() error { return db.fault.get() }

// fault holds the first failure.
type fault struct {
	mu  sync.Mutex
	err error
}

func (f *fault) get() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.err
}

func (f *fault) set(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.err = cmp.Or(f.err, err)
}

// try makes a change to the disk unless one has failed, and reports whether it was made.
func (f *fault) try(change func() error) bool {
	if f.get() != nil {
		return false
	}
	err := change()
	f.set(err)
	return err == nil
}

// silence drops Pebble's log, which may quote keys.
type silence struct{}

func (silence) Infof(string, ...any)                   {}
func (silence) Errorf(string, ...any)                  {}
func (silence) Eventf(context.Context, string, ...any) {}
func (silence) IsTracingEnabled(context.Context) bool  { return false }
func (silence) Fatalf(format string, _ ...any)         { panic("pebble: " + format) }
