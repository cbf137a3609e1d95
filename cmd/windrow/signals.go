package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// abortGrace is how long aborted work may take to clean up. A write to a pipe that nobody reads never returns.
const abortGrace = 2 * time.Second

var errAborted = errors.New("aborted by a second signal")

// interruptible runs work, and closes its stop channel at the first SIGINT or SIGTERM. A second one cancels its
// context. Outside this call a signal ends the process at once, which is right while nothing has been written.
func interruptible(ctx context.Context, work func(ctx context.Context, stop <-chan struct{}) error) error {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	ctx, abort := context.WithCancel(ctx)
	defer abort()

	stop, done := make(chan struct{}), make(chan error, 1)
	go func() { done <- work(ctx, stop) }()
	for _, escalate := range []func(){func() { close(stop) }, abort} {
		select {
		case err := <-done:
			return err
		case <-signals:
			escalate()
		}
	}
	select {
	case err := <-done:
		if err == nil {
			return nil
		}
		if !errors.Is(err, context.Canceled) {
			return fmt.Errorf("%w: %w", errAborted, err)
		}
	case <-time.After(abortGrace):
	}
	return errAborted
}

// untilSignal cancels work at the first signal. The work writes out only at its end.
func untilSignal(ctx context.Context, out string, work func(context.Context) error) error {
	err := interruptible(ctx, func(ctx context.Context, stop <-chan struct{}) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() {
			select {
			case <-stop:
				cancel()
			case <-ctx.Done():
			}
		}()
		return work(ctx)
	})
	if errors.Is(err, context.Canceled) {
		return fmt.Errorf("interrupted; %s is as it was", out)
	}
	return err
}
