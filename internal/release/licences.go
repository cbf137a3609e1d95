package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const readme = "README.md"

var legalFile = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying|notice|patents)([-_]\w+)?(\.(txt|md|rst))?$`)

// linkedFormat prints the module, the module's folder and the package's own, for each package that is not ours. It takes
// GOROOT, as go list gives a wrong Root for what the standard library vendors.
const linkedFormat = `{{if .Standard}}go	{{%q}}	{{.Dir}}{{else if not .Module.Main}}{{.Module.Path}}	{{.Module.Dir}}	{{.Dir}}{{end}}`

// licences returns the legal texts of all that is linked, Go's own included. It looks in each folder from a package up
// to its module, as code that a module has borrowed keeps a licence of its own.
func (t target) licences(s source) ([]entry, error) {
	goRoot, err := s.run(nil, "go", "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	linked, err := s.run(t.env(), "go", "list", "-deps", "-f", fmt.Sprintf(linkedFormat, goRoot), mainPackage)
	if err != nil {
		return nil, err
	}
	texts := map[string]entry{}
	for line := range strings.SplitSeq(linked, "\n") {
		fields := strings.Split(line, "\t")
		module, root := fields[0], fields[1]
		folder, err := filepath.Rel(root, fields[2])
		if err != nil || !filepath.IsLocal(folder) {
			return nil, fmt.Errorf("the package in %s is not under its module, in %s", fields[2], root)
		}
		found, err := legalFilesAbove(root, filepath.ToSlash(folder))
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			// A few modules have their licence at the end of this.
			if text, _ := os.ReadFile(filepath.Join(root, readme)); !bytes.Contains(text, []byte("Permission is hereby granted")) {
				return nil, fmt.Errorf("%s has no licence in %s, so it cannot be shipped", module, root)
			}
			found = []string{readme}
		}
		for _, file := range found {
			name := path.Join("licenses", module, file)
			content, err := os.ReadFile(filepath.Join(root, file))
			if err != nil {
				return nil, err
			}
			texts[name] = entry{name: name, content: content}
		}
	}
	return slices.Collect(maps.Values(texts)), nil
}

func legalFilesAbove(root, folder string) (found []string, err error) {
	for ; ; folder = path.Dir(folder) {
		files, err := os.ReadDir(filepath.Join(root, folder))
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if !file.IsDir() && legalFile.MatchString(file.Name()) {
				found = append(found, path.Join(folder, file.Name()))
			}
		}
		if folder == "." {
			return found, nil
		}
	}
}
