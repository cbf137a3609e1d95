//go:build linux

package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

const (
	deliveryTarget = 0.8
	// deliveryScale makes a run last through several transactions.
	deliveryScale = 2
)

func measureDelivery(ctx context.Context, b *bench) (*table, error) {
	messages := deliveryScale * b.cpuMessages
	t := newTable(fmt.Sprintf("Exactly once, %s messages from topic to topic", count(messages)),
		"broker", "at least once, messages a second", "exactly once", "kept", "each round", "CPU a message, ns", fmt.Sprintf("at least %.0f%%", 100*deliveryTarget))
	for _, start := range []struct {
		name string
		run  func(context.Context) (*broker, error)
	}{{"Apache Kafka", b.startApacheKafka}, {"embedded", b.startBroker}} {
		k, err := start.run(ctx)
		if err != nil {
			return nil, err
		}
		err = b.compareDeliveries(ctx, t, start.name, k, messages)
		if k.close(); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (b *bench) compareDeliveries(ctx context.Context, t *table, name string, k *broker, messages int) error {
	backlog, err := k.newBacklog(ctx, b.data, messages)
	if err != nil {
		return err
	}
	var rates, ns [2][]float64
	var kept []float64
	// The first round only warms the broker up.
	for round := range 1 + b.cpuRounds {
		for side, delivery := range []string{"at_least_once", "exactly_once"} {
			log.Printf("delivery: %s, %s, round %d of %d", name, delivery, round, b.cpuRounds)
			j := job{scorer: b.windrow(), broker: k, model: b.models[0], input: backlog}
			j.env = append(j.env, "DELIVERY="+delivery)
			var rate float64
			err := j.run(ctx, func(ctx context.Context) (err error) {
				rate, err = j.outputRate(ctx)
				return err
			})
			if err != nil {
				return err
			}
			if round > 0 {
				rates[side], ns[side] = append(rates[side], rate), append(ns[side], float64(j.cpu)/float64(messages))
			}
		}
		if round > 0 {
			kept = append(kept, 100*rates[1][round-1]/rates[0][round-1])
		}
	}
	plain, exact := percentile(rates[0], 50), percentile(rates[1], 50)
	t.add(name, count(plain), count(exact), fmt.Sprintf("%.0f%%", 100*exact/plain), fmt.Sprintf("%.0f to %.0f", slices.Min(kept), slices.Max(kept)),
		count(percentile(ns[0], 50))+" and "+count(percentile(ns[1], 50)), t.judge(exact/plain >= deliveryTarget))
	return nil
}

// outputRate is taken from the first message to the last. It returns once those are committed, since the markers of
// transactions make the output look whole a few messages early.
func (j *job) outputRate(ctx context.Context) (float64, error) {
	first, err := j.broker.await(ctx, j.output, 1)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	if _, err := j.broker.await(ctx, j.output, j.input.messages); err != nil {
		return 0, err
	}
	rate := float64(j.input.messages-first) / time.Since(began).Seconds()
	for committed := 0; err == nil && committed < j.input.messages; time.Sleep(20 * time.Millisecond) {
		committed, err = j.broker.committed(ctx, j.output)
	}
	return rate, err
}

// startApacheKafka runs one real broker on loopback.
func (b *bench) startApacheKafka(ctx context.Context) (*broker, error) {
	script := filepath.Join(b.root, "connectors", "kafka", "scripts", "apache-kafka")
	if err := command(ctx, script, "fetch").Run(); err != nil {
		return nil, fmt.Errorf("%s fetch: %w", script, err)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := free.Addr().(*net.TCPAddr)
	if err := free.Close(); err != nil {
		return nil, err
	}
	k := &broker{addr: address.String(), process: command(ctx, script, "up", "1", fmt.Sprint(address.Port)), stop: syscall.SIGTERM}
	if err := k.process.Start(); err != nil {
		return nil, err
	}
	err = k.connect()
	for began := time.Now(); err == nil && k.client.Ping(ctx) != nil; time.Sleep(100 * time.Millisecond) {
		if time.Since(began) > patience {
			err = fmt.Errorf("no answer from Apache Kafka at %s", k.addr)
		}
	}
	if err != nil {
		k.close()
		return nil, err
	}
	return k, nil
}
