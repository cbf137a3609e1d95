package safefile

import (
	"errors"
	"math"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// lockedByOther locks one byte far past the end, since a lock on the content would shut readers out too.
func lockedByOther(f *os.File) bool {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: math.MaxInt32})
	return errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}

// renameAndClose closes first, since an open file cannot be renamed. Nor can one be replaced, so it waits for readers.
func renameAndClose(f *os.File, target string) error {
	if err := f.Close(); err != nil {
		return err
	}
	for deadline := time.Now().Add(2 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		err := os.Rename(f.Name(), target)
		inUse := errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
		if !inUse || time.Now().After(deadline) {
			return err
		}
	}
}

// SyncDir does nothing: Windows cannot sync a directory.
func SyncDir(string) error { return nil }
