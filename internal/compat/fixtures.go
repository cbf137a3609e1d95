package compat

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
)

// Fixtures lists the checksum of each file that a pattern matches, or that is in a folder that it matches.
func Fixtures(root fs.FS, patterns ...string) ([]Fact, error) {
	var f facts
	visit := func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(root, name)
		f.add("%s %x", name, sha256.Sum256(content))
		return err
	}
	for _, pattern := range patterns {
		matches, err := fs.Glob(root, pattern)
		if err != nil {
			return nil, err
		} else if len(matches) == 0 {
			return nil, fmt.Errorf("no fixture matches %s", pattern)
		}
		for _, match := range matches {
			if err := fs.WalkDir(root, match, visit); err != nil {
				return nil, err
			}
		}
	}
	return f, nil
}
