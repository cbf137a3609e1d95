package registry

import (
	"encoding/binary"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/registry/api"
)

func numbered(n uint32) id { return id(binary.BigEndian.AppendUint32([]byte{magicID}, n)) }

func TestAFloodOfUnknownIDsIsPacedAndBoundedAndHarmsNoKnownOne(t *testing.T) {
	var requests atomic.Int64
	listener := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		answer := `{"schema":"\"int\""}`
		if requests.Add(1); r.URL.Path != "/schemas/ids/1" {
			answer = `{"error_code":40403,"message":"Schema not found"}`
			out.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(out, answer)
	}))
	defer listener.Close()
	c := NewCache(api.NewClient(api.Config{URLs: []string{listener.URL}, RetryTimeout: time.Minute}))
	c.gap, c.lag = time.Millisecond, 0
	known, err := c.get(numbered(1))
	require.NoError(t, err)

	const ids, first = 100, 1_000_000
	flood := func(from uint32) {
		for n := range uint32(ids) {
			_, err := c.get(numbered(from + n))
			assert.ErrorIs(t, err, errUnknown)
			again, err := c.get(numbered(1))
			assert.NoError(t, err)
			assert.Same(t, known, again)
		}
	}
	requests.Store(0)
	began := time.Now()
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() { flood(first) })
	}
	workers.Wait()
	assert.EqualValues(t, ids+1, requests.Load(), "once for each id, and again for the first")
	assert.GreaterOrEqual(t, time.Since(began), (ids-1)*c.gap)

	for n := uint32(2 * first); len(c.unknown) < maxUnknown; n++ {
		c.unknown[numbered(n)] = began
	}
	flood(3 * first)
	assert.Len(t, c.unknown, maxUnknown)
}
