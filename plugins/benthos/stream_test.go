package benthos

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	_ "github.com/redpanda-data/benthos/v4/public/components/pure"
	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/require"
)

const patience = time.Minute

func environment(t *testing.T) *service.Environment {
	env := service.NewEnvironment()
	require.NoError(t, Register(env))
	return env
}

// stream is a running Benthos stream, with all that it has put out.
type stream struct {
	t       *testing.T
	produce service.MessageBatchHandlerFunc
	stop    func()

	mu       sync.Mutex
	received []*service.Message
	log      bytes.Buffer
	counts   map[string]int64
}

// start runs processors, given as a YAML list, on four threads.
func start(t *testing.T, processors string, args ...any) *stream {
	s, env := &stream{t: t, counts: map[string]int64{}}, environment(t)
	require.NoError(t, env.RegisterMetricsExporter("test", service.NewConfigSpec(),
		func(*service.ParsedConfig, *service.Logger) (service.MetricsExporter, error) { return s, nil }))
	builder := env.NewStreamBuilder()
	builder.SetLogger(slog.New(slog.NewTextHandler(s, nil)))
	builder.SetThreads(4)
	require.NoError(t, builder.SetMetricsYAML("test: {}"))
	require.NoError(t, builder.AddProcessorYAML("processors: "+fmt.Sprintf(processors, args...)))
	require.NoError(t, builder.AddBatchConsumerFunc(func(_ context.Context, batch service.MessageBatch) error {
		s.locked(func() { s.received = append(s.received, batch...) })
		return nil
	}))
	var err error
	s.produce, err = builder.AddBatchProducerFunc()
	require.NoError(t, err)
	built, err := builder.Build()
	require.NoError(t, err)

	running, ended := context.WithCancel(context.Background())
	var runErr error
	go func() {
		defer ended()
		runErr = built.Run(context.Background())
	}()
	produce := s.produce
	s.produce = func(_ context.Context, batch service.MessageBatch) error { return produce(running, batch) }
	s.stop = sync.OnceFunc(func() {
		stopErr := built.StopWithin(patience)
		<-running.Done()
		require.NoError(t, runErr)
		require.NoError(t, stopErr)
	})
	t.Cleanup(s.stop)
	return s
}

func batchOf(texts []string) (batch service.MessageBatch) {
	for _, text := range texts {
		batch = append(batch, service.NewMessage([]byte(text)))
	}
	return batch
}

// send returns what comes of one batch.
func (s *stream) send(batch service.MessageBatch) []*service.Message {
	require.NoError(s.t, s.produce(s.t.Context(), batch))
	return s.take()
}

// sendSideBySide returns what comes of many batches that are under way at once, in no order.
func (s *stream) sendSideBySide(texts []string, size int) []*service.Message {
	var senders sync.WaitGroup
	for at := 0; at < len(texts); at += size {
		senders.Go(func() {
			if err := s.produce(s.t.Context(), batchOf(texts[at:min(at+size, len(texts))])); err != nil {
				s.t.Error(err)
			}
		})
	}
	senders.Wait()
	return s.take()
}

func (s *stream) take() (received []*service.Message) {
	s.locked(func() { received, s.received = s.received, nil })
	return received
}

// show gives each message's text, and its error if it has one.
func show(messages []*service.Message) (texts []string) {
	for _, message := range messages {
		text, _ := message.AsBytes()
		if err := message.GetError(); err != nil {
			text = fmt.Appendf(nil, "%s ! %v", text, err)
		}
		texts = append(texts, string(text))
	}
	return texts
}

func (s *stream) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *stream) Write(line []byte) (n int, err error) {
	s.locked(func() { n, err = s.log.Write(line) })
	return n, err
}

func (s *stream) logged() (log string) {
	s.locked(func() { log = s.log.String() })
	return log
}

// count adds up the counters whose name and label values, joined by spaces, have all these words.
func (s *stream) count(words ...string) (sum int64) {
	s.locked(func() {
		for key, count := range s.counts {
			for _, word := range words {
				if !strings.Contains(" "+key+" ", " "+word+" ") {
					count = 0
				}
			}
			sum += count
		}
	})
	return sum
}

// metric keeps counts, and drops timings and gauges.
type metric func(int64)

func (m metric) Incr(count int64) { m(count) }
func (metric) Timing(int64)       {}
func (metric) Set(int64)          {}

func (s *stream) NewCounterCtor(name string, _ ...string) service.MetricsExporterCounterCtor {
	return func(values ...string) service.MetricsExporterCounter {
		key := name + " " + strings.Join(values, " ")
		return metric(func(count int64) { s.locked(func() { s.counts[key] += count }) })
	}
}

func (*stream) NewTimerCtor(string, ...string) service.MetricsExporterTimerCtor {
	return func(...string) service.MetricsExporterTimer { return metric(nil) }
}

func (*stream) NewGaugeCtor(string, ...string) service.MetricsExporterGaugeCtor {
	return func(...string) service.MetricsExporterGauge { return metric(nil) }
}

func (*stream) Close(context.Context) error { return nil }
