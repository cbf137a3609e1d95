//go:build cuda

package cuda

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"gorgonia.org/cu"
)

// spin is how long a wait polls before it sleeps.
var spin = 200 * time.Microsecond

// patience is how long a wait may last. Nothing that is waited for should take a hundredth of it.
var patience = 2 * time.Minute

// hungContexts holds the error of each context in which a wait has run out. Most driver calls would
// block there, those that free included, so none is made again: its memory is given up until the
// process ends.
var hungContexts sync.Map

func hung(context cu.CUContext) error {
	cause, _ := hungContexts.Load(context)
	err, _ := cause.(error)
	return err
}

// poll begins a wait for an event, as waking from sleep takes about as long as a small launch does.
// It needs a current context. If the event is pending still, call sleepUntil.
func poll(event cu.Event) (pending bool, err error) {
	for start := time.Now(); time.Since(start) < spin; {
		if err := event.Query(); !errors.Is(err, cu.NotReady) {
			return false, err
		}
	}
	return true, nil
}

// sleepUntil waits for an event without holding a core. It is quickest outside withContext: the
// caller then carries on in the thread that the driver woke, where a locked one needs its own woken too.
func sleepUntil(context cu.CUContext, event cu.Event) error {
	// The driver's wait has no limit and cannot be ended, so another thread makes it.
	done := make(chan error, 1)
	go func() { done <- withContext(context, event.Synchronize) }()
	// Counting ticks, which are dropped when missed, leaves out time that the process was stopped for.
	const ticks = 10
	ticker := time.NewTicker(patience / ticks)
	defer ticker.Stop()
	for range ticks {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
		}
	}
	hungContexts.Store(context, fmt.Errorf("the device has not answered for %v, and is not used again until the program restarts", patience))
	return hung(context)
}

// releaseContext gives up one reference to a device's primary context.
func releaseContext(d device, context cu.CUContext) error {
	if err := hung(context); err != nil {
		return err
	}
	return failed("closing the device", d.handle.ReleasePrimaryCtx())
}
