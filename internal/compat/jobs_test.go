package compat_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/compat"
	"github.com/windrowml/windrow/pipeline"
)

func TestChangesToJobKeys(t *testing.T) {
	type kind = pipeline.Kind
	list := func(change func(*kind)) []compat.Fact {
		k := kind{Name: "post", Fields: []pipeline.Field{
			{Name: "url", Type: pipeline.TypeString, Required: true, Secret: true},
			{Name: "format", Type: pipeline.TypeString, Default: "json", Choices: []string{"json", "csv"}, Doc: "This | that."},
			{Name: "retry", Type: pipeline.TypeObject, Fields: []pipeline.Field{{Name: "times", Type: pipeline.TypeInt, Min: 1}}},
		}}
		k.PlanSink = func(context.Context, *pipeline.Config, pipeline.Input) (plan pipeline.SinkPlan, err error) { return }
		change(&k)
		registry := pipeline.NewRegistry()
		require.NoError(t, registry.Add(k))
		var reference strings.Builder
		require.NoError(t, registry.WriteReference(&reference))
		facts, err := compat.JobKeys(reference.String())
		require.NoError(t, err)
		return facts
	}
	before := list(func(*kind) {})
	require.Subset(t, lines(before), []string{
		"job.delivery takes exactly_once", "post is a kind of sink", "post.url is string", "post.url is required",
		"post.format is string, by default json", "post.format takes csv", "post.retry.times is at least 1",
	})
	needed := pipeline.Field{Name: "key", Type: pipeline.TypeString, Required: true}
	for _, c := range []struct {
		verdict string
		change  func(*kind)
	}{
		{harmless, func(k *kind) { k.Fields[1].Doc = "Other words." }},
		{addition, func(k *kind) { k.Fields[0].Required = false }},
		{addition, func(k *kind) { k.Fields[1].Choices = []string{"avro", "csv", "json"} }},
		{addition, func(k *kind) {
			k.Fields = append(k.Fields, pipeline.Field{Name: "login", Type: pipeline.TypeObject, Fields: []pipeline.Field{needed}})
		}},
		{"- post is a kind of sink", func(k *kind) { k.Name = "send" }},
		{"- post.format is string, by default json", func(k *kind) { k.Fields[1].Default = "csv" }},
		{"- post.format takes csv", func(k *kind) { k.Fields[1].Choices = []string{"json"} }},
		{"- post.retry.times is at least 1", func(k *kind) { k.Fields[2].Fields[0].Min = 2 }},
		{"+ post.url has choices", func(k *kind) { k.Fields[0].Choices = []string{"here"} }},
		{"+ post.key is required", func(k *kind) { k.Fields = append(k.Fields, needed) }},
		{"+ post.retry.times is required", func(k *kind) { k.Fields[2].Fields[0].Required = true }},
	} {
		judge(t, before, list(c.change), c.verdict)
	}
}
