// Package safefile writes files so that a crash, or a second process, cannot leave them half right.
package safefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrLocked says that another process, or another part of this one, has the file open for writing.
var ErrLocked = errors.New("in use by another process")

// PartialSuffix ends the name of a [Replacement] until it is committed.
const PartialSuffix = ".partial"

// OpenLocked opens a file for reading and writing, and creates it if need be. The lock ends with Close, or with the
// process. Where the file system has no locks, the file is opened without one.
func OpenLocked(path string, perm fs.FileMode) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, perm)
	if err != nil {
		return nil, err
	}
	if lockedByOther(f) || !stillAt(f, path) {
		f.Close()
		return nil, &fs.PathError{Op: "open", Path: path, Err: ErrLocked}
	}
	return f, nil
}

// stillAt is false if the lock's last holder renamed the file after we had opened it.
func stillAt(f *os.File, path string) bool {
	opened, err := f.Stat()
	if err != nil {
		return false
	}
	current, err := os.Stat(path)
	return err == nil && os.SameFile(opened, current)
}

// Replacement is a file being written beside the one that it will replace. Close without Commit leaves both.
type Replacement struct {
	*os.File
	target string
}

// Replace starts a new version of the file at path, or of the file that it links to, with the old one's permissions.
func Replace(path string, perm fs.FileMode) (*Replacement, error) {
	target := Resolve(path)
	old, err := os.Stat(target)
	if err == nil {
		perm = old.Mode().Perm()
		if perm&0o200 == 0 {
			return nil, &fs.PathError{Op: "replace", Path: path, Err: fs.ErrPermission}
		}
	}
	f, err := OpenLocked(target+PartialSuffix, perm)
	if err != nil {
		return nil, err
	}
	if old != nil {
		_ = f.Chmod(perm) // some file systems have no permissions to keep
	}
	if err := f.Truncate(0); err != nil {
		f.Close()
		return nil, err
	}
	return &Replacement{File: f, target: target}, nil
}

// Commit puts the new file on disk, gives it the old one's name, and closes it.
func (r *Replacement) Commit() error {
	if err := r.Sync(); err != nil {
		return err
	}
	if err := renameAndClose(r.File, r.target); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(r.target))
}

// Resolve follows the symbolic links in a path whose last parts may not exist yet.
func Resolve(path string) string {
	const maxLinks = 40
	for range maxLinks {
		if dir := filepath.Dir(path); dir != path {
			if resolved, err := filepath.EvalSymlinks(dir); err == nil {
				path = filepath.Join(resolved, filepath.Base(path))
			}
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = target
	}
	return path
}
