package testenv

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

var writeFixtures = flag.Bool("write-fixtures", false, "write the fixtures of stored formats that are not there yet")

// FixtureIsWanted reports whether a test should write the file or folder that pins a stored format. One that exists is
// never written again, as every later release must open it as it is.
func FixtureIsWanted(path string) bool {
	_, err := os.Stat(path)
	return *writeFixtures && errors.Is(err, fs.ErrNotExist)
}

// Fixture returns the content of a file that pins a stored format. If [FixtureIsWanted], generate makes it first.
func Fixture(t testing.TB, path string, generate func() ([]byte, error)) []byte {
	t.Helper()
	if FixtureIsWanted(path) {
		content, err := generate()
		if err == nil {
			err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o666))
		}
		if err != nil {
			t.Fatalf("writing the fixture: %v", err)
		}
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("reading the fixture: %v", err)
	}
	return content
}
