package endtoend

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/connectors/broker"
	"github.com/windrowml/windrow/connectors/kafka"
	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/model/store"
)

// world is a broker, a directory with the jobs of testdata, and a model store. It needs nothing but Go.
type world struct {
	*testing.T
	dir, brokers, location string
	client                 *kgo.Client
	random                 *rand.Rand
	made                   int

	mu     sync.Mutex
	scores map[string][]score // by topic
}

type score struct {
	ID         int
	Prediction float64
	Version    string `json:"model_version"`
}

func newWorld(t *testing.T, seed uint64) *world {
	testenv.Program(t, "go")
	require.NoError(t, binary.build())
	b, err := broker.Start(broker.Config{Partitions: 2})
	require.NoError(t, err)
	t.Cleanup(b.Close)
	w := &world{T: t, dir: t.TempDir(), brokers: b.Addr(), random: rand.New(rand.NewPCG(seed, 0)), scores: map[string][]score{}}
	w.location = filepath.Join(w.dir, "models")
	require.NoError(t, os.CopyFS(w.dir, os.DirFS("testdata")))
	// One partition keeps a burst of labels together.
	for topic, partitions := range map[string]int{"events": 2, "labels": 2, "labelled": 1, "scores": 1, "own-scores": 1} {
		require.NoError(t, b.CreateTopic(topic, partitions))
	}
	w.client, err = kgo.NewClient(kgo.SeedBrokers(b.Addr()), kgo.ConsumeTopics("scores", "own-scores"), kgo.ProducerLinger(0),
		kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	require.NoError(t, err)
	var reading sync.WaitGroup
	reading.Go(w.readScores)
	t.Cleanup(func() {
		reading.Wait()
		w.client.Close()
	})
	return w
}

func (w *world) readScores() {
	for w.Context().Err() == nil {
		for r := range w.client.PollFetches(w.Context()).RecordsAll() {
			var s score
			assert.NoError(w, json.Unmarshal(r.Value, &s))
			w.mu.Lock()
			w.scores[r.Topic] = append(w.scores[r.Topic], s)
			w.mu.Unlock()
		}
	}
}

func (w *world) scored(topic string) []score {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clip(w.scores[topic])
}

func (w *world) await(what string, done func() bool) {
	w.Helper()
	for start := time.Now(); !done(); time.Sleep(2 * time.Millisecond) {
		require.Less(w, time.Since(start), time.Minute, "waiting for %s", what)
	}
}

// rule gives a row's label, or says that there is no such row.
type rule func(x, y float64) (fraud, exists bool)

func byX(x, _ float64) (fraud, exists bool) { return x > 0, true }
func byY(_, y float64) (fraud, exists bool) { return y > 0, true }

// rows returns the next messages. Each has the features and the label, and so suits every topic.
func (w *world) rows(count int, label rule) (messages []string) {
	for len(messages) < count {
		x, y := w.random.NormFloat64(), w.random.NormFloat64()
		const noise = 0.1
		if fraud, exists := label(x+noise*w.random.NormFloat64(), y+noise*w.random.NormFloat64()); exists {
			messages = append(messages, fmt.Sprintf(`{"id":%d,"serial":%[1]d,"x":%.3f,"y":%.3f,"fraud":%t}`, w.made, x, y, fraud))
			w.made++
		}
	}
	return messages
}

func (w *world) send(topic string, messages []string) {
	var records []*kgo.Record
	for _, message := range messages {
		records = append(records, &kgo.Record{Topic: topic, Value: []byte(message)})
	}
	require.NoError(w, w.client.ProduceSync(w.Context(), records...).FirstErr())
}

// process is a run of a job, with its log.
type process struct {
	*exec.Cmd
	mu  sync.Mutex
	log strings.Builder
}

func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Write(text)
}

func (p *process) logged() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

// start runs a job, through the words of a launcher if there are any.
func (w *world) start(job string, stopAtEnd bool, env []string, launcher ...string) *process {
	words := append(launcher, binary.path, "run", filepath.Join(w.dir, job))
	p := &process{Cmd: exec.CommandContext(w.Context(), words[0], words[1:]...)}
	p.Env = slices.Concat(os.Environ(), []string{"BROKERS=" + w.brokers, "STORE=" + w.location, "STOP_AT_END=" + strconv.FormatBool(stopAtEnd)}, env)
	p.Stderr = io.MultiWriter(p, w.Output())
	require.NoError(w, p.Start())
	w.Cleanup(func() { _ = p.Wait() }) // it has ended, or been killed
	return p
}

// finish runs a job to the end of its topics, and returns its log.
func (w *world) finish(job string, env ...string) string {
	p := w.start(job, true, env)
	require.NoError(w, p.Wait())
	return p.logged()
}

// versions returns the store's state, and requires that every model in it loads.
func (w *world) versions() store.State {
	s, err := store.Open(w.location, store.Scheme{Name: kafka.StoreScheme, Open: func(at string) (store.Backend, error) { return kafka.NewStore(at) }})
	require.NoError(w, err)
	defer s.Close()
	state, err := s.State(w.Context())
	require.NoError(w, err)
	for _, v := range state.Versions {
		if v.Status != store.Refused {
			_, err := s.Load(w.Context(), v)
			require.NoError(w, err)
		}
	}
	return state
}

func (w *world) serving() store.Version {
	v, serves := w.versions().Serving()
	require.True(w, serves)
	return v
}
