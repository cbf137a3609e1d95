// Package testenv finds what some tests need from outside the repository: the shared corpus,
// Python and other programs. Each function skips the test, with the reason, if its thing is absent.
package testenv

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// start is read before any test can change the working directory.
var start, startErr = os.Getwd()

// Root returns the path of a file in the repository, or with no arguments the repository's root.
func Root(t testing.TB, elem ...string) string {
	t.Helper()
	if startErr != nil {
		t.Fatalf("finding the repository: %v", startErr)
	}
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		// Not go.mod: generators and plugins have their own.
		if _, err := os.Stat(filepath.Join(dir, "internal", "testenv")); err == nil {
			return filepath.Join(append([]string{dir}, elem...)...)
		}
	}
	t.Fatalf("%s is not inside the repository", start)
	return ""
}

// Shared returns the path of a file in the shared corpus, which is $WINDROW_SHARED, or else the
// folder "shared" beside the repository.
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	dir := cmp.Or(os.Getenv("WINDROW_SHARED"), Root(t, "..", "shared"))
	path := filepath.Join(append([]string{dir}, elem...)...)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs the shared corpus (set WINDROW_SHARED): %v", err)
	}
	return path
}

// Python returns the path of an interpreter that has the given top-level modules. It is
// $WINDROW_PYTHON, or else python3.
func Python(t testing.TB, modules ...string) string {
	t.Helper()
	python := Program(t, cmp.Or(os.Getenv("WINDROW_PYTHON"), "python3"))
	// Looking a module up is far quicker than importing it.
	const script = `import importlib.util, sys
sys.exit(", ".join(m for m in sys.argv[1:] if importlib.util.find_spec(m) is None) or 0)`
	if out, err := exec.Command(python, append([]string{"-c", script}, modules...)...).CombinedOutput(); err != nil {
		t.Skipf("needs Python modules that %s lacks (set WINDROW_PYTHON): %s", python, strings.TrimSpace(string(out)))
	}
	return python
}

// Program returns the path of a program on the PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("needs %s: %v", name, err)
	}
	return path
}
