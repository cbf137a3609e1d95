package serve

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/store"
)

// tinyWith returns the tiny model with another second leaf, so that an empty row scores 10 more than that.
func tinyWith(t *testing.T, leaf int) string {
	return strings.Replace(tinyText(t), "leaf_value=1 2", fmt.Sprintf("leaf_value=1 %d", leaf), 1)
}

func (c client) awaitMetric(t *testing.T, name string, value int) {
	t.Helper()
	eventually(t, func() bool {
		return strings.Contains(c.get("/metrics"), fmt.Sprintf("%s{node=\"score\",role=\"serving\"} %d\n", name, value))
	})
}

func TestNoRequestFailsWhileModelsChange(t *testing.T) {
	o, first, second := tinyOptions(t, "model_version"), tinyText(t), tinyWith(t, 300)
	c := start(t, o)
	reply := func(prediction int, text string) string {
		return fmt.Sprintf(`200 [{"prediction":%d,"model_version":%q},{"prediction":%[1]d,"model_version":%[2]q}]`, prediction, versionOf(text))
	}
	old, next, ask := reply(12, first), reply(310, second), func() string { return c.post("/score", "[{}, {}]") }

	var traffic sync.WaitGroup
	stop, pace := make(chan struct{}), time.NewTicker(time.Millisecond)
	defer traffic.Wait()
	defer close(stop)
	for range 3 {
		traffic.Go(func() {
			for assert.Contains(t, []string{old, next}, ask()) {
				select {
				case <-stop:
					return
				case <-pace.C:
				}
			}
		})
	}
	for i, unfit := range []string{second[:len(second)/2], strings.Replace(second, "size colour", "weight colour", 1)} {
		replaceFile(t, o.Model.Path, unfit)
		c.awaitMetric(t, "windrow_model_refusals_total", i+1)
		assert.Equal(t, old, ask())
	}
	replaceFile(t, o.Model.Path, second)
	eventually(t, func() bool { return ask() == next })
	c.awaitMetric(t, "windrow_model_swaps_total", 1)
	assert.Contains(t, c.get("/v2/models/tiny"), `"versions":["`+versionOf(second)+`"]`)
}

func publish(t *testing.T, to *store.Store, leaf int) store.Version {
	m, err := model.Parse([]byte(tinyWith(t, leaf)), format.Options{})
	require.NoError(t, err)
	version, err := to.Publish(t.Context(), m, store.Entry{Verdict: store.Promoted}, 0)
	require.NoError(t, err)
	return version
}

func TestAStoreIsAwaitedAndFollowed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fraud")
	_, err := Open(t.Context(), optionsFor(path))
	require.ErrorIs(t, err, os.ErrNotExist)
	require.NoError(t, os.Mkdir(path, 0o700))
	c, versions := start(t, optionsFor(path)), store.New(path, store.Directory(path))
	const waiting = `503 {"error":"the store has no model yet"}`
	assert.Equal(t, waiting, c.post("/score", "{}"))
	for _, path := range []string{"/v2/health/ready", "/v2/models/fraud", "/v2/models/fraud/ready"} {
		assert.Equal(t, waiting, c.get(path))
	}
	assert.Equal(t, "503 the store has no model yet", c.get("/readyz"))
	assert.Equal(t, "200 ok", c.get("/healthz"))
	assert.Contains(t, c.get("/metrics"), "\nwindrow_ready 0\n")

	var last store.Version
	for _, leaf := range []int{1, 2} {
		last = publish(t, versions, leaf)
		eventually(t, func() bool { return c.post("/score", "{}") == fmt.Sprintf(`200 {"prediction":%d}`, 10+leaf) })
	}
	assert.Equal(t, "200 ok", c.get("/readyz"))
	assert.Contains(t, c.get("/metrics"), "\nwindrow_ready 1\n")

	pinned := start(t, optionsFor(path+"@1"))
	assert.Equal(t, `200 {"prediction":11}`, pinned.post("/score", "{}"))
	assert.Equal(t, "fraud", pinned.Name)

	require.NoError(t, os.WriteFile(filepath.Join(path, fmt.Sprintf("%06d-%s.windrow", last.Number, last.ID)), []byte("damaged"), 0o600))
	assert.Equal(t, `200 {"prediction":11}`, start(t, optionsFor(path)).post("/score", "{}"))
}
