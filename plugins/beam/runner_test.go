package windrowbeam

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // the one runner that opens no port
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
)

var runner = flag.String("local-runner", "", "prism or direct; by default prism if it can be kept on loopback")

// TestMain keeps Prism off the network: it listens on every interface, has no setting for that, and runs any job that it
// is sent.
func TestMain(m *testing.M) {
	flag.Parse()
	if *runner != "direct" {
		if err := isolate(); err == nil {
			*runner = "prism"
		} else if *runner == "" {
			*runner = "direct"
			fmt.Println("using the direct runner in place of Prism:", err)
		} else {
			fmt.Println("cannot keep Prism on loopback:", err)
			os.Exit(1)
		}
	}
	beam.Init()
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})))
	os.Exit(m.Run())
}

func run(t *testing.T, p *beam.Pipeline) (beam.PipelineResult, error) {
	t.Setenv("TMPDIR", t.TempDir()) // Beam leaves a file there
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	return beam.Run(ctx, *runner, p)
}
