package layers

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
)

const module = "github.com/windrowml/windrow/"

var (
	arrow  = []string{"github.com/apache/arrow", module + "arrowio"}
	kafka  = []string{"github.com/twmb/franz-go", "github.com/segmentio/kafka-go"}
	models = []string{module + "operators", module + "model", module + "gpu", module + "boost"}
	// The ipc, csv and parquet packages are Arrow's own wire formats.
	wireFormats = []string{module + "arrowio", "github.com/apache/arrow/go/v15/arrow/ipc",
		"github.com/apache/arrow/go/v15/arrow/csv", "github.com/apache/arrow/go/v15/parquet"}
)

type layer struct {
	folder         string
	knowsNothingOf []string
}

// layers runs from the top down. A folder may import only those after it.
var layers = []layer{
	{"bench", nil},
	{"cmd", nil},
	{"plugins", nil},
	{"builtin", nil},
	{"connectors", models},
	{"operators", slices.Concat(kafka, wireFormats)},
	{"pipeline", slices.Concat(models, kafka)},
	{".", slices.Concat(kafka, []string{module + "gpu"})},
	{"model", kafka},
	{"gpu", slices.Concat(arrow, kafka)},
	{"transform", slices.Concat(models, kafka)},
	{"arrowio", kafka},
	{"boost", slices.Concat(arrow, kafka)},
}

// graph maps each package's folder to what it imports.
type graph map[string][]string

// readGraph parses the files itself, so that no build tag can hide an import. Tests may import anything.
func readGraph(t *testing.T) graph {
	root, g := os.DirFS(testenv.Root(t)), graph{}
	require.NoError(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if base := entry.Name(); entry.IsDir() && (base == "testdata" || base[0] == '.' || base[0] == '_') {
			return fs.SkipDir
		}
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		source, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			if imported+"/" == module {
				imported = module + "." // the root package, by its folder
			}
			g[path.Dir(name)] = append(g[path.Dir(name)], imported)
		}
		return nil
	}))
	return g
}

func within(importPath, parent string) bool {
	return strings.HasPrefix(importPath+"/", parent+"/")
}

// reach lists a package's imports. The top internal folder is in no layer, so its imports count as its user's.
func (g graph) reach(folder string, seen map[string]bool) []string {
	var found []string
	for _, imported := range g[folder] {
		if seen[imported] {
			continue
		}
		if seen[imported], found = true, append(found, imported); within(imported, module+"internal") {
			found = append(found, g.reach(strings.TrimPrefix(imported, module), seen)...)
		}
	}
	return found
}

func (g graph) violations() []string {
	var found []string
	for _, folder := range slices.Sorted(maps.Keys(g)) {
		at := slices.IndexFunc(layers, func(l layer) bool { return within(folder, l.folder) })
		if at < 0 {
			if !within(folder, "internal") {
				found = append(found, folder+" is in no layer")
			}
			continue
		}
		forbidden := slices.Clone(layers[at].knowsNothingOf)
		for _, above := range layers[:at] {
			forbidden = append(forbidden, module+above.folder)
		}
		for _, imported := range g.reach(folder, map[string]bool{}) {
			if slices.ContainsFunc(forbidden, func(parent string) bool { return within(imported, parent) }) {
				found = append(found, fmt.Sprintf("%s imports %s", folder, strings.TrimPrefix(imported, module)))
			}
		}
	}
	return found
}

func TestEachFolderKeepsToItsLayer(t *testing.T) {
	g := readGraph(t)
	require.Contains(t, g["operators"], module+"pipeline")
	assert.Empty(t, g.violations())
}

func TestViolationsAreFound(t *testing.T) {
	g := graph{
		"boost/kernel":    {module + "internal/helper", module + "boost"},
		"internal/helper": {"github.com/apache/arrow/go/v15/arrow"},
		"connectors/file": {module + "pipeline", module + "model"},
		"model":           {module + "pipeline"},
		"stray":           {"fmt"},
	}
	assert.Equal(t, []string{
		"boost/kernel imports github.com/apache/arrow/go/v15/arrow",
		"connectors/file imports model",
		"model imports pipeline",
		"stray is in no layer",
	}, g.violations())
}
