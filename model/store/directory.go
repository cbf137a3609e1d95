package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/windrowml/windrow/internal/modelbytes"
	"github.com/windrowml/windrow/internal/safefile"
)

const (
	indexFile = "index.json"
	lockFile  = "index.lock"
	// lockPatience is far longer than any writer that is running holds a lock.
	lockPatience = 30 * time.Second
)

// Directory returns the backend that keeps a store in a directory, which the first write creates.
// Several writers need a file system with locks.
func Directory(path string) Backend { return directory(path) }

type directory string

func (d directory) path(name string) string { return filepath.Join(string(d), name) }

func (d directory) ReadIndex(context.Context) ([]byte, error) {
	if info, err := os.Stat(string(d)); err == nil && !info.IsDir() {
		return nil, errors.New("this is a file, and a store is a directory")
	}
	data, err := modelbytes.Read(d.path(indexFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func (d directory) SwapIndex(ctx context.Context, old, next []byte) (bool, error) {
	var lock *os.File
	err := d.write(ctx, func() (err error) {
		lock, err = safefile.OpenLocked(d.path(lockFile), 0o666)
		return err
	})
	if err != nil {
		return false, err
	}
	defer lock.Close()
	if current, err := d.ReadIndex(ctx); err != nil || !bytes.Equal(current, old) {
		return false, err
	}
	err = safefile.WriteFile(d.path(indexFile), next)
	return err == nil, err
}

func (d directory) Put(ctx context.Context, name string, content []byte) error {
	return d.write(ctx, func() error { return safefile.WriteFile(d.path(name), content) })
}

// write makes the directory, and repeats a step for as long as another writer's lock is in its way.
func (d directory) write(ctx context.Context, step func() error) error {
	if _, err := os.Stat(string(d)); err != nil {
		if err := os.MkdirAll(string(d), 0o777); err != nil {
			return err
		}
		if err := safefile.SyncDir(filepath.Dir(filepath.Clean(string(d)))); err != nil {
			return err
		}
	}
	for start := time.Now(); ; {
		err := step()
		if !errors.Is(err, safefile.ErrLocked) {
			return err
		}
		if time.Since(start) > lockPatience {
			return fmt.Errorf("%w for over %v", err, lockPatience)
		}
		if err := pause(ctx, 5*time.Millisecond); err != nil {
			return err
		}
	}
}

func (d directory) Get(_ context.Context, name string) ([]byte, error) {
	return modelbytes.Read(d.path(name))
}

func (d directory) Names(context.Context) ([]string, error) {
	entries, err := os.ReadDir(string(d))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if name := strings.TrimSuffix(entry.Name(), safefile.PartialSuffix); name != indexFile && name != lockFile {
			names = append(names, name)
		}
	}
	return slices.Compact(names), err
}

func (d directory) Delete(_ context.Context, name string) error {
	for _, path := range []string{d.path(name), d.path(name) + safefile.PartialSuffix} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (directory) Close() error { return nil }
