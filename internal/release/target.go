package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var allTargets = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64"}

const mainPackage = "./cmd/" + program

// target is a system to build for.
type target struct{ os, arch string }

func parseTargets(list string) (targets []target, err error) {
	for name := range strings.SplitSeq(list, ",") {
		system, arch, _ := strings.Cut(strings.TrimSpace(name), "/")
		if system == "" || arch == "" {
			return nil, fmt.Errorf("the target %q is not OS/ARCH, such as %s", name, allTargets[0])
		}
		if t := (target{system, arch}); !slices.Contains(targets, t) {
			targets = append(targets, t)
		}
	}
	return targets, nil
}

// env overrides the host's settings that would change the binary. Kernels are chosen at run time, so the oldest
// instruction sets do.
func (t target) env() []string {
	return []string{
		"GOOS=" + t.os, "GOARCH=" + t.arch, "GOAMD64=v1", "GOARM64=v8.0", "CGO_ENABLED=0",
		"GOFLAGS=-mod=readonly -buildvcs=false -trimpath", "GOWORK=off", "GOFIPS140=off",
	}
}

func (t target) compile(s source, version string) (entry, error) {
	dir, err := os.MkdirTemp("", "windrow-release-")
	if err != nil {
		return entry{}, err
	}
	defer os.RemoveAll(dir)
	binary := entry{name: program, executable: true}
	if t.os == "windows" {
		binary.name += ".exe"
	}
	path := filepath.Join(dir, binary.name)
	if _, err := s.run(t.env(), "go", "build", "-ldflags=-s -w -X main.stampedVersion="+version, "-o", path, mainPackage); err != nil {
		return entry{}, err
	}
	binary.content, err = os.ReadFile(path)
	return binary, err
}
