package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/connectors/internal/dates"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/internal/registry"
	"github.com/windrowml/windrow/pipeline"
)

var messageFormats = append([]string{string(arrowio.JSON), string(arrowio.CSV), string(arrowio.TSV), string(arrowio.Arrow)}, registry.Formats()...)

// SourceKind declares kafka_source.
func SourceKind() pipeline.Kind {
	return pipeline.Kind{
		Name: "kafka_source",
		Doc: "Reads topics as a member of a consumer group. Offsets are committed only once every sink has " +
			"acknowledged the rows, so a crash can repeat rows but never loses one. Aborted transactions are left out.",
		Fields: slices.Concat([]pipeline.Field{
			brokersField(), tlsField(), saslField(),
			{
				Name: "topics", Type: pipeline.TypeStrings,
				Doc: "Topics to read. One that does not exist yet is awaited. Either this or `topic_pattern` is required.",
			},
			{
				Name: "topic_pattern", Type: pipeline.TypeString,
				Doc: "A regular expression. Every topic whose whole name matches is read, those created later too.",
			},
			{
				Name: "group", Type: pipeline.TypeString, Required: true,
				Doc: "Consumer group. Processes in one group share the partitions.",
			},
			{
				Name: "start", Type: pipeline.TypeString, Default: "earliest",
				Doc: "Where the group begins in a topic that it has never read: `earliest`, `latest`, a time, or an age such as `6h ago`. " +
					"A partition added later is always read from its start.",
			},
			{
				Name: "aged_out", Type: pipeline.TypeString, Default: "fail", Choices: []string{"fail", "earliest"},
				Doc: "What to do when Kafka has deleted records before the group read them: `fail`, or warn and go on from the `earliest` that is left.",
			},
			{
				Name: "stop_at_end", Type: pipeline.TypeBool, Default: false,
				Doc: "Finish when the group has reached the end offsets seen at the start, as a backfill does.",
			},
		}, decodingFields(), []pipeline.Field{
			{
				Name: "batch_rows", Type: pipeline.TypeInt, Default: 4096, Min: 1, Max: 1 << 20,
				Doc: "A batch closes at this many messages.",
			},
			{
				Name: "batch_bytes", Type: pipeline.TypeSize, Default: "1MiB", Min: 1, Max: "256MiB",
				Doc: "A batch closes at this many bytes of messages.",
			},
			{
				Name: "batch_wait", Type: pipeline.TypeDuration, Default: "1ms", Min: "0s", Max: "1m",
				Doc: "A batch closes at the latest this long after its first message. Longer saves CPU on a quiet topic and adds latency.",
			},
			{
				Name: "session_timeout", Type: pipeline.TypeDuration, Default: "30s", Min: "500ms", Max: "1h",
				Doc: "How long the group waits for a silent member before others take its partitions. Brokers usually allow 6s to 30m.",
			},
			retryTimeoutField(),
		}),
		Examples: []string{
			`kafka_source:
  brokers: ["localhost:9092"]
  topics: [payments]
  group: fraud
  schema: {id: string, amount: float64, at: timestamp}
  metadata: {card: key, trace: header.trace-id}`,
		},
		PlanSource: planSource,
	}
}

type sourceSettings struct {
	connection
	topics         []string
	group          string
	pattern        *topicPattern
	start          int64 // logStart, logEnd or a timestamp
	skipAgedOut    bool
	stopAtEnd      bool
	sessionTimeout time.Duration
	batch          batchLimits
	decoding       DecoderConfig
	// These are set when the whole job has been planned.
	aloneFor   string      // why the source cannot share its partitions
	transactor *transactor // nil unless the job commits in transactions
}

func planSource(_ context.Context, cfg *pipeline.Config) (pipeline.SourcePlan, error) {
	conn, err := planConnection(cfg)
	dateOptions, dateErr := dates.Options(cfg)
	problems := []error{err, dateErr}
	s := sourceSettings{
		connection:     conn,
		topics:         slices.Compact(slices.Sorted(slices.Values(splitList(cfg.Strings("topics"))))),
		group:          cfg.String("group"),
		skipAgedOut:    cfg.String("aged_out") == "earliest",
		stopAtEnd:      cfg.Bool("stop_at_end"),
		sessionTimeout: cfg.Duration("session_timeout"),
		batch:          batchLimits{rows: cfg.Int("batch_rows"), bytes: cfg.Int("batch_bytes"), wait: cfg.Duration("batch_wait")},
	}
	if s.start, err = parseStart(cfg.String("start"), dateOptions, time.Now()); err != nil {
		problems = append(problems, cfg.Errorf("start", "%v", err))
	}
	s.pattern, err = planPattern(cfg, s.topics)
	problems = append(problems, err)
	for _, topic := range s.topics {
		problems = append(problems, checkTopic(cfg, "topics", topic))
	}
	if strings.TrimSpace(s.group) == "" {
		problems = append(problems, cfg.Errorf("group", "the group needs a name"))
	}
	schema, err := s.planDecoding(cfg, dateOptions)
	s.decoding.formats.planTombstones(cfg)
	problems = append(problems, err)
	if err := errors.Join(problems...); err != nil {
		return pipeline.SourcePlan{}, err
	}
	planned := &plannedSource{sourceSettings: s, cfg: cfg}
	private.Of(cfg).Source = planned
	return pipeline.SourcePlan{
		Schema:    schema,
		Detail:    fmt.Sprintf("%s at %s, as group %s", s.subject(), conn, s.group),
		Unbounded: !s.stopAtEnd,
		Resumes:   true,
		Timed:     true,
		Open:      planned.openSource,
	}, nil
}

// decodingFields declares how messages become rows, for a source and for a table.
func decodingFields() []pipeline.Field {
	return slices.Concat([]pipeline.Field{
		{
			Name: "format", Type: pipeline.TypeString, Default: string(arrowio.JSON), Choices: messageFormats,
			Doc: "Format of each message's value. CSV and TSV have no header, and their fields are in the order of `schema`.",
		},
		{
			Name: "schema", Type: pipeline.TypeSchema,
			Doc: "Columns to read from each message's value, and their types. Required unless `schema_file` is given.",
		},
	}, sourceSchemaFields(), dates.Fields(), []pipeline.Field{
		{
			Name: "metadata", Type: pipeline.TypeStringMap,
			Doc: "Further columns, each named with the part of the message that fills it: `" + strings.Join(partNames(), "`, `") + "`.",
		},
	})
}

// planDecoding reads the settings of [decodingFields], and returns the schema of the rows.
func (s *sourceSettings) planDecoding(cfg *pipeline.Config, dateOptions arrowio.DateOptions) (*arrow.Schema, error) {
	s.decoding = DecoderConfig{
		Format: arrowio.Format(cfg.String("format")), Schema: cfg.Schema("schema"), Dates: dateOptions,
		Allocator: cfg.Env().Allocator,
	}
	if err := planFormats(cfg, &s.decoding); err != nil {
		return nil, err
	}
	// Trying the schema alone first puts each error on the right line.
	decoder, err := NewDecoder(s.decoding)
	if err != nil {
		return nil, cfg.Errorf("schema", "%v", err)
	}
	if columns, parts := cfg.StringMap("metadata"); len(columns) > 0 {
		for i, column := range columns {
			s.decoding.Metadata = append(s.decoding.Metadata, MetadataColumn{Name: column, Part: parts[i]})
		}
		if decoder, err = NewDecoder(s.decoding); err != nil {
			return nil, cfg.Errorf("metadata", "%v", err)
		}
	}
	return decoder.Schema(), nil
}
