//go:build unix

package safefile

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// lockedByOther waits a moment, as a lock outlives Close in a child that has been forked but has not yet begun its program.
func lockedByOther(f *os.File) bool {
	for pause := time.Millisecond; pause < 100*time.Millisecond; pause *= 2 {
		if !errors.Is(unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// renameAndClose holds the lock until the file has its new name.
func renameAndClose(f *os.File, target string) error {
	if err := os.Rename(f.Name(), target); err != nil {
		return err
	}
	return f.Close()
}

// SyncDir puts the names in a directory on disk, so that a new or renamed file survives a power cut.
func SyncDir(dir string) error {
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer d.Close()
	if err := d.Sync(); !errors.Is(err, unix.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil // the file system cannot sync a directory
}
