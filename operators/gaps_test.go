package operators

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/console"
)

func TestAnEmptyFeatureIsReportedOnceWhileTheStreamRuns(t *testing.T) {
	var fields []arrow.Field
	for _, name := range []string{"rare", "never", "no_feature"} {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float64, Nullable: true})
	}
	var log strings.Builder
	w := gapWatch{log: console.NewLogger(&log, slog.LevelInfo), schema: arrow.NewSchema(fields, nil), empty: []int{0, 1}}
	observe := func(rows int, row string) {
		record, _, err := array.RecordFromJSON(memory.DefaultAllocator, w.schema, strings.NewReader("["+strings.Repeat(row+",", rows-1)+row+"]"))
		require.NoError(t, err)
		defer record.Release()
		w.observe(record)
	}
	observe(rowsWatched-1, `{}`)
	assert.Empty(t, log.String())
	observe(1, `{"rare": 1}`)
	warning := log.String()
	assert.Contains(t, warning, "(columns=never rows=1000)")
	observe(1, `{}`)
	w.finish()
	assert.Equal(t, warning, log.String())
}
