package file_test

import (
	"context"
	"log"
	"strings"

	"github.com/windrowml/windrow/connectors/file"
	"github.com/windrowml/windrow/pipeline"
)

// A job written in Go turns CSV on standard input into JSON lines.
func Example() {
	registry := pipeline.NewRegistry()
	if err := registry.Add(file.SourceKind(), file.SinkKind()); err != nil {
		log.Fatal(err)
	}
	job := pipeline.Job{Nodes: []pipeline.Node{
		{Name: "in", Kind: "file_source", Settings: map[string]any{"path": "-", "format": "csv"}},
		{Name: "out", Kind: "file_sink", From: []string{"in"}, Settings: map[string]any{"path": "-"}},
	}}
	ctx := context.Background()
	plan, err := job.Plan(ctx, registry, pipeline.Env{Stdin: strings.NewReader("id,amount\n1,9.5\n2,\n")})
	if err != nil {
		log.Fatal(err)
	}
	if err := plan.Run(ctx); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"id":1,"amount":9.5}
	// {"id":2,"amount":null}
}
