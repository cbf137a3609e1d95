package pebbledb

import (
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// guardedFS stops changing the disk at the first failure, and keeps later files in memory.
type guardedFS struct {
	vfs.FS
	fault  *fault
	memory *vfs.MemFS
}

func (g *guardedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return g.create(name, func() (vfs.File, error) { return g.FS.Create(name, category) })
}

// ReuseForWrite starts afresh, so that an old log does not keep its size.
func (g *guardedFS) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if err := g.Remove(old); err != nil {
		return nil, err
	}
	return g.Create(name, category)
}

func (g *guardedFS) create(name string, onDisk func() (vfs.File, error)) (file vfs.File, err error) {
	if g.fault.try(func() (err error) { file, err = onDisk(); return err }) {
		return &guardedFile{File: file, fault: g.fault, isTable: strings.HasSuffix(name, ".sst")}, nil
	}
	return g.memory.Create(g.PathBase(name), vfs.WriteCategoryUnspecified)
}

// holder returns the file system that has a file, and its name there.
func (g *guardedFS) holder(name string) (vfs.FS, string) {
	if g.fault.get() != nil {
		if _, err := g.memory.Stat(g.PathBase(name)); err == nil {
			return g.memory, g.PathBase(name)
		}
	}
	return g.FS, name
}

func (g *guardedFS) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	fs, name := g.holder(name)
	return fs.Open(name, options...)
}

func (g *guardedFS) Stat(name string) (vfs.FileInfo, error) {
	fs, name := g.holder(name)
	return fs.Stat(name)
}

func (g *guardedFS) OpenDir(name string) (vfs.File, error) {
	dir, err := g.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return &guardedFile{File: dir, fault: g.fault}, nil
}

func (g *guardedFS) Remove(name string) error {
	if g.fault.get() == nil {
		return g.FS.Remove(name)
	}
	return nil
}

func (g *guardedFS) Rename(old, name string) error {
	g.fault.try(func() error { return g.FS.Rename(old, name) })
	return nil
}

// guardedFile hides failures, except in a table: Pebble would read that back, and it copes by writing another.
type guardedFile struct {
	vfs.File
	fault   *fault
	isTable bool
}

func (f *guardedFile) change(change func() error) error {
	if f.fault.try(change) || !f.isTable {
		return nil
	}
	return f.fault.get()
}

func (f *guardedFile) Write(p []byte) (int, error) {
	if err := f.change(func() error { _, err := f.File.Write(p); return err }); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (f *guardedFile) Sync() error     { return f.change(f.File.Sync) }
func (f *guardedFile) SyncData() error { return f.change(f.File.SyncData) }

func (f *guardedFile) SyncTo(length int64) (full bool, err error) {
	err = f.change(func() (err error) { full, err = f.File.SyncTo(length); return err })
	return full, err
}

// Preallocate does nothing, so that a small state takes little disk.
func (f *guardedFile) Preallocate(_, _ int64) error { return nil }

func (f *guardedFile) Close() error {
	closed := f.File.Close()
	return f.change(func() error { return closed })
}
