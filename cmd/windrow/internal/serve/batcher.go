package serve

import (
	"runtime"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/arrowio"
)

// batchRows is where a worker stops gathering calls. It is the kernels' block, beyond which a batch gains little.
const batchRows = 256

// batcher hands waiting calls to its workers, as many at a time as there are.
type batcher struct {
	*scorer
	queue   chan *call
	metrics *metrics
	stop    chan struct{}
	workers sync.WaitGroup
}

func newBatcher(sc *scorer, queue int, m *metrics) *batcher {
	return &batcher{scorer: sc, queue: make(chan *call, queue), metrics: m, stop: make(chan struct{})}
}

func (b *batcher) start(workers int) error {
	for range workers {
		decoder, err := b.newDecoder()
		if err != nil {
			return err
		}
		b.workers.Go((&worker{batcher: b, decoder: decoder}).run)
	}
	return nil
}

// close leaves calls that still wait to their timeouts.
func (b *batcher) close() error {
	close(b.stop)
	b.workers.Wait()
	return b.step.Close()
}

type worker struct {
	*batcher
	decoder *arrowio.Decoder
	// calls are those whose rows the decoder holds.
	calls []*call
}

func (w *worker) run() {
	for {
		select {
		case c := <-w.queue:
			w.add(c)
		case <-w.stop:
			return
		}
		// The first call wakes the worker ahead of handlers that are ready to run. Letting them go first is what
		// fills a batch on a busy CPU, and costs an idle one nothing.
		runtime.Gosched()
		for len(w.calls) > 0 && w.addWaiting() {
		}
		w.flush()
	}
}

func (w *worker) addWaiting() bool {
	select {
	case c := <-w.queue:
		w.add(c)
		return true
	default:
		return false
	}
}

func (w *worker) add(c *call) {
	if c.unwanted() {
		c.end(errHungUp)
		return
	}
	limit := min(batchRows, w.maxRows)
	if w.decoder.Len()+c.rows > limit { // small calls do not wait for a large one
		w.flush()
	}
	c.first = w.decoder.Len()
	if err := c.request.decode(w.decoder); err != nil {
		w.decoder.Truncate(c.first)
		c.end(err)
		return
	}
	c.rows = w.decoder.Len() - c.first
	if w.calls = append(w.calls, c); max(w.decoder.Len(), len(w.calls)) >= limit {
		w.flush()
	}
}

func (w *worker) flush() {
	if len(w.calls) == 0 {
		return
	}
	in := w.decoder.NewRecord()
	defer in.Release()
	w.metrics.batchRows.Observe(float64(in.NumRows()))
	w.answer(in, w.calls)
	clear(w.calls)
	w.calls = w.calls[:0]
}

// answer ends each of the calls. If the batch fails, each is tried alone, so that only the one at fault fails.
func (w *worker) answer(in arrow.Record, calls []*call) {
	batch, err := w.score(in, calls)
	if batch.results != nil {
		defer batch.results.Release()
	}
	for i, c := range calls {
		switch {
		case err == nil:
			c.end(c.request.answer(c, &batch))
		case len(calls) == 1:
			c.end(err)
		default:
			own := in.NewSlice(int64(c.first), int64(c.first+c.rows))
			c.first = 0
			w.answer(own, calls[i:i+1])
			own.Release()
		}
	}
}
