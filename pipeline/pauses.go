package pipeline

import (
	"context"
	"sync"
	"time"
)

const (
	pulseInterval = 500 * time.Millisecond
	// minPause is a gap between pulses that load does not explain.
	minPause = 5 * time.Second
	// pauseAftermath is how long after a pause a failure is put down to it.
	pauseAftermath = 30 * time.Second
)

// pauses notices that the whole process has stood still, as when it is stopped or its machine is frozen.
type pauses struct {
	stop func()

	mu          sync.Mutex
	pulse, woke time.Time
}

func watchPauses() *pauses {
	p := &pauses{pulse: time.Now()}
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() {
		for ticks := time.Tick(pulseInterval); ctx.Err() == nil; p.beat(time.Now()) {
			select {
			case <-ticks:
			case <-ctx.Done():
			}
		}
	})
	p.stop = func() {
		cancel()
		watching.Wait()
	}
	return p
}

func (p *pauses) beat(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now.Sub(p.pulse) > minPause {
		p.woke = now
	}
	p.pulse = now
}

// take reports whether a pause has just ended, and does so once for each.
func (p *pauses) take() bool {
	p.beat(time.Now())
	p.mu.Lock()
	defer p.mu.Unlock()
	recent := time.Since(p.woke) < pauseAftermath
	p.woke = time.Time{}
	return recent
}
