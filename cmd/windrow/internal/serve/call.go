package serve

import (
	"bytes"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/windrowml/windrow/arrowio"
)

// hangUpGrace is how long a call is scored even though its client has hung up, as some close only their sending half.
const hangUpGrace = 100 * time.Millisecond

// request is one protocol's view of a body. Its methods run in a worker.
type request interface {
	// decode adds the rows. After an error, the caller takes back any that it did add.
	decode(*arrowio.Decoder) error
	// answer writes the call's reply.
	answer(*call, *scored) error
}

// call is a request on its way through a worker and back. Its handler recycles it, unless it gives up on the worker,
// which then does. So the call's memory counts for as long as it is in use.
type call struct {
	// client ends when the client hangs up.
	client context.Context
	began  time.Time
	share  share

	body    bytes.Buffer
	request request
	// outputs are the places of the results that it wants.
	outputs []int
	// rows is an upper bound until they are decoded. first is their place in the batch.
	first, rows int

	reply []byte
	// jsonBytes is the length of the reply's JSON if binary tensors follow it, and otherwise 0.
	jsonBytes int

	done  chan error
	timer *time.Timer
	// settled is set by whichever comes first: the worker's end, or the handler's giving up.
	settled atomic.Bool
}

var calls = sync.Pool{New: func() any {
	c := &call{done: make(chan error, 1), timer: time.NewTimer(time.Hour)}
	c.timer.Stop()
	return c
}}

func (s *Server) newCall(client context.Context) *call {
	c := calls.Get().(*call)
	c.client, c.began, c.share = client, time.Now(), share{of: &s.memory}
	return c
}

// await returns what the worker ends the call with, or errTimeout, after which the call is the worker's.
func (c *call) await(timeout time.Duration) error {
	c.timer.Reset(timeout - time.Since(c.began))
	select {
	case err := <-c.done:
		c.timer.Stop()
		return err
	case <-c.timer.C:
		if c.settled.Swap(true) {
			return <-c.done
		}
		return errTimeout
	}
}

// unwanted keeps a server that has fallen behind from working for clients that have given up.
func (c *call) unwanted() bool {
	return c.settled.Load() || c.client.Err() != nil && time.Since(c.began) > hangUpGrace
}

// end is the worker's last use of the call.
func (c *call) end(err error) {
	if c.settled.Swap(true) {
		c.recycle()
	} else {
		c.done <- err
	}
}

func (c *call) recycle() {
	if c.share.release(); c.body.Cap() <= smallBytes && cap(c.reply) <= smallBytes {
		c.body.Reset()
		c.settled.Store(false)
		c.client, c.request, c.reply, c.jsonBytes = nil, nil, c.reply[:0], 0
		calls.Put(c)
	}
}
