package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/registry"
	"github.com/windrowml/windrow/internal/registry/api"
	"github.com/windrowml/windrow/pipeline"
)

func sinkSchemaFields() []pipeline.Field {
	return []pipeline.Field{
		registryField(),
		{
			Name: "schema_file", Type: pipeline.TypeInputFile,
			Doc: "The `.avsc`, `.proto` or JSON Schema file to write values with. By default a schema is made from the columns.",
		},
		{
			Name: "record_name", Type: pipeline.TypeString,
			Doc: "Full name of the schema that is made, by default `windrow.Row`; or which Protobuf message to write, by default the first.",
		},
		{
			Name: "schema_mode", Type: pipeline.TypeString, Default: string(registry.Register),
			Choices: []string{string(registry.Register), string(registry.Existing), string(registry.Newest)},
			Doc:     "`register` adds the schema to its subject, `existing` needs it to be there, and `latest` writes with the subject's newest schema at the start.",
		},
		{
			Name: "subject_strategy", Type: pipeline.TypeString, Default: string(registry.ByTopic),
			Choices: []string{string(registry.ByTopic), string(registry.ByRecord), string(registry.ByTopicRecord)},
			Doc:     "Whether subjects are `TOPIC-value` and `TOPIC-key`, the record's full name, or `TOPIC-` and that name.",
		},
		{Name: "subject", Type: pipeline.TypeString, Doc: "The subject of the values, in place of what `subject_strategy` gives."},
		{
			Name: "schema_id", Type: pipeline.TypeString, Default: "prefix", Choices: []string{"prefix", "header"},
			Doc: "Where a message names its schema: before the payload, which every client reads, or by GUID in a header.",
		},
		keyFormatField("Format of each message's key. The partition follows the encoded bytes, schema id included."),
		{Name: "key_schema_file", Type: pipeline.TypeInputFile, Doc: "As `schema_file`, for keys."},
		{
			Name: "tombstone", Type: pipeline.TypeString,
			Doc: "A boolean column. Where it is true the message has no value, which deletes its key from a compacted topic.",
		},
	}
}

// sinkFormats is how a sink's keys and values differ from plain ones.
type sinkFormats struct {
	registry       *api.Client
	values, keys   *registry.Output // nil unless in a registry's format
	tombstone      int
	writeTombstone bool
}

func planSinkFormats(cfg *pipeline.Config, s *sinkSettings) (err error) {
	f := &s.formats
	f.registry, err = planRegistry(cfg)
	format, keyFormat := registryFormat(cfg, "format"), registryFormat(cfg, "key_format")
	err = errors.Join(err, f.planTombstone(cfg, s),
		refuseUnless(cfg, format != "", "format", "schema_file", "record_name", "subject"),
		refuseUnless(cfg, keyFormat != "", "key_format", "key_schema_file"),
		refuseUnless(cfg, format != "" || keyFormat != "", "format or key_format", "schema_mode", "subject_strategy", "schema_id"))
	common := registry.Output{
		Input: s.schema, Topic: s.topic, Mode: registry.Mode(cfg.String("schema_mode")),
		Strategy: registry.Strategy(cfg.String("subject_strategy")), InHeader: cfg.String("schema_id") == "header",
	}
	if format != "" {
		f.values = new(common)
		f.values.Format, f.values.Name, f.values.Subject = format, cfg.String("record_name"), cfg.String("subject")
		f.values.Strict = len(s.columns) > 0
		for _, name := range s.columns {
			f.values.Columns = append(f.values.Columns, s.schema.FieldIndices(name)[0])
		}
		for i := 0; len(s.columns) == 0 && i < s.schema.NumFields(); i++ {
			f.values.Columns = append(f.values.Columns, i)
		}
		err = errors.Join(err, planOutput(cfg, f.values, "schema_file", "columns"))
	}
	if keyFormat != "" && s.key == noColumn {
		err = errors.Join(err, cfg.Errorf("key_format", "key_format needs key, the column to write"))
	} else if keyFormat != "" {
		f.keys = new(common)
		f.keys.Format, f.keys.Columns, f.keys.IsKey = keyFormat, []int{s.key}, true
		err = errors.Join(err, planOutput(cfg, f.keys, "key_schema_file", "key"))
	}
	return err
}

func (f *sinkFormats) planTombstone(cfg *pipeline.Config, s *sinkSettings) (err error) {
	if f.writeTombstone = cfg.IsSet("tombstone"); !f.writeTombstone {
		return nil
	}
	switch f.tombstone, err = cfg.Column("tombstone", s.schema, cfg.String("tombstone")); {
	case err != nil:
	case s.schema.Field(f.tombstone).Type.ID() != arrow.BOOL:
		err = cfg.Errorf("tombstone", "column %q is not a boolean", cfg.String("tombstone"))
	case s.key == noColumn:
		err = cfg.Errorf("tombstone", "a tombstone needs a key")
	}
	return err
}

func planOutput(cfg *pipeline.Config, o *registry.Output, fileSetting, columnSetting string) (err error) {
	if cfg.IsSet(fileSetting) {
		if o.Mode == registry.Newest {
			return cfg.Errorf(fileSetting, "schema_mode: latest takes the schema from the registry; remove %s", fileSetting)
		}
		if o.Schema, err = registry.ReadFile(o.Format, cfg.String(fileSetting), o.Name); err != nil {
			return cfg.Errorf(fileSetting, "%w", err)
		}
	}
	if err := o.Plan(); err != nil {
		return cfg.Errorf(columnSetting, "%w", err)
	}
	return nil
}

// open settles the schemas' ids, after which the sink needs the registry no more.
func (f *sinkFormats) open(ctx context.Context) (err error) {
	if f.registry == nil {
		return nil
	}
	defer f.registry.Close()
	if f.keys != nil {
		if f.keys, err = f.keys.Open(ctx, f.registry); err != nil {
			return fmt.Errorf("key: %w", err)
		}
	}
	if f.values != nil {
		f.values, err = f.values.Open(ctx, f.registry)
	}
	return err
}
