package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/connectors/internal/dates"
	"github.com/windrowml/windrow/internal/standin"
	"github.com/windrowml/windrow/pipeline"
	"github.com/windrowml/windrow/pipeline/table"
)

// maxUnread bounds the memory of a topic that is all bad, as one in another format is.
const maxUnread = 100_000

var errTableReplaced = errors.New("the topic has been made anew, or has lost records that were yet to be read")

// Table declares the setting "topic": a table in a compacted topic.
func Table() table.Kind {
	decoding := slices.DeleteFunc(decodingFields(), func(f pipeline.Field) bool { return f.Name == "tombstones" })
	return table.Kind{
		Setting: pipeline.Field{
			Name: "topic", Type: pipeline.TypeObject,
			Doc: "A table in a compacted topic. A message replaces the row of its key, and a tombstone deletes it.",
			Fields: slices.Concat([]pipeline.Field{
				brokersField(), tlsField(), saslField(),
				{Name: "name", Type: pipeline.TypeString, Required: true, Doc: "The topic, which must exist."},
			}, decoding, []pipeline.Field{
				{Name: "poll", Type: pipeline.TypeDuration, Default: "250ms", Min: "1ms", Doc: "How often to look for new messages."},
				retryTimeoutField(),
			}),
		},
		Example: `{brokers: ["localhost:9092"], name: merchants, schema: {country: string, risk: float64}}`,
		Plan:    planTable,
	}
}

func planTable(_ context.Context, cfg *pipeline.Config, _ table.Needs) (table.Plan, error) {
	conn, connErr := planConnection(cfg)
	dateOptions, dateErr := dates.Options(cfg)
	settings, topic := sourceSettings{connection: conn}, cfg.String("name")
	schema, err := settings.planDecoding(cfg, dateOptions)
	follow := func(ctx context.Context, to table.Receiver) error {
		t := topicTable{sourceSettings: settings, topicLog: topicLog{topic: topic}, to: to}
		if given, ok := to.(standin.Table); ok {
			return t.standIn(ctx, given)
		}
		return t.follow(ctx, cfg.Duration("poll"))
	}
	plan := table.Plan{Schema: schema, Detail: fmt.Sprintf("topic %s at %s", topic, conn), Keyed: true, Follow: follow}
	if columns := cfg.Schema("key_schema"); columns != nil {
		for _, f := range columns.Fields() {
			plan.Key = append(plan.Key, f.Name)
		}
	}
	return plan, errors.Join(connErr, dateErr, err, checkTopic(cfg, "name", topic))
}

// topicTable reads every partition of a topic, in no group.
type topicTable struct {
	sourceSettings
	topicLog
	to      table.Receiver
	decoder *chunkDecoder
	// unread holds, by key, the messages that are no row. One that a later message replaces is no fault.
	unread map[string]error
}

func (t *topicTable) follow(ctx context.Context, poll time.Duration) (err error) {
	decoder, err := t.newChunkDecoder()
	if err != nil {
		return err
	}
	if t.admin, err = t.newAdmin(); err != nil {
		return err
	}
	defer t.admin.Close()
	t.decoder = decoder.(*chunkDecoder)
	t.decoding.formats.follow(ctx)
	for ready := false; ; {
		if t.next == nil {
			t.to.Begin()
			t.next, t.unread, ready = offsets{}, map[string]error{}, false
		}
		switch err := t.catchUp(ctx); {
		case errors.Is(err, errTableReplaced):
			t.log.Warn("reading the table again", "topic", t.topic, "cause", err)
			t.next = nil
		case err != nil:
			return err
		case !ready:
			ready = t.to.Ready() == nil // a topic that was made anew may have yet to be filled
		}
		if err := sleep(ctx, poll); err != nil {
			return err
		}
	}
}

// catchUp reads each partition to its last committed message.
func (t *topicTable) catchUp(ctx context.Context) error {
	var ends offsets
	activity, before := fmt.Sprintf("read topic %q", t.topic), t.id
	if err := t.retry(ctx, activity, func(ctx context.Context) (err error) { ends, err = t.survey(ctx); return err }); err != nil {
		return err
	}
	if t.id != before && before != [16]byte{} {
		return errTableReplaced
	}
	for p, end := range ends {
		for t.next[p] < end {
			var answer fetched
			var lost bool
			err := t.retry(ctx, activity, func(ctx context.Context) (err error) {
				answer, lost, err = t.fetch(ctx, p)
				return err
			})
			if lost {
				return errTableReplaced
			} else if err != nil {
				return err
			}
			if err := t.apply(answer.records); err != nil {
				return partitionError(p, err)
			}
			if t.next[p] = answer.next; len(t.unread) > maxUnread {
				if err := t.rejectUnread(); err != nil {
					return err
				}
			}
		}
	}
	return t.rejectUnread()
}

func (t *topicTable) rejectUnread() error {
	for _, key := range slices.Sorted(maps.Keys(t.unread)) {
		if err := t.to.Reject([]byte(key), t.unread[key]); err != nil {
			return err
		}
	}
	clear(t.unread)
	return nil
}

// apply takes only the last message of each key, so that their order does not matter.
func (t *topicTable) apply(messages []*kgo.Record) error {
	var values []*kgo.Record
	seen := map[string]bool{}
	for _, m := range slices.Backward(messages) {
		if seen[string(m.Key)] && len(m.Key) > 0 {
			continue
		}
		seen[string(m.Key)] = true
		switch delete(t.unread, string(m.Key)); {
		case len(m.Key) == 0:
			if err := t.to.Reject(nil, t.placed(m.Partition, m.Offset, errors.New("the message has no key"))); err != nil {
				return err
			}
		case m.Value == nil:
			t.to.Delete(m.Key)
		default:
			values = append(values, m)
		}
	}
	if len(values) == 0 {
		return nil
	}
	slices.Reverse(values)
	rows, rejected, err := t.decoder.Decode(&chunk{records: values})
	if err != nil {
		return err
	}
	defer rows.Release()
	for _, bad := range rejected {
		t.unread[string(bad.Key)] = t.placed(values[0].Partition, bad.Offset, bad.Cause)
	}
	keys := make([][]byte, rows.NumRows())
	for i := range keys {
		keys[i] = t.decoder.messages.rows[i].Key
	}
	return t.to.Add(rows, keys)
}

func (t *topicTable) placed(partition int32, offset int64, cause error) error {
	return fmt.Errorf("%s partition %d offset %d: %w", t.topic, partition, offset, cause)
}
