package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/registry"
	"github.com/windrowml/windrow/internal/registry/api"
	"github.com/windrowml/windrow/pipeline"
)

// browsePoll is how often a quiet topic is asked for its end.
const browsePoll = 100 * time.Millisecond

var (
	errEnough    = errors.New("enough messages have been read")
	errOvertaken = errors.New("messages were deleted before they were read")
)

// BrowseKind declares kafka_browse, the source behind "windrow consume".
func BrowseKind() pipeline.Kind {
	return pipeline.Kind{
		Name: "kafka_browse",
		Doc: "Reads the committed messages of a topic in no group, and so commits nothing. Its columns are `value`, `key`, " +
			"`partition`, `offset`, `time` and `headers`. With a `registry`, keys and values in its formats become JSON.",
		Fields: []pipeline.Field{
			brokersField(), tlsField(), saslField(), registryField(), retryTimeoutField(),
			{Name: "topic", Type: pipeline.TypeString, Required: true, Doc: "Topic to read."},
			{Name: "start", Type: pipeline.TypeString, Default: "earliest", Doc: "As for `kafka_source`."},
			{Name: "stop_at_end", Type: pipeline.TypeBool, Default: false, Doc: "Finish at the end offsets seen at the start."},
			{Name: "limit", Type: pipeline.TypeInt, Min: 1, Doc: "Finish after this many messages."},
		},
		PlanSource: planBrowser,
	}
}

// browser is a kafka_browse node.
type browser struct {
	connection
	topicLog
	start     int64 // as in sourceSettings
	stopAtEnd bool
	left      int // or negative for no limit
	formats   sourceFormats
	env       pipeline.Env
}

func planBrowser(_ context.Context, cfg *pipeline.Config) (pipeline.SourcePlan, error) {
	conn, err := planConnection(cfg)
	start, startErr := parseStart(cfg.String("start"), arrowio.DateOptions{}, time.Now())
	b := &browser{
		connection: conn, topicLog: topicLog{topic: cfg.String("topic"), next: offsets{}}, env: cfg.Env(),
		start: start, stopAtEnd: cfg.Bool("stop_at_end"), left: cmp.Or(cfg.Int("limit"), -1),
	}
	if err = errors.Join(err, startErr, checkTopic(cfg, "topic", b.topic)); err == nil && cfg.IsSet("registry") {
		var client *api.Client
		client, err = planRegistryClient(cfg)
		b.formats = sourceFormats{client: client, cache: registry.NewCache(client)}
	}
	schema, _ := browsedColumns()
	// Unbounded even if it stops at the end, since nobody counts on its output being whole.
	return pipeline.SourcePlan{Schema: schema, Detail: fmt.Sprintf("%s at %s", b.topic, conn), Unbounded: true, Open: b.open}, err
}

func browsedColumns() (*arrow.Schema, []part) {
	names := []string{"value", "key", "partition", "offset", "time", "headers"}
	parts := []part{bytesPart(func(m *kgo.Record) []byte { return m.Value }), bytesPart(keyOf)}
	for _, name := range names[len(parts):] {
		p, _ := parsePart(name)
		parts = append(parts, p)
	}
	fields := make([]arrow.Field, len(names))
	for i, name := range names {
		fields[i] = arrow.Field{Name: name, Type: parts[i].dataType, Nullable: true}
	}
	return arrow.NewSchema(fields, nil), parts
}

func (b *browser) open(context.Context) (_ pipeline.Source, err error) {
	b.admin, err = b.newAdmin()
	return b, err
}

// Close implements [pipeline.Source].
func (b *browser) Close() error {
	b.admin.Close()
	return nil
}

// Read implements [pipeline.Source].
func (b *browser) Read(ctx context.Context, feed *pipeline.Feed) error {
	b.formats.follow(ctx)
	if err := b.retry(ctx, b.activity(), b.findStart); err != nil {
		return err
	}
	for {
		switch err := b.catchUp(ctx, feed); {
		case errors.Is(err, errEnough):
			return nil
		case errors.Is(err, errOvertaken):
			b.log.Warn("going on from the start of the log", "topic", b.topic, "cause", err)
		case err != nil || b.stopAtEnd:
			return err
		}
		if err := sleep(ctx, browsePoll); err != nil {
			return err
		}
	}
}

func (b *browser) activity() string { return fmt.Sprintf("read topic %q", b.topic) }

func (b *browser) findStart(ctx context.Context) error {
	partitions, missing, err := b.admin.partitions(ctx, []string{b.topic}, false)
	switch {
	case len(missing) > 0 && b.stopAtEnd:
		return unsuitable{errNoTopic}
	case len(missing) > 0:
		b.start = logStart // all that it will hold is new
		return errNoTopic
	case err != nil || b.start == logStart:
		return err
	}
	starts, err := b.admin.offsetsAt(ctx, partitions, b.start)
	if err == nil {
		b.next = starts
	}
	return err
}

// catchUp reads the partitions in order, each to its present end.
func (b *browser) catchUp(ctx context.Context, feed *pipeline.Feed) error {
	var ends offsets
	survey := func(ctx context.Context) (err error) { ends, err = b.survey(ctx); return err }
	before := b.id
	if err := b.retry(ctx, b.activity(), survey); err != nil {
		return err
	}
	if b.id != before && before != [16]byte{} {
		clear(b.next)
		return errOvertaken
	}
	for _, p := range slices.SortedFunc(maps.Keys(ends), func(a, b pipeline.Partition) int { return cmp.Compare(a.Index, b.Index) }) {
		if err := b.readTo(ctx, feed, p, ends[p]); err != nil {
			return err
		}
	}
	return nil
}

func (b *browser) readTo(ctx context.Context, feed *pipeline.Feed, p pipeline.Partition, end int64) error {
	for b.next[p] < end {
		var answer fetched
		var lost bool
		fetch := func(ctx context.Context) (err error) { answer, lost, err = b.fetch(ctx, p); return err }
		if err := b.retry(ctx, b.activity(), fetch); err != nil {
			return err
		} else if lost {
			delete(b.next, p)
			return errOvertaken
		}
		b.next[p] = min(answer.next, end)
		messages := slices.DeleteFunc(answer.records, func(m *kgo.Record) bool { return m.Offset >= end })
		if b.left >= 0 {
			messages = messages[:min(len(messages), b.left)]
			b.left -= len(messages)
		}
		if err := feed.Send(ctx, pipeline.Chunk{Partition: p, Next: b.next[p], Data: messages}); err != nil {
			return err
		}
		if b.left == 0 {
			return errEnough
		}
	}
	return nil
}
