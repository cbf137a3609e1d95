package jobtest

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/cmd/windrow/internal/lines"
	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/internal/standin"
	"github.com/windrowml/windrow/pipeline"
)

const batchMessages = 4096

// firstTime is that of a case's messages until one has a $time.
var firstTime = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)

// producer gives a case's messages the offsets and times that a cluster would.
type producer struct {
	next map[pipeline.Partition]int64
	now  time.Time
}

func partitionOf(m *kgo.Record) pipeline.Partition {
	return pipeline.Partition{Stream: m.Topic, Index: m.Partition}
}

// add appends the message of an entry to the last batch, or to a new one.
func (p *producer) add(batches []standin.Batch, e entry, topic string) ([]standin.Batch, error) {
	m := &kgo.Record{Topic: topic, Timestamp: p.now, Value: e.raw}
	columns, isJSON := e.row.without(parts), e.row != nil
	if isJSON && (e.raw == nil || len(columns) < len(e.row)) {
		m.Value = columns.json()
	}
	for _, part := range e.row {
		if part.name == partValue || part.name == partValueBase64 {
			if isJSON = false; len(columns) > 0 {
				return nil, fmt.Errorf("%s is the whole value, so there can be no column %q", part.name, columns[0].name)
			}
		}
		if err := setPart(m, part); err != nil {
			return nil, fmt.Errorf("%s %w", part.name, err)
		}
	}
	at := partitionOf(m)
	p.now, m.Offset = m.Timestamp, p.next[at]
	p.next[at]++
	if len(batches) > 0 {
		if last := &batches[len(batches)-1]; last.JSON == isJSON && partitionOf(last.Messages[0]) == at && len(last.Messages) < batchMessages {
			last.Messages = append(last.Messages, m)
			return batches, nil
		}
	}
	return append(batches, standin.Batch{Messages: []*kgo.Record{m}, JSON: isJSON}), nil
}

// setPart passes over a column, and over an empty cell for a part that has a default.
func setPart(m *kgo.Record, part member) (err error) {
	if string(part.value) == null && (part.name == partPartition || part.name == partTime) {
		return nil
	}
	switch text := lines.Unquoted(part.value); part.name {
	case partKey:
		m.Key = text
	case partValue:
		m.Value = text
	case partValueBase64:
		if m.Value, err = base64.StdEncoding.DecodeString(string(text)); err != nil {
			return errors.New("is not base64")
		}
	case partTopic:
		m.Topic = cmp.Or(string(text), m.Topic)
	case partPartition:
		index, err := strconv.Atoi(string(text))
		if m.Partition = int32(index); err != nil || index < 0 || index > math.MaxInt32 {
			return errors.New("must be a whole number from 0 up")
		}
	case partTime:
		if m.Timestamp, err = timeOf(text); err != nil {
			return fmt.Errorf("is %w", err)
		}
	case partHeaders:
		headers := rowOfJSON(text)
		if headers == nil && text != nil {
			return errors.New("must be a mapping")
		}
		for _, h := range headers {
			m.Headers = append(m.Headers, kgo.RecordHeader{Key: h.name, Value: lines.Unquoted(h.value)})
		}
	}
	return nil
}

func timeOf(text []byte) (time.Time, error) {
	t, err := scalar.ParseTime(text, scalar.Unstated, nil)
	return time.Unix(t.Seconds, t.Nanos), err
}
