package progress

import (
	"context"
	"log/slog"
	"strings"

	"github.com/windrowml/windrow/pipeline"
)

// LogCounts sums up, in a line for each node that has any, the rows that it discarded and its bad values, nulls too.
func LogCounts(stats pipeline.Stats, log *slog.Logger, level slog.Level) {
	for _, node := range stats.Nodes {
		if node.Discarded == 0 && len(node.BadValues) == 0 {
			continue
		}
		attributes := []any{"node", node.Name, "rows", node.RowsIn}
		if node.Discarded > 0 {
			attributes = append(attributes, "discarded", node.Discarded)
		}
		if len(node.BadValues) > 0 {
			counts := make([]string, len(node.BadValues))
			for i, count := range node.BadValues {
				counts[i] = count.String()
			}
			attributes = append(attributes, "values", strings.Join(counts, ", "))
		}
		log.Log(context.Background(), level, "totals", attributes...)
	}
}
