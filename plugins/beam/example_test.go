package windrowbeam_test

import (
	"context"
	"log"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/textio"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	windrowbeam "github.com/windrowml/windrow/plugins/beam"
)

func describe(r windrowbeam.Rejected) string { return r.Cause + "\t" + string(r.Element) }

func init() { register.Function1x1(describe) }

// A backfill from files to files. The program imports the runner and the file systems that it uses.
func ExampleScore() {
	beam.Init()
	p, s := beam.NewPipelineWithRoot()
	payments := textio.Read(s, "payments/*.jsonl")
	scored, rejected := windrowbeam.Score(s, windrowbeam.ScoreOptions{
		Model: "models/fraud.windrow",
		Emit:  []string{"prediction", "model_version"},
		Keep:  []string{"id"},
	}, payments)
	textio.Write(s, "scores.jsonl", scored)
	textio.Write(s, "rejected.tsv", beam.ParDo(s, describe, rejected))
	if _, err := beam.Run(context.Background(), "prism", p); err != nil {
		log.Fatal(err)
	}
}
