package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/internal/span"
	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/pipeline"
)

// parseStart returns the timestamp for ListOffsets: logStart, logEnd or milliseconds since 1970.
func parseStart(text string, dates arrowio.DateOptions, now time.Time) (int64, error) {
	text = strings.TrimSpace(text)
	word := strings.ToLower(text)
	switch word {
	case "earliest", "":
		return logStart, nil
	case "latest":
		return logEnd, nil
	}
	if length, ok := strings.CutSuffix(word, " ago"); ok {
		if age, err := span.Parse(strings.TrimSpace(length)); err == nil && age > 0 {
			return max(now.Add(-age).UnixMilli(), 0), nil
		}
	}
	order, _ := scalar.ParseOrder(string(dates.Order)) // one of the setting's choices
	moment, err := scalar.ParseTime([]byte(text), order, dates.Zone)
	at := time.Unix(moment.Seconds, moment.Nanos)
	switch {
	case err != nil && !errors.Is(err, scalar.ErrNotTime):
		return 0, fmt.Errorf("start is %w", err)
	case err != nil:
		return 0, fmt.Errorf(`start must be earliest, latest, a time such as 2026-01-31T09:30:00Z or an age such as "6h ago", not %.80q%s`,
			text, suggest.Hint(word, []string{"earliest", "latest"}))
	case at.After(now):
		return 0, errors.New("start is in the future; check its time zone, or use latest")
	}
	return max(at.UnixMilli(), 0), nil
}

// offsetsAt returns the first offset of each partition whose record has that timestamp or a later one, or else its end.
func (a admin) offsetsAt(ctx context.Context, partitions []pipeline.Partition, timestamp int64) (offsets, error) {
	// The ends come first, so that a record written between the two questions is not passed over.
	found, err := a.listOffsets(ctx, partitions, logEnd)
	if err != nil || timestamp == logEnd {
		return found, err
	}
	timed, err := a.listOffsets(ctx, partitions, timestamp)
	for p, offset := range timed {
		if offset >= 0 {
			found[p] = offset
		}
	}
	return found, err
}
