package operators

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/stretchr/testify/assert"

	"github.com/windrowml/windrow/internal/console"
)

func TestUnseenCategoriesAreReportedOnceAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		schema := arrow.NewSchema([]arrow.Field{{Name: "a", Type: arrow.Null}, {Name: "b", Type: arrow.Null}}, nil)
		w := unseenWatch{log: console.NewLogger(&log, slog.LevelInfo), schema: schema, columns: []int{1, 0}}
		said := func() string {
			defer log.Reset()
			return log.String()
		}
		w.observe(10, []int{0, 0})
		assert.Empty(t, said())
		w.observe(10, []int{2, 0})
		assert.Contains(t, said(), "(counts=b:2 rows=20)")
		w.observe(10, []int{1, 1})
		assert.Empty(t, said())
		time.Sleep(unseenLogInterval)
		w.observe(10, []int{0, 0})
		assert.Contains(t, said(), "(counts=b:3,a:1 rows=40)")
		w.finish()
		assert.Empty(t, said())
		w.observe(10, []int{0, 1})
		w.finish()
		assert.Contains(t, said(), "(counts=b:3,a:2 rows=50)")
	})
}
