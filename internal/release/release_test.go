package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
)

var host = target{runtime.GOOS, runtime.GOARCH}

// tinyTree has the shape of the repository. Its program imports no standard package, so that little is compiled.
func tinyTree(t *testing.T) source {
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"go.mod": "module tiny\ngo 1.26\nrequire example.com/lib v1.0.0\nreplace example.com/lib => ./lib\n",
		"cmd/windrow/main.go": `package main; import "example.com/lib/borrowed"; var stampedVersion string
			func main() { println(borrowed.Word, stampedVersion) }`,
		"LICENSE": "ours", "README.md": "", "deploy/job.yaml": "", "docs/cli.md": "", "examples/models/fraud.json": "{}",
		"lib/go.mod": "module example.com/lib\n", "lib/LICENSE.txt": "theirs", "lib/unused/LICENSE": "",
		"lib/borrowed/license.go": `package borrowed; const Word = "tiny"`, "lib/borrowed/COPYING": "another's",
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, files))
	return source(dir)
}

func needGoLicence(t *testing.T) {
	root, err := source(".").run(nil, testenv.Program(t, "go"), "env", "GOROOT")
	require.NoError(t, err)
	if _, err := os.Stat(filepath.Join(root, "LICENSE")); err != nil {
		t.Skipf("needs a toolchain that has its licence: %v", err)
	}
}

// unpack reads either kind of archive, and checks that all is in one folder.
func unpack(t *testing.T, name string, packed []byte) map[string]entry {
	folder, isZip := strings.CutSuffix(strings.TrimSuffix(name, ".tar.gz"), ".zip")
	entries := map[string]entry{}
	add := func(name string, info fs.FileInfo, r io.Reader) {
		content, err := io.ReadAll(r)
		require.NoError(t, err)
		name, isInside := strings.CutPrefix(name, folder+"/")
		require.True(t, isInside, name)
		require.True(t, info.ModTime().Equal(modified), name)
		entries[name] = entry{name, content, info.Mode()&0o111 != 0}
	}
	if isZip {
		archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
		require.NoError(t, err)
		for _, file := range archive.File {
			r, err := file.Open()
			require.NoError(t, err)
			add(file.Name, file.FileInfo(), r)
		}
		return entries
	}
	plain, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	for archive := tar.NewReader(plain); ; {
		header, err := archive.Next()
		if err == io.EOF {
			return entries
		}
		require.NoError(t, err)
		add(header.Name, header.FileInfo(), archive)
	}
}

func TestAnArchiveIsWholeStampedAndTheSameFromAnotherFolder(t *testing.T) {
	needGoLicence(t)
	build := func() (sums string, out string) {
		r, err := newRelease(tinyTree(t), "v1.2.3", host.os+"/"+host.arch, filepath.Join(t.TempDir(), "dist"))
		require.NoError(t, err)
		require.NoError(t, r.build(io.Discard))
		text, err := os.ReadFile(filepath.Join(r.out, checksumsFile))
		require.NoError(t, err)
		return string(text), r.out
	}
	sums, out := build()
	t.Setenv("GOFLAGS", "-tags=noasm")
	t.Setenv("GOAMD64", "v3")
	again, _ := build()
	require.Equal(t, sums, again)

	name := strings.Fields(sums)[1]
	require.Contains(t, name, "windrow_v1.2.3_"+host.os+"_"+host.arch+".")
	packed, err := os.ReadFile(filepath.Join(out, name))
	require.NoError(t, err)
	require.Equal(t, fmt.Sprintf("%x  %s\n", sha256.Sum256(packed), name), sums)

	entries := unpack(t, name, packed)
	names := slices.Sorted(maps.Keys(entries))
	binary := entries[names[len(names)-1]]
	require.Contains(t, names, "licenses/go/LICENSE")
	require.Equal(t, []string{
		"LICENSE", "README.md", "deploy/job.yaml", "docs/cli.md", "examples/models/fraud.json",
		"licenses/example.com/lib/LICENSE.txt", "licenses/example.com/lib/borrowed/COPYING", binary.name,
	}, slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "licenses/go/") }))
	assert.Equal(t, "theirs", string(entries["licenses/example.com/lib/LICENSE.txt"].content))

	path := filepath.Join(out, binary.name)
	require.NoError(t, os.WriteFile(path, binary.content, binary.mode()))
	said, err := exec.Command(path).CombinedOutput()
	require.NoError(t, err)
	assert.Equal(t, "tiny v1.2.3\n", string(said))
	info, err := buildinfo.ReadFile(path)
	require.NoError(t, err)
	assert.Contains(t, info.Settings, debug.BuildSetting{Key: "CGO_ENABLED", Value: "0"})
}

func TestEachKindOfArchiveKeepsItsEntriesInAnyOrder(t *testing.T) {
	a, b := entry{"windrow", []byte("code"), true}, entry{strings.Repeat("deep/", 40) + "é.md", []byte("text"), false}
	for system, want := range map[string]string{"darwin": "f.tar.gz", "windows": "f.zip"} {
		name, packed, err := target{os: system}.pack("f", []entry{a, b})
		require.NoError(t, err)
		assert.Equal(t, want, name)
		assert.Equal(t, map[string]entry{a.name: a, b.name: b}, unpack(t, name, packed))
		_, again, err := target{os: system}.pack("f", []entry{b, a})
		require.NoError(t, err)
		assert.Equal(t, packed, again)
	}
}

func TestADependencyWithoutALicenceIsNotShipped(t *testing.T) {
	needGoLicence(t)
	tree := tinyTree(t)
	require.NoError(t, os.Remove(tree.path("lib/LICENSE.txt")))
	require.NoError(t, os.Remove(tree.path("lib/borrowed/COPYING")))
	require.NoError(t, os.WriteFile(tree.path("lib/README.md"), []byte("How to use it"), 0o600))
	_, err := host.licences(tree)
	assert.ErrorContains(t, err, "example.com/lib has no licence")

	granted := entry{name: "licenses/example.com/lib/README.md", content: []byte("Permission is hereby granted")}
	require.NoError(t, os.WriteFile(tree.path("lib/README.md"), granted.content, 0o600))
	found, err := host.licences(tree)
	require.NoError(t, err)
	assert.Contains(t, found, granted)
}

func TestAllThatWindrowLinksHasALicence(t *testing.T) {
	needGoLicence(t)
	found, err := host.licences(source(testenv.Root(t)))
	require.NoError(t, err)
	var names []string
	for _, licence := range found {
		require.True(t, strings.HasPrefix(licence.name, "licenses/"), licence.name)
		names = append(names, licence.name)
	}
	assert.Subset(t, names, []string{"licenses/go/src/vendor/golang.org/x/net/LICENSE", "licenses/github.com/twmb/franz-go/LICENSE"})
}

func TestACheckoutGivesItsTagAndOnlyTrackedFiles(t *testing.T) {
	tree, git := tinyTree(t), testenv.Program(t, "git")
	for _, name := range []string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"} {
		t.Setenv(name, os.DevNull)
	}
	for _, command := range []string{"init", "add .", "-c maintenance.auto=false -c user.name=t -c user.email=t@example.com commit -m t", "tag v2.0.0", "tag plugins/beam/v3.0.0"} {
		_, err := tree.run(nil, git, strings.Fields(command)...)
		require.NoError(t, err)
	}
	require.NoError(t, os.WriteFile(tree.path("examples/rejected.jsonl"), nil, 0o600))
	r, err := newRelease(tree, "", "linux/arm64, linux/arm64", "")
	require.NoError(t, err)
	assert.Equal(t, release{source: tree, version: "v2.0.0", targets: []target{{"linux", "arm64"}}}, r)
	names, err := tree.documentNames()
	require.NoError(t, err)
	assert.Equal(t, []string{"LICENSE", "README.md", "deploy/job.yaml", "docs/cli.md", "examples/models/fraud.json"}, names)
}

func TestBadFlagsAreRefusedBeforeAnyBuild(t *testing.T) {
	tree := tinyTree(t)
	_, err := newRelease(tree, "v1 -X a=b", "linux/amd64", "")
	assert.ErrorContains(t, err, "may have only letters")
	_, err = newRelease(tree, "", "linux/amd64,darwin", "")
	assert.ErrorContains(t, err, `"darwin" is not OS/ARCH`)
	_, err = newRelease(source(t.TempDir()), "", "linux/amd64", "")
	assert.ErrorContains(t, err, "in the repository's root")
}
