package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/internal/demo/payments"
)

const (
	// seed differs from that of the training data.
	seed = 2
	// mostInFlight holds the producer back when the job cannot keep up.
	mostInFlight = 20_000
	tick         = 2 * time.Millisecond
)

type producer struct {
	client    *kgo.Client
	book      *ledger
	generator *payments.Generator
	failed    chan error
}

func newProducer(client *kgo.Client, book *ledger) *producer {
	return &producer{client: client, book: book, generator: payments.NewGenerator(seed), failed: make(chan error, 1)}
}

// warmUp waits for one payment to come through, so that joining the consumer group does not count as latency.
func (p *producer) warmUp(ctx context.Context) error {
	if err := p.send(ctx, 1); err != nil {
		return err
	}
	err := p.book.awaitAll(ctx, patience)
	p.book.forgetLatencies()
	return err
}

// flow sends payments at the rate until the time is up.
func (p *producer) flow(ctx context.Context, options Options) error {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	start, sent := time.Now(), 0
	for elapsed := time.Duration(0); elapsed < options.Duration; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-p.failed:
			return fmt.Errorf("producing payments: %w", err)
		case <-options.Stop:
			return nil
		case <-ticker.C:
		}
		elapsed = min(time.Since(start), options.Duration)
		due := mostInFlight - p.book.inFlight()
		if options.Rate > 0 {
			due = min(due, int(elapsed.Seconds()*float64(options.Rate))-sent)
		}
		if err := p.send(ctx, due); err != nil {
			return err
		}
		sent += due
	}
	return nil
}

func (p *producer) send(ctx context.Context, count int) error {
	for range count {
		payment := p.generator.Next()
		value, err := json.Marshal(struct {
			payments.Payment
			At time.Time `json:"at"`
		}{payment, time.Now().UTC().Truncate(time.Microsecond)})
		if err != nil {
			return err
		}
		p.book.send(payment.Fraud)
		p.client.Produce(ctx, &kgo.Record{Topic: paymentsTopic, Value: value}, p.acknowledged)
	}
	return nil
}

func (p *producer) acknowledged(_ *kgo.Record, err error) {
	if err != nil {
		select {
		case p.failed <- err:
		default:
		}
	}
}

// score is one message of the job's output.
type score struct {
	ID         int64     `json:"id"`
	At         time.Time `json:"at"`
	Amount     float64   `json:"amount"`
	Merchant   string    `json:"merchant"`
	Channel    string    `json:"channel"`
	KmFromHome float64   `json:"km_from_home"`
	Prediction *float64  `json:"prediction"`
}

// consume enters scores in the ledger until ctx ends.
func consume(ctx context.Context, client *kgo.Client, book *ledger) error {
	for {
		fetches := client.PollFetches(ctx)
		arrived := time.Now()
		select {
		case <-ctx.Done():
			return nil
		default:
		}
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("reading scores: %w", err)
		}
		for record := range fetches.RecordsAll() {
			var s score
			if err := json.Unmarshal(record.Value, &s); err != nil {
				return fmt.Errorf("reading scores: %w", err)
			}
			if err := book.receive(s, arrived.Sub(s.At)); err != nil {
				return err
			}
		}
	}
}
