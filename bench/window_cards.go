//go:build linux

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

const (
	firstPaymentMs = 1_700_000_000_000
	// The payments last for an hour and a half, so that rows leave the window too.
	paymentsMs, windowMs = 5_400_000, 3_600_000
	// checkedEvery is the share of the output that is parsed. All of it is counted.
	checkedEvery = 7
)

// cards are payments in order of time, on cards in random order. Every card has some.
type cards struct {
	keys int
	rows []payment
}

type payment struct {
	card, cents int32
	before      int32 // the card's previous row, or -1
}

func newCards(keys, rows int) *cards {
	random, c := rand.New(rand.NewPCG(1, 1)), &cards{keys: keys}
	last := slices.Repeat([]int32{-1}, keys)
	for id, place := range random.Perm(rows) {
		card := place % keys
		c.rows, last[card] = append(c.rows, payment{int32(card), random.Int32N(50_000), last[card]}), int32(id)
	}
	return c
}

func (c *cards) time(id int) int64     { return firstPaymentMs + int64(id)*paymentsMs/int64(len(c.rows)) }
func (c *cards) amount(id int) float64 { return float64(c.rows[id].cents) / 100 }

func (c *cards) produce(ctx context.Context, k *broker, topic string) error {
	byKey, err := kgo.NewClient(kgo.SeedBrokers(k.addr), kgo.DefaultProduceTopic(topic), kgo.ProducerBatchCompression(kgo.NoCompression()))
	if err != nil {
		return err
	}
	defer byKey.Close()
	var failed kgo.FirstErrPromise
	for id, row := range c.rows {
		key := fmt.Appendf(nil, "card-%07d", row.card)
		value := fmt.Appendf(nil, `{"id":%d,"card":"%s","amount":%.2f,"at":%d}`, id, key, c.amount(id), c.time(id))
		byKey.Produce(ctx, &kgo.Record{Key: key, Value: value}, failed.Promise())
	}
	return cmp.Or(byKey.Flush(ctx), failed.Err())
}

// check holds an output of so many rows against the definition of its features.
func (c *cards) check(ctx context.Context, k *broker, topic string, rows int) error {
	written, err := k.await(ctx, topic, rows)
	if err != nil {
		return err
	}
	consumer, err := kgo.NewClient(kgo.SeedBrokers(k.addr), kgo.ConsumeTopics(topic))
	if err != nil {
		return err
	}
	defer consumer.Close()
	if written != rows {
		return fmt.Errorf("%d rows gave %d messages", rows, written)
	}
	for read := 0; read < rows; {
		fetches := consumer.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		for r := range fetches.RecordsAll() {
			if read++; read%checkedEvery != 0 {
				continue
			}
			if err := c.checkRow(r.Value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *cards) checkRow(message []byte) error {
	var got struct {
		ID                                    int
		Count, Sum, Mean, Min, Max, Deviation float64
	}
	if err := json.Unmarshal(message, &got); err != nil || got.ID < 0 || got.ID >= len(c.rows) {
		return fmt.Errorf("%s is no row of the input", message)
	}
	var amounts []float64
	for id := got.ID; id >= 0 && c.time(id) > c.time(got.ID)-windowMs; id = int(c.rows[id].before) {
		amounts = append(amounts, c.amount(id))
	}
	mean, deviation := stat.MeanStdDev(amounts, nil)
	if math.IsNaN(deviation) {
		deviation = 0 // as a null is read
	}
	want := []float64{float64(len(amounts)), floats.Sum(amounts), mean, slices.Min(amounts), slices.Max(amounts), deviation}
	if !floats.EqualApprox([]float64{got.Count, got.Sum, got.Mean, got.Min, got.Max, got.Deviation}, want, 1e-9) {
		return fmt.Errorf("%s should have the values %v", message, want)
	}
	return nil
}
