// Package join declares join_labels, which gives events the labels that arrive for them on another input.
// It is apart from the other operators so that a program without it links no storage engine.
//
// Workers turn their batches into bytes side by side, and take turns at a shard's store, which decides each row's fate.
// Its clock, asked ten times a second, says which rows have waited long enough. Times decide what joins, and the clock
// only decides when, so the result does not depend on how the inputs interleave. docs/labels.md has the rules.
package join

import (
	"context"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/pipeline"
)

// LabelsKind declares the join_labels node.
func LabelsKind() pipeline.Kind {
	return pipeline.Kind{
		Name: "join_labels",
		Doc: "Gives each event the label that has its id and arrives within a time limit, after the event or before it. " +
			"The output is the event's columns and then the label. Rows wait on disk, as [state by key](scaling.md#state). " +
			"[labels.md](labels.md) has the rules, and the named outputs for rows that do not join.",
		Fields: []pipeline.Field{
			{Name: "labels", Type: pipeline.TypeInput, Required: true, Doc: "The node that gives the labels, or several, as in `from`."},
			{Name: "id", Type: pipeline.TypeStrings, Required: true, Doc: "The column, or the columns, that identify an event."},
			{Name: "label_id", Type: pipeline.TypeStrings, Doc: "The same in the labels, if their names differ."},
			{Name: "label", Type: pipeline.TypeString, Required: true, Doc: "The labels' column that holds the label: a boolean, a number or text."},
			{Name: "as", Type: pipeline.TypeString, Doc: "Another name for the label in the output."},
			{Name: "within", Type: pipeline.TypeDuration, Required: true, Min: "1ms", Max: "3650d",
				Doc: "How far apart the times of an event and of its label may be."},
			{Name: "default", Type: pipeline.TypeString, Doc: "The label of an event that gets none in time. Without it, such an event is left out."},
			{Name: "hold", Type: pipeline.TypeBool, Default: false,
				Doc: "Keep labelled events until their limit too, so that all leave in order of time, each with its latest label."},
			{Name: "time", Type: pipeline.TypeString, Doc: "The events' column of timestamps. By default, the time of the Kafka message."},
			{Name: "label_time", Type: pipeline.TypeString,
				Doc: "The labels' column of timestamps. By default, the one named by `time` if they have it, or else the time of the message."},
			{Name: "grace", Type: pipeline.TypeDuration, Max: "3650d",
				Doc: "How far out of order the times in a partition may be. Expiry waits this much longer. By default a tenth of " +
					"`within`, and at most an hour; a file is then taken to be in no order at all."},
			{Name: "quiet_after", Type: pipeline.TypeDuration,
				Doc: "How long a partition must have been silent, with nothing unread, before expiry goes on without it. " +
					"By default `grace`, and at most a minute; a minute if its time is a column."},
			{Name: "at_end", Type: pipeline.TypeString, Choices: []string{"expire", "keep"},
				Doc: "What becomes of waiting events when the inputs end. By default they expire, unless an input is Kafka."},
		},
		Examples: []string{
			"join_labels: {labels: chargebacks, id: id, label: fraud, within: 30d, default: false, hold: true}",
			"join_labels:\n  labels: deliveries\n  id: [shop, order]\n  label: minutes\n  time: ordered_at\n  label_time: delivered_at\n  within: 6h\n  hold: true",
		},
		Prepare:      prepare,
		PlanOperator: planJoin,
	}
}

func prepare(_ context.Context, cfg *pipeline.Config) (pipeline.Preparation, error) {
	want := func(t arrow.DataType, names ...string) (wants []arrow.Field) {
		for _, name := range names {
			if name != "" {
				wants = append(wants, arrow.Field{Name: name, Type: t, Nullable: true})
			}
		}
		return wants
	}
	isLabel := func(f arrow.Field) bool { return f.Name == outputName(cfg) }
	events := func(later []arrow.Field) []arrow.Field {
		return slices.Concat(slices.DeleteFunc(later, isLabel), want(arrow.Null, cfg.Strings("id")...), want(arrow.Null, cfg.String("time")))
	}
	labels := func([]arrow.Field) []arrow.Field {
		return want(arrow.Null, append(cfg.Strings(labelIDSetting(cfg)), cfg.String("label"), cfg.String("label_time"))...)
	}
	return pipeline.Preparation{Wants: events, WantsOf: map[string]func([]arrow.Field) []arrow.Field{"labels": labels}}, nil
}

func labelIDSetting(cfg *pipeline.Config) string {
	if cfg.IsSet("label_id") {
		return "label_id"
	}
	return "id"
}

func outputName(cfg *pipeline.Config) string {
	if name := cfg.String("as"); name != "" {
		return name
	}
	return cfg.String("label")
}
