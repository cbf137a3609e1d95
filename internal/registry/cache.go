package registry

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/windrowml/windrow/internal/registry/api"
)

const (
	// These bound the memory of a stream that keeps naming other schemas.
	maxKnown, maxUnknown = 1000, 10_000
	// lookupGap bounds the load on the registry. A message waits for its turn, as refusing it might refuse a good one.
	lookupGap = 10 * time.Millisecond
	// unknownFor is how long an id is taken to be unknown before the registry is asked again.
	unknownFor = time.Minute
	// replicaLag is the wait before asking again for an id that is the first unknown one in a while. It may be so new
	// that the instance which answered has not heard of it.
	replicaLag = time.Second
)

// entry is a schema, or why no message with its id can be read.
type entry struct {
	schema *Schema
	err    error
	// warned holds the warnings about the schema that some worker has logged.
	warned sync.Map
}

// Cache holds the schemas that a source's messages have named. It is safe for concurrent use.
type Cache struct {
	client   *api.Client
	gap, lag time.Duration

	mu      sync.Mutex
	known   map[id]*entry
	unknown map[id]time.Time

	// asking is held during a lookup, so that workers who meet a new id together ask once.
	asking              sync.Mutex
	lastAsked, lastMiss time.Time
	failure             error
}

// NewCache returns an empty cache.
func NewCache(client *api.Client) *Cache {
	return &Cache{client: client, gap: lookupGap, lag: replicaLag, known: map[id]*entry{}, unknown: map[id]time.Time{}}
}

var errUnknown = errors.New("the registry has no schema with the id that the message names")

func (c *Cache) cached(i id) (*entry, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if since, ok := c.unknown[i]; ok && time.Since(since) < unknownFor {
		return nil, fmt.Errorf("%w, %s", errUnknown, i)
	}
	return c.known[i], nil
}

func (c *Cache) get(i id) (*entry, error) {
	if e, err := c.cached(i); e != nil || err != nil {
		return e, err
	}
	c.asking.Lock()
	defer c.asking.Unlock()
	if e, err := c.cached(i); e != nil || err != nil {
		return e, err
	}
	if c.failure == nil {
		c.failure = c.load(i)
	}
	if c.failure != nil { // the job is failing, so other workers need not wait as long again
		return nil, c.failure
	}
	return c.cached(i)
}

// load stores what the registry says of an id, or returns an [UnavailableError].
func (c *Cache) load(i id) error {
	found, err := c.ask(i, c.gap)
	if api.IsMissing(err) && time.Since(c.lastMiss) > unknownFor {
		found, err = c.ask(i, c.lag)
	}
	e := new(entry)
	if err == nil {
		e.schema, e.err = Resolve(context.Background(), found, c.client.Follow)
	} else if !api.IsMissing(err) {
		return UnavailableError{err}
	}
	if _, unavailable := errors.AsType[UnavailableError](e.err); unavailable {
		return e.err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		c.lastMiss = time.Now()
		put(c.unknown, maxUnknown, i, c.lastMiss)
	} else {
		put(c.known, maxKnown, i, e)
	}
	return nil
}

func (c *Cache) ask(i id, gap time.Duration) (api.Schema, error) {
	time.Sleep(gap - time.Since(c.lastAsked))
	defer func() { c.lastAsked = time.Now() }()
	// A worker has no context. The client's timeouts and StopRetrying bound the wait.
	if i[0] == magicGUID {
		return c.client.ByGUID(context.Background(), i.String())
	}
	return c.client.ByID(context.Background(), i.number())
}

// put drops any one entry of a full map.
func put[K comparable, V any](m map[K]V, limit int, key K, value V) {
	for other := range m {
		if len(m) < limit {
			break
		}
		delete(m, other)
	}
	m[key] = value
}
