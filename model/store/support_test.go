package store_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/connectors/kafka"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/store"
)

var brokers = flag.String("brokers", "", "create topics in the cluster at this HOST:PORT, in place of a fake one")

// place is where one test's store is.
type place struct {
	*testing.T
	location string
}

// onBothBackends gives the topic messages smaller than a model, and compacts it all the while, tombstones included.
func onBothBackends(t *testing.T, test func(place)) {
	t.Parallel()
	t.Run("directory", func(t *testing.T) { test(place{t, filepath.Join(t.TempDir(), "models", "fraud")}) })
	t.Run("topic", func(t *testing.T) {
		if *brokers != "" {
			test(place{t, fmt.Sprintf("kafka://%s/windrow-test-%x", *brokers, rand.Uint64())})
			return
		}
		cluster, err := kfake.NewCluster(kfake.NumBrokers(2))
		require.NoError(t, err)
		t.Cleanup(cluster.Close)
		settings := map[string]string{"cleanup.policy": "compact", "max.message.bytes": "8192", "delete.retention.ms": "0"}
		require.NoError(t, cluster.CreateTopic("models", 1, settings))
		var compactor sync.WaitGroup
		t.Cleanup(compactor.Wait)
		compactor.Go(func() {
			for t.Context().Err() == nil {
				cluster.Compact()
				time.Sleep(20 * time.Millisecond)
			}
		})
		test(place{t, "kafka://" + cluster.ListenAddrs()[0] + "/models"})
	})
}

func openBackend(location string) (store.Backend, error) {
	if store.IsDirectory(location) {
		return store.Directory(location), nil
	}
	return kafka.NewStore(location)
}

// backend shares nothing with any other, as if it were in another process.
func (p place) backend() store.Backend {
	backend, err := openBackend(p.location)
	require.NoError(p, err)
	p.Cleanup(func() { require.NoError(p, backend.Close()) })
	return backend
}

func (p place) open() *store.Store { return store.New("models", p.backend()) }

// hooked returns a store that calls a function before and after each write. An error takes the write's place, or follows it.
func (p place) hooked(hook func(step string) error) *store.Store {
	return store.New("models", hookedBackend{p.backend(), hook})
}

type hookedBackend struct {
	store.Backend
	hook func(step string) error
}

func (b hookedBackend) around(step string, write func() error) error {
	err := b.hook("before " + step)
	if err == nil {
		err = write()
	}
	if err == nil {
		err = b.hook("after " + step)
	}
	return err
}

func (b hookedBackend) Put(ctx context.Context, name string, content []byte) error {
	return b.around("put", func() error { return b.Backend.Put(ctx, name, content) })
}

func (b hookedBackend) Delete(ctx context.Context, name string) error {
	return b.around("delete", func() error { return b.Backend.Delete(ctx, name) })
}

func (b hookedBackend) SwapIndex(ctx context.Context, old, next []byte) (swapped bool, err error) {
	err = b.around("swap", func() error {
		swapped, err = b.Backend.SwapIndex(ctx, old, next)
		return err
	})
	return swapped && err == nil, err
}

// onceAt returns a hook that runs a function at the first step of a name.
func onceAt(step string, do func()) func(string) error {
	var once sync.Once
	return func(now string) error {
		if now == step {
			once.Do(do)
		}
		return nil
	}
}

// numberedModel has n as its base margin, and about 10 KB of noise.
func numberedModel(n int) *model.Model {
	e, err := boost.New(boost.Spec{Features: []boost.Feature{{Name: "x"}}, Base: []float64{float64(n)}, Weights: []float64{1}})
	if err != nil {
		panic(err)
	}
	noise := make([]byte, 7000)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(noise)
	note, _ := json.Marshal(noise)
	m, err := model.NewBundle(model.Bundle{Ensemble: e, Lineage: model.Lineage{
		Command: strconv.Itoa(n), Notes: map[string]json.RawMessage{"noise": note},
	}})
	if err != nil {
		panic(err)
	}
	return m
}

func entry(n int, verdict store.Status) store.Entry {
	return store.Entry{Verdict: verdict, Reason: strconv.Itoa(n)}
}

func (p place) publish(s *store.Store, n int, verdict store.Status) store.Version {
	p.Helper()
	v, err := s.Publish(p.Context(), numberedModel(n), entry(n, verdict), 0)
	require.NoError(p, err)
	return v
}

// whole checks, as a new reader, that every version is the model that its reason names.
func (p place) whole() store.State {
	p.Helper()
	s := p.open()
	state, err := s.State(p.Context())
	require.NoError(p, err)
	for _, v := range state.Versions {
		if v.ID != "" {
			m, err := s.Load(p.Context(), v)
			require.NoError(p, err)
			parts, _ := m.Bundle()
			require.Equal(p, v.Reason, parts.Lineage.Command)
		}
	}
	return state
}

// tidy checks that there are no files but the versions'.
func (p place) tidy() {
	p.Helper()
	var want []string
	for _, v := range p.whole().Versions {
		if v.ID != "" {
			want = append(want, fmt.Sprintf("%06d-%s.windrow", v.Number, v.ID))
		}
	}
	names, err := p.backend().Names(p.Context())
	require.NoError(p, err)
	require.Equal(p, want, names)
}

// summary reads like "1 2:rolled_back 3* held", where the star serves and a bare number is promoted.
func summary(state store.State) (text string) {
	serving, _ := state.Serving()
	challenger, _ := state.Challenger()
	for _, v := range state.Versions {
		switch text += " " + strconv.Itoa(v.Number); {
		case v.Number == serving.Number:
			text += "*"
		case v.Number == challenger.Number:
			text += ":challenger"
		case v.Status != store.Promoted:
			text += ":" + string(v.Status)
		}
	}
	if state.Hold != nil {
		text += " held"
	}
	return text[min(1, len(text)):]
}
