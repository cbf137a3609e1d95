package main

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/builtin"
	"github.com/windrowml/windrow/internal/compat"
	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/model/learn"
	"github.com/windrowml/windrow/model/online"
)

var recording = flag.Bool("record", false, "add what is new to the listings in api, unless something has broken")

// opaque are the packages whose types are in public fields that only Windrow's own code sets and reads.
var opaque = []string{"internal/membership"}

// fixtures pin the stored formats that docs/compatibility.md lists.
var fixtures = []string{
	"boost/testdata/*-v*.bin",
	"connectors/kafka/testdata/changelog-*",
	"connectors/kafka/testdata/store*",
	"model/drift/testdata/*[0-9].json",
	"model/online/testdata/state*",
	"model/store/testdata/format*",
	"model/testdata/features*",
	"model/testdata/format*",
	"operators/internal/monitor/testdata/format*",
	"operators/internal/trainer/testdata/format*",
	"operators/internal/trainer/testdata/parcel*",
	"operators/join/testdata/state*",
	"operators/window/testdata/state*",
	"pipeline/internal/statefile/testdata/checkpoint*",
	"pipeline/testdata/shardlog*",
	"transform/internal/*/testdata/version*",
	"transform/testdata/v[0-9]*",
}

func TestCompatibility(t *testing.T) {
	testenv.Program(t, "go")
	tree, err := compat.ReadTree(testenv.Root(t), "github.com/windrowml/windrow")
	require.NoError(t, err)
	must := func(facts []compat.Fact, err error) []compat.Fact {
		require.NoError(t, err)
		return facts
	}
	for name, facts := range map[string][]compat.Fact{
		"go":       must(tree.GoAPI(opaque...)),
		"commands": listCommands(),
		"jobs":     must(listJobKeys()),
		"training": listTrainingSettings(),
		"service":  must(tree.Service("cmd/windrow")),
		"fixtures": must(compat.Fixtures(os.DirFS(testenv.Root(t)), fixtures...)),
	} {
		t.Run(name, func(t *testing.T) {
			apply := compat.Check
			if *recording {
				apply = compat.Record
			}
			if err := apply(testenv.Root(t, "api", name+".txt"), facts); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func listCommands() []compat.Fact {
	root := newRootCommand()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	return compat.Commands(root)
}

func listJobKeys() ([]compat.Fact, error) {
	registry, err := builtin.NewRegistry()
	if err != nil {
		return nil, err
	}
	var reference strings.Builder
	if err := registry.WriteReference(&reference); err != nil {
		return nil, err
	}
	return compat.JobKeys(reference.String())
}

func listTrainingSettings() (facts []compat.Fact) {
	for trainer, keys := range map[string][]learn.Key{"trees": learn.Keys(false), "linear": learn.Keys(true), "online": online.Keys()} {
		for _, key := range keys {
			facts = append(facts, compat.Setting(trainer, key.Name, key.Default, key.Aliases)...)
		}
	}
	return facts
}
