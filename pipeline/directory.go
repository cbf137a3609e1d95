package pipeline

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"

	"github.com/windrowml/windrow/internal/safefile"
)

// directory is a node's own place on disk.
type directory struct {
	path     string // once it has been asked for
	restored bool   // the checkpoint holds state of the node
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9_-]`)

// KeepsState reports whether the node's state is saved and restored, which takes a state directory and a source upstream
// that resumes. It is known from the plan function on.
func (c *Config) KeepsState() bool { return c.scope.keepsState }

// Directory returns a directory that is the node's own. Call it first from Open. It is empty unless RestoreState is
// about to be called. Unless the node [Config.KeepsState], it is removed when the job ends, and is among the system's
// temporary files if the job has no state directory.
func (c *Config) Directory() (string, error) {
	s := c.scope
	if s.directory.path != "" {
		return s.directory.path, nil
	}
	path, err := s.makeDirectory()
	if err == nil {
		s.directory.path = path
	}
	return path, err
}

func (s *scope) makeDirectory() (string, error) {
	if s.stateDir == "" {
		return os.MkdirTemp("", "windrow-")
	}
	path := nodeDirectory(s.stateDir, s.node)
	if !s.directory.restored {
		if err := os.RemoveAll(path); err != nil {
			return "", err
		}
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	return path, safefile.SyncDir(s.stateDir)
}

// nodeDirectory adds a checksum, which tells apart names that a file system would not.
func nodeDirectory(stateDir, node string) string {
	return filepath.Join(stateDir, fmt.Sprintf("%.40s-%08x", unsafeInName.ReplaceAllString(node, "_"), crc32.ChecksumIEEE([]byte(node))))
}

func (s *scope) removeScratch() error {
	if s.keepsState || s.directory.path == "" {
		return nil
	}
	return os.RemoveAll(s.directory.path)
}
