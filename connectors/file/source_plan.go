package file

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/connectors/internal/dates"
	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/pipeline"
)

// SourceKind declares file_source.
func SourceKind() pipeline.Kind {
	return pipeline.Kind{
		Name: "file_source",
		Doc: "Reads a file or standard input from its beginning, on every run. All workers decode it, " +
			"and its rows keep their order.",
		Fields: slices.Concat([]pipeline.Field{
			{Name: "path", Type: pipeline.TypeInputFile, Required: true, Doc: "The file, or `\"-\"` for standard input."},
			{Name: "schema", Type: pipeline.TypeSchema,
				Doc: "The columns to read, and their types. By default both are inferred from the first rows, " +
					"and from the features of the models that follow."},
			{Name: "columns", Type: pipeline.TypeStrings,
				Doc: "Without `schema`: read only those of these columns that the input has, so that no other can fail a row."},
			{Name: "types", Type: pipeline.TypeSchema,
				Doc: "Without `schema`: types that override inference, such as `{zip: string}`. The input must have these columns."},
			{Name: "infer_from", Type: pipeline.TypeString, Default: "start", Choices: []string{"start", "all"},
				Doc: "Without `schema`: the rows that settle the types of text. `all` reads the input twice, and waits for its end."},
		}, formatFields("and else the content"), dates.Fields(), []pipeline.Field{
			{Name: "keep_spaces", Type: pipeline.TypeBool, Default: false, Doc: "CSV: keep the spaces around unquoted text."},
			{Name: "keep_empty_rows", Type: pipeline.TypeBool, Default: false,
				Doc: "CSV: read rows of bare separators at the end as rows of nulls, instead of skipping them with a warning."},
			{Name: "batch_rows", Type: pipeline.TypeInt, Default: 4096, Min: 1, Max: 1 << 20,
				Doc: "The most rows in a batch. Larger batches take more memory."},
		}),
		Examples: []string{
			"file_source: {path: payments.csv.gz, types: {zip: string}}",
			"file_source:\n  path: \"-\"\n  format: json\n  schema: {id: int64, amount: float64}\n  on_error: skip",
		},
		PlanSource: planSource,
	}
}

func planSource(ctx context.Context, cfg *pipeline.Config) (pipeline.SourcePlan, error) {
	options, err := readOptions(cfg)
	if err != nil {
		return pipeline.SourcePlan{}, err
	}
	in, err := newInput(cfg.String("path"), cfg.Env().Stdin)
	if err != nil {
		return pipeline.SourcePlan{}, cfg.Errorf("path", "%w", err)
	}
	s := &source{input: in, options: options, schema: options.Schema, logger: cfg.Env().Logger}
	plan := pipeline.SourcePlan{Open: func(context.Context) (pipeline.Source, error) { return s, nil }}
	// Given a schema, planning need not wait for a stream.
	if s.schema == nil || in.rereadable() {
		if err := s.sample(ctx, cfg); err != nil {
			s.Close()
			return plan, err
		}
	}
	plan.Unread = s.unread
	if plan.Schema = s.schema; options.Schema == nil {
		plan.Detail = "columns inferred from the input"
	}
	return plan, nil
}

func readOptions(cfg *pipeline.Config) (arrowio.ReadOptions, error) {
	e, err := encodingOf(cfg)
	e.csv.KeepSpaces, e.csv.KeepEmptyRows = cfg.Bool("keep_spaces"), cfg.Bool("keep_empty_rows")
	e.csv.DecimalPoint = cfg.IsSet("decimal_comma") && !e.csv.DecimalComma
	dateOptions, dateErr := dates.Options(cfg)
	err = errors.Join(err, dateErr)
	for _, name := range []string{"columns", "types", "infer_from"} {
		if cfg.IsSet("schema") && cfg.IsSet(name) {
			err = errors.Join(err, cfg.Errorf(name, "%s has no effect beside schema, which names every column and type", name))
		}
	}
	return arrowio.ReadOptions{
		Format: e.format, Compression: e.compression, CSV: e.csv, Dates: dateOptions, Allocator: cfg.Env().Allocator,
		Schema: cfg.Schema("schema"), Columns: cfg.Strings("columns"),
		Types: fieldsOf(cfg.Schema("types")), Hints: cfg.Wanted(),
		InferFromAll: cfg.String("infer_from") == "all", ChunkRows: cfg.Int("batch_rows"),
	}, err
}

func fieldsOf(schema *arrow.Schema) []arrow.Field {
	if schema == nil {
		return nil
	}
	return schema.Fields()
}

// sample settles the schema. A file is closed again, so that a plan holds nothing open; a stream keeps its reader.
func (s *source) sample(ctx context.Context, cfg *pipeline.Config) error {
	if err := s.open(ctx); err != nil {
		return cfg.Errorf("path", "%w", err)
	}
	if s.input.rereadable() {
		defer s.Close()
	}
	if s.options.Schema != nil {
		return nil
	}
	s.unread = s.reader.Unread()
	absent, err := s.absentKeys(ctx)
	if err != nil {
		return cfg.Errorf("path", "%w", s.input.wrap(err))
	}
	// A key that no record has must not become a column of nulls, which a model would score without complaint.
	var kept []arrow.Field
	var names []string
	for _, f := range s.reader.Schema().Fields() {
		if !slices.Contains(absent, f.Name) {
			kept, names = append(kept, f), append(names, f.Name)
		}
	}
	s.schema = arrow.NewSchema(kept, nil)
	var errs []error
	for _, f := range s.options.Types {
		if slices.Contains(absent, f.Name) {
			errs = append(errs, cfg.Errorf("types", "%s has the key %q%s", s.describeSearch(), f.Name, suggest.Hint(f.Name, names)))
		}
	}
	if s.options.InferFromAll && s.input.rereadable() { // the run need not read it all twice again
		s.options.InferFromAll, s.options.Types, s.options.Columns, s.plannedNotes = false, kept, names, s.reader.Notes()
	}
	return errors.Join(errs...)
}

// absentKeys lists the wanted JSON keys that the input lacks. A file is searched until each has been seen.
func (s *source) absentKeys(ctx context.Context) ([]string, error) {
	for s.input.rereadable() && !s.options.InferFromAll && len(s.reader.Absent()) > 0 {
		chunk, err := s.reader.Next(ctx)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		rec, _ := chunk.Decode()
		rec.Release()
	}
	return s.reader.Absent(), nil
}

func (s *source) describeSearch() string {
	if s.input.rereadable() {
		return "no record of " + s.input.name
	}
	return "none of the first records of " + s.input.name
}
