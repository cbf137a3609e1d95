package jobtest

import (
	"context"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/internal/render"
	"github.com/windrowml/windrow/internal/standin"
	"github.com/windrowml/windrow/pipeline"
)

// capture is a sink that keeps, as rows, what the job's own sink would write.
type capture struct {
	schema *arrow.Schema // of the columns that are written
	// clocked names the columns that hold the wall clock's time.
	clocked []string
	// These name columns of the input. Only a Kafka sink has them.
	key, tombstone         string
	headers, headerColumns []string
	own                    standin.Writer // or nil

	encoded, rows []row
}

func tapKind() pipeline.Kind {
	return pipeline.Kind{Name: tapSink, PlanSink: func(context.Context, *pipeline.Config, pipeline.Input) (pipeline.SinkPlan, error) {
		return pipeline.SinkPlan{}, nil
	}}
}

// standInSink keeps a sink's planning, and captures its rows.
func (t *trial) standInSink(kind pipeline.Kind) pipeline.Kind {
	plan := kind.PlanSink
	kind.PlanSink = func(ctx context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.SinkPlan, error) {
		p, err := plan(ctx, cfg, in)
		if err != nil {
			return p, err
		}
		c := &capture{schema: in.Schema}
		if kind.Name != tapSink && len(cfg.Strings("columns")) > 0 {
			var fields []arrow.Field
			for _, name := range cfg.Strings("columns") {
				fields = append(fields, in.Schema.Field(in.Schema.FieldIndices(name)[0]))
			}
			c.schema = arrow.NewSchema(fields, nil)
		}
		if len(in.Upstream("monitor")) > 0 {
			c.clocked = []string{"time"}
		}
		if member, ok := private.Of(cfg).Sink.(standin.Sink); ok {
			c.key, c.tombstone = cfg.String("key"), cfg.String("tombstone")
			c.headers, c.headerColumns = cfg.StringMap("headers")
			c.own, err = member.NewStandInWriter()
		}
		t.captures[cfg.Node()] = c
		private.Of(cfg).Sink, p.Open = nil, func(context.Context) (pipeline.Sink, error) { return c, nil }
		return p, err
	}
	return kind
}

// NewWriter is called once, as there is one worker.
func (c *capture) NewWriter() (pipeline.Writer, error) { return c, nil }
func (c *capture) Flush(context.Context) error         { return nil }
func (c *capture) Close() error                        { return nil }

// Parts is called only for a sink that has outputs, as one for Kafka may.
func (c *capture) Parts() []pipeline.Part { return c.own.Parts() }

func (c *capture) Encode(rec arrow.Record) error {
	var oversized []int32
	if c.own != nil {
		if err := c.own.Encode(rec); err != nil {
			return err
		}
		oversized = c.Parts()[0].Origins
	}
	fields, columns := c.schema.Fields(), make([]arrow.Array, c.schema.NumFields())
	for i, f := range fields {
		columns[i] = columnOf(rec, f.Name)
	}
	for i, r := range rowsOf(fields, columns, int(rec.NumRows())) {
		if !slices.Contains(oversized, int32(i)) {
			c.encoded = append(c.encoded, c.asMessage(r, rec, i))
		}
	}
	return nil
}

func columnOf(rec arrow.Record, name string) arrow.Array {
	return rec.Column(rec.Schema().FieldIndices(name)[0])
}

// asMessage adds the parts that the sink's settings fill.
func (c *capture) asMessage(r row, rec arrow.Record, i int) row {
	text := func(name string) []byte {
		if column := columnOf(rec, name); !render.IsNull(column, i) {
			return render.AppendJSONString(nil, render.AppendText(nil, column, i))
		}
		return []byte(null)
	}
	if c.tombstone != "" {
		if deletes := columnOf(rec, c.tombstone).(*array.Boolean); deletes.IsValid(i) && deletes.Value(i) {
			r = row{{partValue, []byte(null)}}
		}
	}
	if c.key != "" {
		r = append(r, member{partKey, text(c.key)})
	}
	if len(c.headers) > 0 {
		var headers row
		for h, name := range c.headers {
			if value := text(c.headerColumns[h]); string(value) != null {
				headers = append(headers, member{name, value})
			}
		}
		r = append(r, member{partHeaders, headers.json()})
	}
	return r
}

func (c *capture) Write(ctx context.Context) error {
	if c.rows, c.encoded = append(c.rows, c.encoded...), nil; c.own != nil {
		return c.own.Write(ctx)
	}
	return nil
}
