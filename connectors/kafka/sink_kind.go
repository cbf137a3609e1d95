package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/pipeline"
)

const (
	noColumn  = -1
	rawFormat = "raw"
)

var codecs = map[string]kgo.CompressionCodec{
	"none":   kgo.NoCompression(),
	"gzip":   kgo.GzipCompression(),
	"snappy": kgo.SnappyCompression(),
	"lz4":    kgo.Lz4Compression(),
	"zstd":   kgo.ZstdCompression(),
}

// SinkKind declares kafka_sink.
func SinkKind() pipeline.Kind {
	return pipeline.Kind{
		Name: "kafka_sink",
		Doc: "Writes each row as one message. A row counts as written once all in-sync replicas have it, and retries " +
			"neither repeat nor reorder messages. A message that cannot be written fails the job.",
		Fields: append([]pipeline.Field{
			brokersField(), tlsField(), saslField(),
			{
				Name: "topic", Type: pipeline.TypeString, Required: true,
				Doc: "Topic to write. It must exist, unless the cluster creates topics on first use.",
			},
			{
				Name: "format", Type: pipeline.TypeString, Default: string(arrowio.JSON), Choices: append(slices.Clone(messageFormats), rawFormat),
				Doc: "Format of each message's value. With `raw` it is the bytes or the text of the only column, and a null is a tombstone.",
			},
			{
				Name: "columns", Type: pipeline.TypeStrings,
				Doc: "Columns to write, in this order. The default is all of them.",
			},
			{
				Name: "key", Type: pipeline.TypeString,
				Doc: "Column whose bytes or text are the key, which picks the partition as the Java client does. Rows with no key are spread over the partitions.",
			},
			{
				Name: "headers", Type: pipeline.TypeStringMap,
				Doc: "Headers, each named with the column that fills it. A null leaves the header out.",
			},
			{
				Name: "compression", Type: pipeline.TypeString, Default: "none", Choices: []string{"none", "gzip", "snappy", "lz4", "zstd"},
				Doc: "Compression of record batches.",
			},
			{
				Name: "batch_wait", Type: pipeline.TypeDuration, Default: "1ms", Min: "0s", Max: "1s",
				Doc: "How long a message waits for others to share its request. Longer saves CPU, compresses better and adds latency.",
			},
			{
				Name: "max_message_bytes", Type: pipeline.TypeSize, Default: 1 << 20, Min: "1KiB", Max: maxBatchBytes,
				Doc: "Largest message and largest record batch, before compression. It must not exceed the topic's `max.message.bytes`.",
			},
			{
				Name: "oversized", Type: pipeline.TypeString, Default: "fail", Choices: []string{"fail", "route"},
				Doc: "What to do with a row whose message is over `max_message_bytes`: `fail`, or `route` it whole to the output `NODE.oversized`.",
			},
			retryTimeoutField(),
		}, sinkSchemaFields()...),
		Examples: []string{
			`kafka_sink: {brokers: ["localhost:9092"], topic: scores, key: id, columns: [id, prediction]}`,
			`kafka_sink:
  brokers: ["localhost:9092"]
  topic: payments-rejected
  compression: zstd
  headers: {cause: error}`,
		},
		PlanSink: planSink,
	}
}

type headerColumn struct {
	name   string
	column int
}

type sinkSettings struct {
	connection
	topic           string
	codec           kgo.CompressionCodec
	batchWait       time.Duration
	maxMessageBytes int
	roomBytes       int64 // zero means maxUnacknowledged
	routeOversized  bool
	transactor      *transactor // nil unless the sink is exactly once

	schema  *arrow.Schema
	format  arrowio.Format
	columns []string
	key     int // or noColumn
	raw     int // the column of the values, in rawFormat
	headers []headerColumn
	formats sinkFormats
}

func (s sinkSettings) newEncoder() (*arrowio.Encoder, error) {
	if s.formats.values != nil || s.format == rawFormat {
		return nil, nil
	}
	return arrowio.NewEncoder(s.format, s.schema, arrowio.EncodeOptions{Columns: s.columns})
}

func (s *sinkSettings) planRaw(cfg *pipeline.Config) error {
	switch {
	case s.format != rawFormat:
	case len(s.columns) == 1:
		s.raw = s.schema.FieldIndices(s.columns[0])[0]
	case len(s.columns) > 1 || s.schema.NumFields() != 1:
		return cfg.Errorf("format", "format: raw writes one column; name it, as in columns: [value]")
	}
	return nil
}

func planSink(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.SinkPlan, error) {
	conn, err := planConnection(cfg)
	problems := []error{err, checkTopic(cfg, "topic", cfg.String("topic"))}
	column := func(setting, name string) int {
		if !cfg.IsSet(setting) {
			return noColumn
		}
		index, err := cfg.Column(setting, in.Schema, name)
		problems = append(problems, err)
		return index
	}
	s := sinkSettings{
		connection:      conn,
		topic:           cfg.String("topic"),
		codec:           codecs[cfg.String("compression")],
		batchWait:       cfg.Duration("batch_wait"),
		maxMessageBytes: cfg.Int("max_message_bytes"),
		routeOversized:  cfg.String("oversized") == "route",
		schema:          in.Schema,
		format:          arrowio.Format(cfg.String("format")),
		columns:         cfg.Strings("columns"),
		key:             column("key", cfg.String("key")),
	}
	for _, name := range s.columns {
		column("columns", name)
	}
	headers, sources := cfg.StringMap("headers")
	for i, header := range headers {
		s.headers = append(s.headers, headerColumn{name: header, column: column("headers", sources[i])})
	}
	if err := errors.Join(problems...); err != nil {
		return pipeline.SinkPlan{}, err
	}
	if err := errors.Join(s.planRaw(cfg), planSinkFormats(cfg, &s)); err != nil {
		return pipeline.SinkPlan{}, err
	}
	if _, err := s.newEncoder(); err != nil {
		return pipeline.SinkPlan{}, cfg.Errorf("columns", "%v", err)
	}
	var outputs []pipeline.Output
	if s.routeOversized {
		outputs = []pipeline.Output{{Name: "oversized", Schema: in.Schema}}
	}
	planned := &plannedSink{sinkSettings: s, cfg: cfg}
	private.Of(cfg).Sink = planned
	return pipeline.SinkPlan{
		Outputs: outputs,
		Detail:  fmt.Sprintf("%s at %s", s.topic, conn),
		Open:    planned.openSink,
	}, nil
}
