//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	windowTargetRate, windowTargetRatio = 200_000, 10
	// beyondBudgetMB is what a job may take beside its window: the limit of the memory section.
	beyondBudgetMB = memoryTargetMB
)

// windowRun is one program's pass over the first rows of the cards.
type windowRun struct {
	name      string
	args      []string
	budgetMiB int // zero for a peer, which prints its own CPU time
	rows      int
	spills    bool // and so has no target for speed

	rate, peakMB float64
}

func measureWindow(ctx context.Context, b *bench) (*table, error) {
	python := os.Getenv("WINDROW_WINDOW_PYTHON")
	if python == "" {
		return nil, errors.New("WINDROW_WINDOW_PYTHON must name a Python with bench/requirements-window.txt; bench/run makes one")
	}
	k, err := b.startBroker(ctx)
	if err != nil {
		return nil, err
	}
	defer k.close()
	cards := newCards(b.cpuMessages, 3*b.cpuMessages)
	log.Printf("window: producing %s messages", count(len(cards.rows)))
	input, err := k.newTopic(ctx)
	if err == nil {
		err = cards.produce(ctx, k, input)
	}
	if err != nil {
		return nil, err
	}
	ours, peerRows := []string{b.built("windrow"), "run", "--log-level", "warn", b.source("window.yaml")}, b.cpuMessages/20
	peer := func(method string) []string {
		return []string{python, b.source("peer/quix_window.py"), method, strconv.Itoa(peerRows)}
	}
	runs := []windowRun{
		{name: "Quix Streams, its sliding window", args: peer("sliding"), rows: peerRows},
		{name: "Quix Streams, state by hand", args: peer("state"), rows: peerRows},
		{name: "Windrow, the default budget", args: ours, budgetMiB: 256, rows: len(cards.rows)},
		{name: "Windrow, mostly on disk", args: ours, budgetMiB: 48, rows: len(cards.rows), spills: true},
	}
	t := newTable(fmt.Sprintf("Six aggregates over %s keys, from topic to topic", count(cards.keys)),
		"program", "rows", "rows a CPU second", "times the faster peer", fmt.Sprintf("%s, or %d times", count(windowTargetRate), windowTargetRatio),
		"budget, MiB", "peak memory, MB", fmt.Sprintf("within %d MB of the budget", beyondBudgetMB))
	var fastestPeer float64
	for _, r := range runs {
		log.Printf("window: %s", r.name)
		if err := r.run(ctx, k, cards, input); err != nil {
			return nil, fmt.Errorf("%s: %w", r.name, err)
		}
		if r.budgetMiB == 0 {
			fastestPeer = max(fastestPeer, r.rate)
			t.add(r.name, count(r.rows), count(r.rate), "", "", "", count(r.peakMB), "")
			continue
		}
		var verdict string
		if !r.spills {
			verdict = t.judge(r.rate >= windowTargetRate || r.rate >= windowTargetRatio*fastestPeer)
		}
		t.add(r.name, count(r.rows), count(r.rate), fmt.Sprintf("%.1f", r.rate/fastestPeer), verdict,
			count(r.budgetMiB), count(r.peakMB), t.judge(r.peakMB <= float64(r.budgetMiB<<20)/1e6+beyondBudgetMB))
	}
	return t, nil
}

func (r *windowRun) run(ctx context.Context, k *broker, cards *cards, input string) error {
	output, err := k.newTopic(ctx)
	if err != nil {
		return err
	}
	state, err := os.MkdirTemp("", "windrow-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(state)
	var printed strings.Builder
	cmd := command(ctx, r.args...)
	cmd.Stdout = &printed
	cmd.Env = append(cmd.Env, "BROKER="+k.addr, "INPUT="+input, "OUTPUT="+output, "STATE="+state, fmt.Sprintf("MEMORY=%dMiB", r.budgetMiB))
	if err := cmd.Start(); err != nil {
		return err
	}
	// The peak that wait reports would include this process's own, from before the exec.
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for running := true; running; {
		select {
		case err = <-exited:
			running = false
		case <-time.After(20 * time.Millisecond):
			sample, _ := readResident(cmd.Process.Pid) // which fails once it has ended
			r.peakMB = max(r.peakMB, sample.peak)
		}
	}
	seconds := (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	if err == nil && r.budgetMiB == 0 {
		seconds, err = strconv.ParseFloat(strings.TrimSpace(printed.String()), 64)
	}
	if r.rate = float64(r.rows) / seconds; err == nil {
		err = cards.check(ctx, k, output, r.rows)
	}
	return errors.Join(err, k.deleteTopic(ctx, output))
}
