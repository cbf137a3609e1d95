package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// documentRoots are the files and folders that go into each archive as they are.
var documentRoots = []string{"LICENSE", "README.md", "deploy", "docs", "examples"}

// source is the root of the tree to release.
type source string

func (s source) path(name string) string { return filepath.Join(string(s), filepath.FromSlash(name)) }

// run returns a program's output. env overrides the process's own.
func (s source) run(env []string, name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = string(s), &stderr
	cmd.Env = append(cmd.Environ(), env...)
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", name, args[0], err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

func (s source) isCheckout() bool {
	_, noRepository := os.Stat(s.path(".git"))
	_, noGit := exec.LookPath("git")
	return noRepository == nil && noGit == nil
}

// describe names the version. Plugins have tags of their own, which start with their folder.
func (s source) describe() (string, error) {
	if !s.isCheckout() {
		return "devel", nil
	}
	return s.run(nil, "git", "describe", "--tags", "--match=v[0-9]*", "--always", "--dirty", "--abbrev=12")
}

func (s source) documents() ([]entry, error) {
	names, err := s.documentNames()
	if err != nil {
		return nil, err
	}
	entries := make([]entry, len(names))
	for i, name := range names {
		content, err := os.ReadFile(s.path(name))
		if err != nil {
			return nil, err
		}
		entries[i] = entry{name: name, content: content}
	}
	return entries, nil
}

// documentNames asks git if it can, as the examples write their output beside themselves.
func (s source) documentNames() (names []string, err error) {
	if s.isCheckout() {
		listed, err := s.run(nil, "git", append([]string{"ls-files", "-z", "--error-unmatch", "--"}, documentRoots...)...)
		return strings.FieldsFunc(listed, func(r rune) bool { return r == 0 }), err
	}
	for _, root := range documentRoots {
		err := fs.WalkDir(os.DirFS(string(s)), root, func(name string, found fs.DirEntry, err error) error {
			if err == nil && !found.IsDir() {
				names = append(names, name)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return names, nil
}
