// Package demo shows Windrow at work with nothing from outside: it starts the embedded broker, produces generated
// payments, scores them with a YAML job, and reads the scores back with a client of its own. That client, and not
// the job's counters, says whether every payment came out.
package demo

//go:generate go run ./train

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/windrowml/windrow/connectors/broker"
	"github.com/windrowml/windrow/internal/console"
	"github.com/windrowml/windrow/pipeline"
)

// Job is the job file that the demo runs.
//
//go:embed fraud.yaml
var Job string

//go:embed fraud.ubj
var fraudModel []byte

const (
	paymentsTopic, scoresTopic = "payments", "scores"
	// retentionBytes keeps memory flat. A partition still holds more than all the payments that may be in flight.
	retentionBytes = 8 << 20
	// patience is how long the demo waits for a score before it calls the payment lost.
	patience = 15 * time.Second
)

// Options says how long and how fast the demo runs.
type Options struct {
	Duration time.Duration
	// Rate is in payments a second. Zero means as many as the machine can take.
	Rate     int
	Registry *pipeline.Registry
	Out      io.Writer
	// Stop ends the stream early. The summary is still written.
	Stop <-chan struct{}
}

// Run shows the demo, and fails if a payment did not come out. Cancelling ctx aborts it.
func Run(ctx context.Context, options Options) error {
	b, err := broker.Start(broker.Config{RetentionBytes: retentionBytes})
	if err != nil {
		return err
	}
	defer b.Close()
	for _, topic := range []string{paymentsTopic, scoresTopic} {
		if err := b.CreateTopic(topic, broker.DefaultPartitions); err != nil {
			return err
		}
	}
	screen := console.New(options.Out)
	plan, err := planJob(ctx, options.Registry, b.Addr(), console.NewLogger(screen, slog.LevelWarn))
	if err != nil {
		return err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(b.Addr()), kgo.ConsumeTopics(scoresTopic),
		kgo.ProducerLinger(0), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.MaxBufferedRecords(2*mostInFlight))
	if err != nil {
		return err
	}
	defer client.Close()

	v := &view{screen: screen, duration: options.Duration}
	if err := v.introduce(plan, b.Addr()); err != nil {
		return err
	}
	book := &ledger{}
	elapsed, err := stream(ctx, plan, client, book, v, options)
	if screen.SetStatus(); err != nil {
		return err
	}
	return v.summarize(book.snapshot(), elapsed)
}

// planJob needs the model as a file only until the plan has read it.
func planJob(ctx context.Context, registry *pipeline.Registry, brokers string, log *slog.Logger) (*pipeline.Plan, error) {
	dir, err := os.MkdirTemp("", "windrow-demo-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "fraud.ubj"), fraudModel, 0o600); err != nil {
		return nil, err
	}
	lookup := func(name string) (string, bool) { return brokers, name == "BROKERS" }
	job, err := pipeline.ParseJob(filepath.Join(dir, "fraud.yaml"), []byte(Job), lookup)
	if err != nil {
		return nil, err
	}
	return job.Plan(ctx, registry, pipeline.Env{Logger: log})
}

// stream runs the job between a producer and a consumer, and returns how long payments flowed.
func stream(ctx context.Context, plan *pipeline.Plan, client *kgo.Client, book *ledger, v *view, options Options) (time.Duration, error) {
	group, ctx := errgroup.WithContext(ctx)
	reading, stopReading := context.WithCancel(ctx)
	defer stopReading()
	run := plan.Start(ctx)
	group.Go(run.Wait)
	group.Go(func() error { return consume(reading, client, book) })
	var elapsed time.Duration
	group.Go(func() error {
		defer stopReading()
		defer run.Drain()
		p := newProducer(client, book)
		if err := p.warmUp(ctx); err != nil {
			return err
		}
		start := time.Now()
		group.Go(func() error { return v.follow(reading, book, start) })
		if err := p.flow(ctx, options); err != nil {
			return err
		}
		err := book.awaitAll(ctx, patience)
		if elapsed = time.Since(start); errors.Is(err, errStalled) {
			return nil // the summary names what is missing
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return 0, fmt.Errorf("demo: %w", err)
	}
	return elapsed, nil
}
