package operators

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
)

const unseenLogInterval = time.Minute

// unseenWatch reports category names that the model does not know. They score as missing values, which is right for
// a new merchant, and hides a field that has broken upstream. It logs counts, never the names.
type unseenWatch struct {
	log     *slog.Logger
	schema  *arrow.Schema
	columns []int // that feed each feature

	mu     sync.Mutex
	rows   int64
	totals []int64 // by feature
	unsaid bool
	saidAt time.Time
}

// observe adds a batch's counts, by feature.
func (w *unseenWatch) observe(rows int64, counts []int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.rows += rows
	if slices.ContainsFunc(counts, func(n int) bool { return n > 0 }) {
		if w.unsaid = true; w.totals == nil {
			w.totals = make([]int64, len(counts))
		}
		for i, n := range counts {
			w.totals[i] += int64(n)
		}
	}
	if w.unsaid && (w.saidAt.IsZero() || time.Since(w.saidAt) >= unseenLogInterval) {
		w.warn()
	}
}

func (w *unseenWatch) finish() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.unsaid {
		w.warn()
	}
}

func (w *unseenWatch) warn() {
	var counts []string
	for i, total := range w.totals {
		if total > 0 {
			counts = append(counts, fmt.Sprintf("%s:%d", w.schema.Field(w.columns[i]).Name, total))
		}
	}
	w.log.Warn("category names that the model has not seen are scored as missing", "counts", firstFew(counts), "rows", w.rows)
	w.unsaid, w.saidAt = false, time.Now()
}

// firstFew joins a list for a log line.
func firstFew(items []string) string {
	const most = 10
	if len(items) > most {
		items = append(items[:most:most], "...")
	}
	return strings.Join(items, ",")
}
