package pipeline

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	badValueLogInterval = time.Minute
	maxCountsLogged     = 10
)

// Cause says why a node could not use a value as it was. A node may have causes of its own: a word or two that read
// well after a number.
type Cause string

// The usual causes. All but CauseNull are logged as warnings.
const (
	CauseNull       Cause = "null"
	CauseUnseen     Cause = "unseen"
	CauseUnparsable Cause = "unparsable"
	CauseEmpty      Cause = "empty"
)

// Counter counts the values of one column that were bad for one cause, in rows that went on all the same.
type Counter struct {
	column string
	cause  Cause
	quiet  bool
	count  atomic.Int64
	node   *badValues
}

// Counter returns the node's counter for a column and a cause, the same one on every call. The engine shows it in
// [Stats] and logs it: at the first count, then at most once a minute, and at the end. Look counters up when planning.
func (c *Config) Counter(column string, cause Cause) *Counter {
	return c.counter(column, cause, cause == CauseNull)
}

// Tally is Counter for what is no fault. It is shown in [Stats], and not logged.
func (c *Config) Tally(column string, cause Cause) *Counter { return c.counter(column, cause, true) }

func (c *Config) counter(column string, cause Cause, quiet bool) *Counter {
	b := &c.scope.badValues
	b.mu.Lock()
	defer b.mu.Unlock()
	key := BadValueCount{Column: column, Cause: cause}
	if b.byKey[key] == nil {
		if b.byKey == nil {
			b.byKey = map[BadValueCount]*Counter{}
		}
		b.byKey[key] = &Counter{column: column, cause: cause, quiet: quiet, node: b}
		b.counters = append(b.counters, b.byKey[key])
	}
	return b.byKey[key]
}

// Add adds a batch's count. Any worker may call it, and zero costs nothing.
func (c *Counter) Add(n int) {
	if n <= 0 {
		return
	}
	if c.count.Add(int64(n)); !c.quiet {
		c.node.unlogged.Store(true)
	}
}

// BadValueCount is the reading of one [Counter].
type BadValueCount struct {
	Column string
	Cause  Cause
	Count  int64
}

// String reads like "merchant: 12 unseen".
func (c BadValueCount) String() string { return fmt.Sprintf("%s: %d %s", c.Column, c.Count, c.Cause) }

// badValues holds one node's counters.
type badValues struct {
	unlogged atomic.Bool
	rows     atomic.Int64 // that the counts are out of; unlike rowsIn, it includes batches under way

	mu       sync.Mutex
	counters []*Counter
	byKey    map[BadValueCount]*Counter // with a Count of zero
	loggedAt time.Time
}

// counts leaves out those that are zero.
func (b *badValues) counts(quietToo bool) []BadValueCount {
	b.mu.Lock()
	defer b.mu.Unlock()
	var counts []BadValueCount
	for _, c := range b.counters {
		if n := c.count.Load(); n > 0 && (quietToo || !c.quiet) {
			counts = append(counts, BadValueCount{Column: c.column, Cause: c.cause, Count: n})
		}
	}
	return counts
}

// due reports whether there is something new to log and the time has come, and if so takes it as logged.
func (b *badValues) due(last bool) bool {
	if !b.unlogged.Load() {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if !last && !b.loggedAt.IsZero() && time.Since(b.loggedAt) < badValueLogInterval {
		return false
	}
	b.loggedAt = time.Now()
	return b.unlogged.Swap(false)
}

// logBadValues logs totals, never values.
func (n *runNode) logBadValues(last bool) {
	b := &n.cfg.scope.badValues
	if !b.due(last) {
		return
	}
	var shown []string
	for _, c := range b.counts(false) {
		shown = append(shown, c.String())
	}
	if more := len(shown) - maxCountsLogged; more > 0 {
		shown = append(shown[:maxCountsLogged], fmt.Sprintf("and %d more", more))
	}
	n.cfg.Env().Logger.Warn("bad values", "counts", strings.Join(shown, ", "), "rows", b.rows.Load())
}
