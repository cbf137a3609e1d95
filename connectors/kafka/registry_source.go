package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/internal/registry"
	"github.com/windrowml/windrow/internal/registry/api"
	"github.com/windrowml/windrow/pipeline"
)

func sourceSchemaFields() []pipeline.Field {
	return []pipeline.Field{
		registryField(),
		{
			Name: "schema_file", Type: pipeline.TypeInputFile,
			Doc: "The reader's `.avsc`, `.proto` or JSON Schema file. It gives the columns unless `schema` does, and former names and defaults.",
		},
		{Name: "record_name", Type: pipeline.TypeString, Doc: "Which message of a Protobuf `schema_file` to read. The default is the first."},
		keyFormatField("Format of each message's key, for `key_schema`. A `text` key is read through `metadata`."),
		{
			Name: "key_schema", Type: pipeline.TypeSchema,
			Doc: "Columns to read from each key. A key that is no record fills the only one, whatever its name.",
		},
		{
			Name: "tombstones", Type: pipeline.TypeString, Default: "reject", Choices: []string{"reject", "skip", "keep"},
			Doc: "What to do with a message that has no value: `reject` it as a bad record, `skip` it, or `keep` it as a row of nulls with its key and metadata.",
		},
	}
}

// sourceFormats is what a job can say of decoding beyond a [DecoderConfig]'s own fields. The zero value adds nothing.
type sourceFormats struct {
	client       *api.Client
	cache        *registry.Cache
	values, keys *registry.Input

	keepTombstones bool
	// skippedTombstones is nil unless they are skipped.
	skippedTombstones *pipeline.Counter
}

// planFormats completes a configuration, its columns too if they come from a file.
func planFormats(cfg *pipeline.Config, decoding *DecoderConfig) (err error) {
	f := &decoding.formats
	if f.client, err = planRegistry(cfg); f.client != nil {
		f.cache = registry.NewCache(f.client)
	}
	input := func(format registry.Format, columns string) *registry.Input {
		if format == "" {
			return nil
		}
		return &registry.Input{Format: format, Columns: cfg.Schema(columns), Dates: decoding.Dates, Allocator: decoding.Allocator, Log: cfg.Env().Logger}
	}
	f.values, f.keys = input(registryFormat(cfg, "format"), "schema"), input(registryFormat(cfg, "key_format"), "key_schema")
	err = errors.Join(err,
		refuseUnless(cfg, f.values != nil, "format", "schema_file", "record_name"),
		refuseUnless(cfg, f.keys != nil, "key_format", "key_schema"))
	switch {
	case f.keys != nil && !cfg.IsSet("key_schema"):
		return errors.Join(err, cfg.Errorf("key_format", "key_format needs key_schema, as in key_schema: {card: string}"))
	case f.values != nil && cfg.IsSet("schema_file"):
		err = errors.Join(err, planReader(cfg, f.values))
		decoding.Schema = f.values.Columns
	case f.values != nil && !cfg.IsSet("schema"):
		return errors.Join(err, cfg.Errorf("format", "give the columns as schema or schema_file; `windrow schema --registry URL TOPIC-value` prints them"))
	case !cfg.IsSet("schema"):
		return errors.Join(err, cfg.Errorf("schema", "schema is required"))
	}
	return err
}

func (f *sourceFormats) planTombstones(cfg *pipeline.Config) {
	if f.keepTombstones = cfg.String("tombstones") == "keep"; cfg.String("tombstones") == "skip" {
		f.skippedTombstones = cfg.Tally("", "tombstones skipped")
	}
}

func planReader(cfg *pipeline.Config, in *registry.Input) (err error) {
	if in.Reader, err = registry.ReadFile(in.Format, cfg.String("schema_file"), cfg.String("record_name")); err == nil && in.Columns == nil {
		in.Columns, err = in.Reader.Columns()
	}
	if err != nil {
		return cfg.Errorf("schema_file", "%w", err)
	}
	if err := in.Check(); err != nil {
		return cfg.Errorf("schema", "%w", err)
	}
	return nil
}

// follow keeps a registry that is down from holding up a job that has been told to stop, which cancels ctx.
func (f sourceFormats) follow(ctx context.Context) {
	if f.client != nil {
		context.AfterFunc(ctx, func() { f.client.StopRetrying(); f.client.Close() })
	}
}

var (
	keyFrame   = headerOf(registry.KeyHeader)
	valueFrame = headerOf(registry.ValueHeader)
)

// registryValues gives a registry's decoder the shape of any other.
type registryValues struct{ *registry.Decoder }

func (v registryValues) append(m *kgo.Record) (rows int, err error) {
	var header []byte
	if len(m.Headers) > 0 {
		header = valueFrame(m)
	}
	if err := v.Append(m.Value, header); err != nil {
		return 0, err
	}
	return 1, nil
}

func appendKey(keys *registry.Decoder, m *kgo.Record) error {
	if m.Key == nil {
		keys.AppendNulls()
	} else if err := keys.Append(m.Key, keyFrame(m)); err != nil {
		return fmt.Errorf("key: %w", err)
	}
	return nil
}

// adviseOnFraming adds the likely remedy to the error of a value that was taken for plain.
func adviseOnFraming(err error, m *kgo.Record) error {
	if registry.LooksFramed(m.Value) || valueFrame(m) != nil {
		return fmt.Errorf("%w; the message looks to be in Schema Registry format, so set format to avro, protobuf or json_schema, and registry", err)
	}
	return err
}
