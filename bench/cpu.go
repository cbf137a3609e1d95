//go:build linux

package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"
)

const (
	cpuTarget = 8
	// startupMessages is the size of the run whose CPU time is subtracted, to leave start-up and exit out.
	startupMessages = 1000
	// peerBacklogWait lets the peer fill its batches and requests.
	peerBacklogWait = 100 * time.Millisecond
)

func measureCPU(ctx context.Context, b *bench) (*table, error) {
	pin, err := onOneCore()
	if err != nil {
		return nil, err
	}
	k, err := b.startBroker(ctx)
	if err != nil {
		return nil, err
	}
	defer k.close()
	short, err := k.newBacklog(ctx, b.data, startupMessages)
	if err != nil {
		return nil, err
	}
	long, err := k.newBacklog(ctx, b.data, startupMessages+b.cpuMessages)
	if err != nil {
		return nil, err
	}

	t := newTable(fmt.Sprintf("CPU from topic to topic, %s messages", count(b.cpuMessages)),
		"model", "Windrow, ns a message", "Python, ns a message", "ratio", "each round", fmt.Sprintf("at least %d×", cpuTarget))
	for _, m := range b.models {
		var ns [2][]float64
		var ratios []float64
		for round := range b.cpuRounds {
			for side, s := range []scorer{b.windrow(), b.peer(peerBacklogWait)} {
				log.Printf("cpu: %s, %s, round %d of %d", m.name, s.name, round+1, b.cpuRounds)
				s.args = slices.Concat(pin, s.args)
				startup, whole := job{scorer: s, broker: k, model: m, input: short}, job{scorer: s, broker: k, model: m, input: long}
				for _, j := range []*job{&startup, &whole} {
					if err := j.run(ctx, nil); err != nil {
						return nil, err
					}
				}
				ns[side] = append(ns[side], float64(whole.cpu-startup.cpu)/float64(b.cpuMessages))
			}
			ratios = append(ratios, ns[1][round]/ns[0][round])
		}
		ours, theirs := percentile(ns[0], 50), percentile(ns[1], 50)
		t.add(m.name, count(ours), count(theirs), fmt.Sprintf("%.1f×", theirs/ours),
			fmt.Sprintf("%.1f to %.1f", slices.Min(ratios), slices.Max(ratios)), t.judge(theirs/ours >= cpuTarget))
	}
	return t, nil
}
