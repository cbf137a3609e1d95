// Command release builds Windrow's archives and their checksums. Run it in the repository's root:
//
//	go run ./internal/release -version v1.0.0
//
// The same source, version and Go toolchain give the same bytes on any host. It needs only Go. In a git checkout it
// also uses git, to name the version and to leave out files that are not tracked.
package main

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	program       = "windrow"
	checksumsFile = "SHA256SUMS"
)

// A version goes into file names and the linker's flags.
var versionPattern = regexp.MustCompile(`^[0-9A-Za-z][0-9A-Za-z.+-]*$`)

// release is one run of the command.
type release struct {
	source       source
	version, out string
	targets      []target
}

func main() {
	version := flag.String("version", "", "the `VERSION` to stamp (default: what git describes, or else \"devel\")")
	targets := flag.String("targets", strings.Join(allTargets, ","), "the `OS/ARCH` pairs to build for, separated by commas")
	out := flag.String("out", "dist", "the `FOLDER` to write to")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	r, err := newRelease(".", *version, *targets, *out)
	if err == nil {
		err = r.build(os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func newRelease(root source, version, targets, out string) (r release, err error) {
	if _, err := os.Stat(root.path("cmd/" + program)); err != nil {
		return r, fmt.Errorf("run this in the repository's root: %w", err)
	}
	r = release{source: root, version: version, out: out}
	if version == "" {
		if r.version, err = root.describe(); err != nil {
			return r, err
		}
	}
	if !versionPattern.MatchString(r.version) {
		return r, fmt.Errorf("the version %q may have only letters, digits, dots, hyphens and plus signs", r.version)
	}
	r.targets, err = parseTargets(targets)
	return r, err
}

// build writes the checksums last, so a folder that has them is whole.
func (r release) build(report io.Writer) error {
	documents, err := r.source.documents()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(r.out, 0o777); err != nil {
		return err
	}
	checksums := filepath.Join(r.out, checksumsFile)
	if err := os.RemoveAll(checksums); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, t := range r.targets {
		name, content, err := r.archive(t, documents)
		if err != nil {
			return fmt.Errorf("%s/%s: %w", t.os, t.arch, err)
		}
		if err := os.WriteFile(filepath.Join(r.out, name), content, 0o666); err != nil {
			return err
		}
		fmt.Fprintf(io.MultiWriter(&sums, report), "%x  %s\n", sha256.Sum256(content), name)
	}
	return os.WriteFile(checksums, sums.Bytes(), 0o666)
}

func (r release) archive(t target, documents []entry) (name string, content []byte, err error) {
	binary, err := t.compile(r.source, r.version)
	if err != nil {
		return "", nil, err
	}
	licences, err := t.licences(r.source)
	if err != nil {
		return "", nil, err
	}
	folder := strings.Join([]string{program, r.version, t.os, t.arch}, "_")
	return t.pack(folder, slices.Concat([]entry{binary}, documents, licences))
}
