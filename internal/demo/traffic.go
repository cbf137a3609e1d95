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
	// outcomeDelay is the number of payments by which each one's outcome is late.
	outcomeDelay = 2000
	// shiftAt is the share of the demo's time after which the fraud changes.
	shiftAt = 0.25
	// garbleAt is the share after which a producer's bug makes a feature drift. It has a new value for every garbleRun
	// payments, so that no new model can make up for it.
	garbleAt, garbleRun = 0.7, 4000
	// malformedEvery is the number of payments to each malformed message.
	malformedEvery = 15_000
)

// malformed has messages as faulty producers send them, each with a verb for an id.
var malformed = []string{
	`{"id":%d,"amount":"12,50 €","merchant":"grocery","channel":"tap"}`,
	`{"id":%d,"amount":18.2,"merchant":"restau`,
	`{"id":%d,"amount":54.1,"merchant":"fuel","channel":"chip","at":"yesterday"}`,
	`%d;23.90;clothing;online`,
}

type producer struct {
	client    *kgo.Client
	book      *ledger
	story     *story
	generator *payments.Generator
	withheld  []outcome
	garbled   bool
	failed    chan error
}

// outcome is the truth about a payment.
type outcome struct {
	ID    int64 `json:"id"`
	Fraud bool  `json:"fraud"`
}

func newProducer(client *kgo.Client, book *ledger, s *story) *producer {
	return &producer{client: client, book: book, story: s, generator: payments.NewGenerator(seed), failed: make(chan error, 1)}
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
	start, sent, shifted := time.Now(), 0, false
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
		if !shifted && float64(elapsed) >= shiftAt*float64(options.Duration) {
			shifted = true
			p.shift()
		}
		if !p.garbled && float64(elapsed) >= garbleAt*float64(options.Duration) {
			p.garble()
		}
		due := max(mostInFlight-p.book.inFlight(), 0) // malformed messages may pass the limit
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

func (p *producer) shift() {
	p.generator.Shift()
	p.story.seeShift(p.book.snapshot().sent)
}

func (p *producer) garble() {
	p.garbled = true
	p.story.seeGarbling()
}

func (p *producer) send(ctx context.Context, count int) error {
	for range count {
		payment := p.generator.Next()
		if p.garbled && payment.Channel == "chip" {
			payment.Channel = fmt.Sprint("chip-", payment.ID/garbleRun)
		}
		if payment.ID%malformedEvery == 100 { // early, so that a short demo has one too
			p.book.sendMalformed()
			spoilt := fmt.Appendf(nil, malformed[int(payment.ID/malformedEvery)%len(malformed)], payment.ID)
			p.client.Produce(ctx, &kgo.Record{Topic: paymentsTopic, Value: spoilt}, p.acknowledged)
		}
		p.book.send()
		err := p.produce(ctx, paymentsTopic, struct {
			payments.Payment
			At time.Time `json:"at"`
		}{payment, time.Now().UTC().Truncate(time.Microsecond)})
		if p.withheld = append(p.withheld, outcome{payment.ID, payment.Fraud}); err == nil && len(p.withheld) > outcomeDelay {
			err, p.withheld = p.produce(ctx, outcomesTopic, p.withheld[0]), p.withheld[1:]
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *producer) produce(ctx context.Context, topic string, message any) error {
	value, err := json.Marshal(message)
	if err == nil {
		p.client.Produce(ctx, &kgo.Record{Topic: topic, Value: value}, p.acknowledged)
	}
	return err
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
	Prediction *float64  `json:"prediction"`
}

// consume enters scores and dead letters in the ledger, and reports in the story, until ctx ends.
func consume(ctx context.Context, client *kgo.Client, book *ledger, story *story) error {
	for {
		fetches := client.PollFetches(ctx)
		arrived := time.Now()
		select {
		case <-ctx.Done():
			return nil
		default:
		}
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("reading the job's output: %w", err)
		}
		for record := range fetches.RecordsAll() {
			var err error
			switch record.Topic {
			case rejectedTopic:
				book.receiveDeadLetter()
			case qualityTopic:
				var r report
				err = json.Unmarshal(record.Value, &r)
				story.seeReport(r)
			default:
				var s score
				if err = json.Unmarshal(record.Value, &s); err == nil {
					err = book.receive(s, arrived.Sub(s.At))
				}
			}
			if err != nil {
				return fmt.Errorf("reading %s: %w", record.Topic, err)
			}
		}
	}
}
