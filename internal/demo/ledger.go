package demo

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// ledger matches each score to the payment that was sent. It is safe for concurrent use.
type ledger struct {
	mu sync.Mutex
	// pending holds each payment that has no score yet.
	pending map[int64]bool
	totals
}

// totals is what the ledger has seen so far.
type totals struct {
	sent, scored, repeated int64
	// malformed counts the messages that were spoilt on purpose, and deadLetters those that the job set aside.
	malformed, deadLetters int64
	latency                histogram
}

// send enters the payment with the next id.
func (l *ledger) send() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pending == nil {
		l.pending = map[int64]bool{}
	}
	l.pending[l.sent] = true
	l.sent++
}

func (l *ledger) receive(s score, latency time.Duration) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case s.ID < 0 || s.ID >= l.sent:
		return fmt.Errorf("payment %d came out, but never went in", s.ID)
	case s.Prediction == nil || *s.Prediction < 0 || *s.Prediction > 1:
		return fmt.Errorf("payment %d came out without a probability", s.ID)
	case !l.pending[s.ID]:
		l.repeated++
		return nil
	}
	delete(l.pending, s.ID)
	l.scored++
	l.latency.add(latency)
	return nil
}

func (l *ledger) sendMalformed() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.malformed++
}

func (l *ledger) receiveDeadLetter() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.deadLetters++
}

func (l *ledger) snapshot() totals {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.totals
}

func (l *ledger) inFlight() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.pending) + int(max(l.malformed-l.deadLetters, 0))
}

func (l *ledger) forgetLatencies() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.latency = histogram{}
}

var errStalled = errors.New("no score came out")

// awaitAll returns once every payment has its score or its dead letter, or with errStalled when none has come for too long.
func (l *ledger) awaitAll(ctx context.Context, patience time.Duration) error {
	last, lastChange := 0, time.Now()
	for {
		switch left := l.inFlight(); {
		case left == 0:
			return nil
		case left != last:
			last, lastChange = left, time.Now()
		case time.Since(lastChange) > patience:
			return fmt.Errorf("%w for %s", errStalled, patience)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(tick):
		}
	}
}
