package operators

import (
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
)

// rowsWatched is how many rows a feature may stay empty in before it is reported.
const rowsWatched = 1000

// gapWatch warns once of features that never have a value. A topic's schema is declared, so planning cannot see that
// a key in it is misspelt, and the model would score its nulls without complaint.
type gapWatch struct {
	log    *slog.Logger
	schema *arrow.Schema

	mu   sync.Mutex
	rows int64
	// empty lists the columns that have had no value yet. It is cleared by the warning.
	empty []int
}

func (w *gapWatch) observe(record arrow.Record) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.empty = slices.DeleteFunc(w.empty, func(i int) bool { return record.Column(i).NullN() < record.Column(i).Len() })
	if w.rows += record.NumRows(); w.rows >= rowsWatched {
		w.warn()
	}
}

// finish reports on a run that ended before enough rows had come.
func (w *gapWatch) finish() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.warn()
}

func (w *gapWatch) warn() {
	if w.rows == 0 || len(w.empty) == 0 {
		return
	}
	const most = 10
	var names []string
	for _, i := range w.empty {
		names = append(names, w.schema.Field(i).Name)
	}
	if len(names) > most {
		names = append(names[:most], "...")
	}
	w.log.Warn("features have had no value in any row so far, and are scored as missing; check their spelling in the input",
		"columns", strings.Join(names, ","), "rows", w.rows)
	w.empty = nil
}
