// Package window declares the window node, which gives each row features of its key's recent rows, on event time.
// It is apart from the other operators so that a program without it links no storage engine.
//
// A row's values follow from the rows of its key that came before it, and from nothing else: no clock is read, and no
// row is held back. Each shard is a map of bytes within the node's memory budget, whose changes the engine logs.
// docs/windows.md has the rules.
package window

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/hint"
	"github.com/windrowml/windrow/pipeline"
)

// Kind declares the window node.
func Kind() pipeline.Kind {
	return pipeline.Kind{
		Name: "window",
		Doc: "Adds features of each key's recent rows to every row, on event time. No row sees a later one, and a file gives " +
			"the same values as a stream. Late rows, and those without a key or a time, get nulls and are copied to the " +
			"outputs `late` and `malformed`. [windows.md](windows.md) has the rules.",
		Fields: []pipeline.Field{
			{Name: "key", Type: pipeline.TypeStrings, Required: true, Doc: "The column, or the columns, whose rows belong together."},
			{Name: "time", Type: pipeline.TypeString, Required: true, Doc: "The column of timestamps."},
			{Name: "features", Type: pipeline.TypeStringMap, Required: true,
				Doc: "New columns, each like `sum(amount) over 1h`. Several spans give a column each, as `NAME_SPAN`. The functions are `" +
					strings.Join(functionNames(), "`, `") + "`."},
			{Name: "include_row", Type: pipeline.TypeBool, Default: true, Doc: "Whether a row counts in its own features."},
			{Name: "grace", Type: pipeline.TypeDuration, Max: "3650d",
				Doc: "How far a row may be behind the latest of its key before it is late. By default the longest span, and at most an hour."},
			{Name: "keep_idle", Type: pipeline.TypeDuration, Default: "1d", Max: "3650d",
				Doc: "How much longer a silent key is kept than its rows can matter, in case its next row is delayed."},
			{Name: "drop", Type: pipeline.TypeStrings, Choices: outputNames[:], Doc: "Rows to leave out of the main output."},
			{Name: "memory", Type: pipeline.TypeSize, Default: "256MiB", Min: "8MiB", Max: "32GiB",
				Doc: "The most memory for the node's state in one process. The rest goes to disk."},
		},
		Examples: []string{`window:
  key: card
  time: at
  features:
    payments: count over 1m 1h 1d
    spent: sum(amount) over 1h 1d
    shops: distinct(merchant) over 1d
    usual: decayed(amount) over 7d
    pause: since over 30d`},
		Prepare:      prepare,
		PlanOperator: planWindow,
	}
}

func prepare(_ context.Context, cfg *pipeline.Config) (pipeline.Preparation, error) {
	features, err := parseFeatures(cfg)
	wants := func(later []arrow.Field) []arrow.Field {
		later = slices.DeleteFunc(later, func(want arrow.Field) bool {
			return slices.ContainsFunc(features, func(f feature) bool { return f.name == want.Name })
		})
		for _, name := range append(cfg.Strings("key"), cfg.String("time")) {
			later = append(later, arrow.Field{Name: name, Type: arrow.Null, Nullable: true})
		}
		for _, f := range features {
			if f.reads == aNumber {
				later = append(later, hint.AnyNumber(f.column))
			} else if f.column != "" {
				later = append(later, arrow.Field{Name: f.column, Type: arrow.Null, Nullable: true})
			}
		}
		return later
	}
	return pipeline.Preparation{Value: features, Wants: wants}, err
}
