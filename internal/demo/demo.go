// Package demo shows the whole loop with nothing from outside. It starts the embedded broker, and produces generated
// payments and, a little later, their outcomes. A YAML job scores them, learns and reports. Then the fraud changes.
//
// The demo only watches, as any other program could. Its own client reads the scores and the monitor's reports, and
// it follows the model store. That client, and not the job's counters, says whether every payment came out.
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
	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/pipeline"
)

// Job is the job file that the demo runs.
//
//go:embed fraud.yaml
var Job string

//go:embed fraud.ubj
var fraudModel []byte

// These are named in the job.
const (
	paymentsTopic, outcomesTopic = "payments", "outcomes"
	scoresTopic, qualityTopic    = "scores", "quality"
	rejectedTopic                = "rejected"
	modelFile, storeDir          = "fraud.ubj", "models"
)

const (
	// retentionBytes keeps memory flat. A partition still holds more than all the payments that may be in flight.
	retentionBytes = 8 << 20
	// patience is how long the demo waits for a score before it calls the payment lost.
	patience  = time.Minute
	storePoll = 50 * time.Millisecond
)

// Options says how long and how fast the demo runs.
type Options struct {
	Duration time.Duration
	// Rate is in payments a second. Zero means as many as the machine can take.
	Rate     int
	Registry *pipeline.Registry
	Out      io.Writer
	// Page is the address to print for the job's live page. The caller serves it, from the recorder in Run's context.
	Page string
	// Stop ends the stream early. The summary is still written.
	Stop <-chan struct{}
}

// demo is one run.
type demo struct {
	dir    string
	broker *broker.Broker
	plan   *pipeline.Plan
	client *kgo.Client
	book   ledger
	story  story
	view   view
}

// Run shows the demo, and fails if a payment did not come out. Cancelling ctx aborts it.
func Run(ctx context.Context, options Options) error {
	d, err := start(ctx, options)
	defer d.close()
	if err != nil {
		return err
	}
	if err := d.view.introduce(d.broker.Addr(), options.Page); err != nil {
		return err
	}
	elapsed, err := d.stream(ctx, func(ctx context.Context, p *producer) error { return p.flow(ctx, options) })
	if d.view.screen.SetStatus(); err != nil {
		return fmt.Errorf("demo: %w", err)
	}
	return d.view.summarize(d.book.snapshot(), d.story.snapshot(), elapsed)
}

// start returns a demo to close, even with an error.
func start(ctx context.Context, options Options) (d *demo, err error) {
	screen := console.New(options.Out)
	d = &demo{view: newView(screen, options.Duration)}
	if d.broker, err = startBroker(); err != nil {
		return d, err
	}
	if d.dir, err = os.MkdirTemp("", "windrow-demo-"); err != nil {
		return d, err
	}
	if d.plan, err = planJob(ctx, options.Registry, d.dir, d.broker.Addr(), newLogger(screen)); err != nil {
		return d, err
	}
	d.client, err = kgo.NewClient(kgo.SeedBrokers(d.broker.Addr()), kgo.ConsumeTopics(scoresTopic, qualityTopic, rejectedTopic),
		kgo.ProducerLinger(0), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.MaxBufferedRecords(4*mostInFlight))
	return d, err
}

func (d *demo) close() {
	if d.client != nil {
		d.client.Close()
	}
	if d.broker != nil {
		d.broker.Close()
	}
	os.RemoveAll(d.dir)
}

func startBroker() (*broker.Broker, error) {
	b, err := broker.Start(broker.Config{RetentionBytes: retentionBytes})
	if err != nil {
		return nil, err
	}
	// One partition keeps the reports in order.
	for topic, partitions := range map[string]int{paymentsTopic: 2, outcomesTopic: 2, scoresTopic: 2, qualityTopic: 1, rejectedTopic: 1} {
		if err := b.CreateTopic(topic, partitions); err != nil {
			b.Close()
			return nil, err
		}
	}
	return b, nil
}

func planJob(ctx context.Context, registry *pipeline.Registry, dir, brokers string, log *slog.Logger) (*pipeline.Plan, error) {
	if err := os.WriteFile(filepath.Join(dir, modelFile), fraudModel, 0o600); err != nil {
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
func (d *demo) stream(ctx context.Context, produce func(context.Context, *producer) error) (elapsed time.Duration, err error) {
	group, ctx := errgroup.WithContext(ctx)
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	run := d.plan.Start(ctx)
	group.Go(run.Wait)
	group.Go(func() error { return consume(watching, d.client, &d.book, &d.story) })
	group.Go(func() error {
		defer stopWatching()
		defer run.Drain()
		p := newProducer(d.client, &d.book, &d.story)
		if err := p.warmUp(ctx); err != nil {
			return err
		}
		began := d.story.begin()
		group.Go(func() error {
			models, err := store.Open(filepath.Join(d.dir, storeDir))
			if err != nil {
				return err
			}
			models.Watch(watching, storePoll, d.story.seeStore)
			return models.Close()
		})
		group.Go(func() error { return d.view.follow(watching, &d.book, &d.story) })
		if err := produce(ctx, p); err != nil {
			return err
		}
		err := d.book.awaitAll(ctx, patience)
		if elapsed = time.Since(began); errors.Is(err, errStalled) {
			return nil // the summary names what is missing
		}
		return err
	})
	err = group.Wait()
	return elapsed, err
}
