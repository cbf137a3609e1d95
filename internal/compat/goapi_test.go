package compat_test

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/compat"
	"github.com/windrowml/windrow/internal/testenv"
)

const goSource = `
-- tool.go --
package tool

import (
	"io"
	"time"

	"example.com/frames/v15/frame"
	"example.com/tool/internal/key"
)

const Wait, limit = 2 * time.Second, 7
var Default = &Model{}
type Key = key.Key

type Model struct {
	Name  string
	cache int
	stats
}
type stats struct{ Rows int }
func (stats) Reset() {}
func (m *Model) Score(dst []byte, frames ...frame.Frame) (n int, err error) { return frame.Count(frames) }

type Sink interface {
	io.Closer
	Write(rows int) error
}
type Option interface {
	Name() string
	apply()
}
func First[T ~int | string](values []T) T { return values[0] }
-- tool_test.go --
package tool
func InATest() {}
-- internal/key/key.go --
package key
type Key struct{ Default string }
func Unreachable() {}
-- cmd/tool/main.go --
package main
func InACommand() {}
-- plugins/beam/go.mod --
module example.com/tool/plugins/beam
-- plugins/beam/beam.go --
package beam
import (
	"example.com/tool"
	engine "example.com/huge/v2"
)
func Score(engine.Scope, *tool.Model) {}
`

func readTree(t *testing.T, archive string) *compat.Tree {
	testenv.Program(t, "go")
	files, dir := fstest.MapFS{}, t.TempDir()
	for _, file := range txtar.Parse([]byte(archive)).Files {
		files[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	require.NoError(t, os.CopyFS(dir, files))
	tree, err := compat.ReadTree(dir, "example.com/tool")
	require.NoError(t, err)
	return tree
}

func lines(facts []compat.Fact) (all []string) {
	for _, fact := range facts {
		all = append(all, fact.Line)
	}
	return all
}

func TestChangesToTheGoAPI(t *testing.T) {
	list := func(source string) []compat.Fact {
		facts, err := readTree(t, source).GoAPI()
		require.NoError(t, err)
		return facts
	}
	before := list(goSource)
	require.ElementsMatch(t, []string{
		"internal/key.Key type struct",
		"internal/key.Key.Default field string",
		"plugins/beam package beam",
		"plugins/beam.Score func(example.com/huge/v2.Scope, *tool.Model)",
		"tool package tool",
		"tool.Default var *tool.Model",
		"tool.First func[T ~int | string]([]T) T",
		"tool.Key type = internal/key.Key",
		"tool.Model type struct",
		"tool.Model.Name field string",
		"tool.Model.Reset method()",
		"tool.Model.Rows promoted field int",
		"tool.Model.Score pointer method([]uint8, ...example.com/frames/v15/frame.Frame) (int, error)",
		"tool.Option type sealed interface",
		"tool.Option.Name method() string",
		"tool.Sink type interface",
		"tool.Sink.Close method() error",
		"tool.Sink.Write method(int) error",
		"tool.Wait const time.Duration = 2000000000",
	}, lines(before))

	for _, c := range [][3]string{
		{"dst []byte", "into []uint8", harmless},
		{"cache int", "Cache int", addition},
		{"apply()", "apply(); Doc() string", addition},
		{"type stats", "type Source interface{ Read() }; type stats", addition},
		{"2 * time", "3 * time", "- tool.Wait const"},
		{"/v15/", "/v18/", "- tool.Model.Score "},
		{"Default string", "Default any", "- internal/key.Key.Default "},
		{"io.Closer", "io.ReadCloser", "+ tool.Sink.Read "},
		{"io.Closer", "io.Closer; frame.Releaser", "+ tool.Sink embeds "},
		{"io.Closer", "io.Closer; seal()", "- tool.Sink type interface"},
		{"func Score(", "func score(", "- plugins/beam.Score "},
	} {
		require.Contains(t, goSource, c[0])
		judge(t, before, list(strings.Replace(goSource, c[0], c[1], 1)), c[2])
	}

	opaque, err := readTree(t, goSource).GoAPI("internal/key")
	require.NoError(t, err)
	require.Subset(t, before, opaque)
	require.Len(t, opaque, len(before)-2)

	_, err = readTree(t, strings.Replace(goSource, "&Model{}", "frame.New()[0]", 1)).GoAPI()
	require.ErrorContains(t, err, `cannot work out "tool.Default var`)
}
