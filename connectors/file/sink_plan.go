package file

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/pipeline"
)

// SinkKind declares file_sink.
func SinkKind() pipeline.Kind {
	return pipeline.Kind{
		Name: "file_sink",
		Doc: "Writes a file or standard output. Behind files, it writes `PATH.partial` and renames that over `PATH` once " +
			"the output is whole. Behind Kafka it appends, and syncs before each commit, so a crash can repeat rows but " +
			"loses none; only uncompressed JSON, CSV and TSV can be appended to.",
		Fields: slices.Concat([]pipeline.Field{
			{Name: "path", Type: pipeline.TypeOutputFile, Required: true,
				Doc: "The file, or `\"-\"` for standard output. Missing directories are created."},
			{Name: "columns", Type: pipeline.TypeStrings, Doc: "The columns to write, in order. By default, all."},
		}, formatFields("and else it is `json`, one object a line"), []pipeline.Field{
			{Name: "allow_formulas", Type: pipeline.TypeBool, Default: false,
				Doc: "CSV: write text that a spreadsheet would run as a formula as it is, with no apostrophe before it."},
		}),
		Examples: []string{"file_sink: {path: scores.parquet, columns: [id, prediction]}", `file_sink: {path: "-", format: csv}`},
		PlanSink: planSink,
	}
}

// sinkPlan is a checked file_sink.
type sinkPlan struct {
	path    string
	schema  *arrow.Schema
	options arrowio.WriteOptions
	env     pipeline.Env
}

func planSink(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.SinkPlan, error) {
	path := cfg.String("path")
	e, err := encodingOf(cfg)
	if err = errors.Join(err, e.checkExtension(cfg), checkColumns(cfg, in.Schema)); err != nil {
		return pipeline.SinkPlan{}, err
	}
	e = e.forWriting(path)
	e.csv.AllowFormulas = cfg.Bool("allow_formulas")
	p := sinkPlan{path: path, schema: in.Schema, env: cfg.Env(), options: arrowio.WriteOptions{
		Format: e.format, Compression: e.compression, CSV: e.csv, Columns: cfg.Strings("columns"), Allocator: cfg.Env().Allocator,
	}}
	// Writing no rows shows whether the format can hold these columns, and gives the header of a text file.
	var empty bytes.Buffer
	if err := p.writeEmpty(&empty); err != nil {
		return pipeline.SinkPlan{}, err
	}

	info, statErr := os.Stat(path)
	var plan pipeline.SinkPlan
	var open func(context.Context) (output, error)
	switch {
	case path == standardStream || isDescriptor(path) || statErr == nil && !info.Mode().IsRegular() && !info.IsDir():
		plan.Detail, plan.DurableAtFinish = "streamed", e.format == arrowio.Parquet || e.format == arrowio.ArrowFile
		open = func(ctx context.Context) (output, error) { return openStream(ctx, path, p.env.Stdout, in.Resumes) }
	case statErr == nil && info.IsDir():
		return plan, cfg.Errorf("path", "%s is a directory, not a file", path)
	case (in.Resumes || in.Unbounded) && e.format.IsText() && e.compression == arrowio.Uncompressed:
		plan.Detail, p.options.CSV.NoHeader = "appended to the file", true
		open = func(context.Context) (output, error) {
			return openAppended(path, e, empty.Bytes(), p.env.Logger)
		}
	case in.Resumes && in.Unbounded:
		return plan, cfg.Errorf("path", "%s is safe only once the file is closed, and this input never ends, so nothing "+
			"could be committed; write uncompressed JSON or CSV, or make the source stop at its end", e)
	default:
		plan.Detail, plan.DurableAtFinish = "replaces the file when whole", true
		if in.Resumes {
			plan.Detail = "creates the file when whole"
		}
		open = func(context.Context) (output, error) { return openReplaced(path, in.Resumes, p.env.Logger) }
	}
	plan.Detail = fmt.Sprintf("%s, %s", e, plan.Detail) + describeNested(cfg, e.format, in.Schema)
	plan.Open = func(ctx context.Context) (pipeline.Sink, error) { return p.open(ctx, open) }
	return plan, nil
}

// describeNested says in the plan what becomes of lists, objects and sparse vectors, for which CSV has no form.
func describeNested(cfg *pipeline.Config, format arrowio.Format, schema *arrow.Schema) string {
	var names []string
	for _, field := range schema.Fields() {
		if arrow.IsNested(field.Type.ID()) && (!cfg.IsSet("columns") || slices.Contains(cfg.Strings("columns"), field.Name)) {
			names = append(names, field.Name)
		}
	}
	if len(names) == 0 || format != arrowio.CSV && format != arrowio.TSV {
		return ""
	}
	return "; as JSON text in one field: " + strings.Join(names, ", ")
}

func checkColumns(cfg *pipeline.Config, schema *arrow.Schema) error {
	columns := cfg.Strings("columns")
	if cfg.IsSet("columns") && len(columns) == 0 {
		return cfg.Errorf("columns", "columns: must not be empty; leave it out to write every column")
	}
	var errs []error
	seen := map[string]bool{}
	for _, column := range columns {
		_, err := cfg.Column("columns", schema, column)
		if seen[column] {
			err = cmp.Or(err, cfg.Errorf("columns", "columns: %q is named twice", column))
		}
		seen[column], errs = true, append(errs, err)
	}
	return errors.Join(errs...)
}

func (p sinkPlan) writeEmpty(dst io.Writer) error {
	w, err := arrowio.NewWriter(dst, p.schema, p.options)
	if err != nil {
		return err
	}
	return w.Close()
}

// isDescriptor knows the paths that stand for an open file, which must not be renamed over even if it is a regular one.
func isDescriptor(path string) bool {
	return path == "/dev/stdout" || path == "/dev/stderr" ||
		strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}
