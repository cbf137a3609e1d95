package compat

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Tree is the Go source of a module and of the modules inside it, as it is built for Linux.
//
// Its types are checked without compiling it or needing its dependencies, which for the plugins would take minutes.
// The standard library comes from the build cache. Any other package is a stand-in that has just the names that are
// used, each as a type of its own. That is enough to name such a type in a signature.
type Tree struct {
	module  string
	files   *token.FileSet
	sources map[string][]*ast.File // by import path
	checked map[string]*types.Package
	std     types.Importer
}

// ReadTree parses all but tests.
func ReadTree(root, module string) (*Tree, error) {
	t := &Tree{module: module, files: token.NewFileSet(), sources: map[string][]*ast.File{}, checked: map[string]*types.Package{}}
	platform := build.Default
	platform.GOOS, platform.GOARCH, platform.CgoEnabled, platform.BuildTags, platform.ToolTags = "linux", "amd64", false, nil, nil
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if base := entry.Name(); entry.IsDir() && (base == "testdata" || base[0] == '.' || base[0] == '_') {
			return fs.SkipDir
		}
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		if built, err := platform.MatchFile(filepath.Join(root, path.Dir(name)), entry.Name()); !built {
			return err
		}
		file, err := parser.ParseFile(t.files, filepath.Join(root, name), nil, parser.SkipObjectResolution)
		importPath := path.Join(module, path.Dir(name))
		t.sources[importPath] = append(t.sources[importPath], file)
		return err
	})
	if err != nil {
		return nil, err
	}
	return t, t.prepareImports()
}

func isStandard(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return !strings.Contains(first, ".")
}

func (t *Tree) prepareImports() error {
	standard := map[string]bool{}
	for _, files := range t.sources {
		for _, file := range files {
			foreign := map[string]*types.Package{} // by the name that the file has for it
			for _, spec := range file.Imports {
				importPath, _ := strconv.Unquote(spec.Path.Value) // it has been parsed
				switch {
				case isStandard(importPath):
					standard[importPath] = true
				case t.sources[importPath] != nil:
				case spec.Name != nil:
					foreign[spec.Name.Name] = t.standIn(importPath)
				default:
					foreign[t.standIn(importPath).Name()] = t.standIn(importPath)
				}
			}
			declareUses(file, foreign)
		}
	}
	return t.findStandard(slices.Sorted(maps.Keys(standard)))
}

var majorVersion = regexp.MustCompile(`[/.]v\d+$`)

func (t *Tree) standIn(importPath string) *types.Package {
	if t.checked[importPath] == nil {
		name := strings.TrimPrefix(path.Base(majorVersion.ReplaceAllString(importPath, "")), "go-")
		t.checked[importPath] = types.NewPackage(importPath, strings.TrimSuffix(name, "-go"))
		t.checked[importPath].MarkComplete()
	}
	return t.checked[importPath]
}

// declareUses makes each name an interface, as that may stand wherever a type can.
func declareUses(file *ast.File, standIns map[string]*types.Package) {
	ast.Inspect(file, func(node ast.Node) bool {
		if use, ok := node.(*ast.SelectorExpr); ok {
			if name, ok := use.X.(*ast.Ident); ok && standIns[name.Name] != nil {
				declared := types.NewTypeName(token.NoPos, standIns[name.Name], use.Sel.Name, nil)
				types.NewNamed(declared, types.NewInterfaceType(nil, nil).Complete(), nil)
				declared.Pkg().Scope().Insert(declared)
			}
		}
		_, isBody := node.(*ast.BlockStmt)
		return !isBody
	})
}

// findStandard asks the go command once, where the default importer would ask for each package.
func (t *Tree) findStandard(importPaths []string) error {
	list := exec.Command("go", append([]string{"list", "-e", "-export", "-f", "{{.ImportPath}} {{.Export}}", "unsafe"}, importPaths...)...)
	list.Stderr = os.Stderr
	listed, err := list.Output()
	if err != nil {
		return fmt.Errorf("go list: %w", err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(listed)) {
		importPath, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[importPath] = file
	}
	t.std = importer.ForCompiler(t.files, "gc", func(importPath string) (io.ReadCloser, error) { return os.Open(exports[importPath]) })
	return nil
}

// Import implements [types.Importer]. The stand-ins cause errors, which matter only if they reach the public API.
// There they show as invalid types and unknown constants.
func (t *Tree) Import(importPath string) (*types.Package, error) {
	if isStandard(importPath) {
		return t.std.Import(importPath)
	}
	if t.checked[importPath] == nil {
		config := types.Config{Importer: t, IgnoreFuncBodies: true, Error: func(error) {}, Sizes: types.SizesFor("gc", "amd64")}
		t.checked[importPath], _ = config.Check(importPath, t.files, t.sources[importPath], nil)
	}
	return t.checked[importPath], nil
}

// isPublic reports whether other modules can import one of the tree's packages.
func (t *Tree) isPublic(importPath string) bool {
	files := t.sources[importPath]
	return files != nil && files[0].Name.Name != "main" && !slices.Contains(strings.Split(importPath, "/"), "internal")
}

// short leaves the module out of an import path.
func (t *Tree) short(importPath string) string {
	if importPath == t.module {
		return path.Base(importPath)
	}
	return strings.TrimPrefix(importPath, t.module+"/")
}
