package topic

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"unicode/utf8"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/console"
	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/internal/render"
	"github.com/windrowml/windrow/pipeline"
)

const printName = "print"

// Parts lists what a message has beside its value.
func Parts() []string { return []string{"key", "partition", "offset", "time", "headers"} }

func printKind() pipeline.Kind {
	return pipeline.Kind{
		Name: printName, Doc: "Prints a line for each message, in a job with one worker.",
		Fields: []pipeline.Field{
			{Name: "path", Type: pipeline.TypeOutputFile, Default: standardStream, Doc: "Tells the engine that standard output is taken."},
			{Name: "with", Type: pipeline.TypeStrings, Choices: Parts()},
		},
		PlanSink: func(_ context.Context, cfg *pipeline.Config, _ pipeline.Input) (pipeline.SinkPlan, error) {
			out := cfg.Env().Stdout
			p := &printer{out: out, with: cfg.Strings("with"), forTerminal: console.IsTerminal(out)}
			return pipeline.SinkPlan{Open: func(context.Context) (pipeline.Sink, error) { return p, nil }}, nil
		},
	}
}

type printer struct {
	out         io.Writer
	with        []string
	forTerminal bool
	lines       []byte
}

func (p *printer) NewWriter() (pipeline.Writer, error) { return p, nil }
func (p *printer) Flush(context.Context) error         { return nil }
func (p *printer) Close() error                        { return nil }

func (p *printer) Write(context.Context) error {
	_, err := p.out.Write(p.lines)
	p.lines = p.lines[:0]
	return err
}

func (p *printer) Encode(rec arrow.Record) error {
	column := func(name string) arrow.Array { return rec.Column(rec.Schema().FieldIndices(name)[0]) }
	var parts []render.Cell
	for _, name := range p.with {
		values, cell := column(name), render.JSON(column(name))
		parts = append(parts, func(line []byte, row int) []byte {
			if name == "key" {
				return appendBytes(line, "key", "key", bytesAt(values, row))
			}
			return cell(appendName(line, name), row)
		})
	}
	values := column("value")
	for row := range values.Len() {
		value := bytesAt(values, row)
		if len(parts) == 0 {
			p.lines = append(p.appendAlone(p.lines, value), '\n')
			continue
		}
		p.lines = append(p.lines, '{')
		for _, part := range parts {
			p.lines = append(part(p.lines, row), ',')
		}
		p.lines = append(appendValue(p.lines, value), '}', '\n')
	}
	return nil
}

func bytesAt(column arrow.Array, row int) []byte {
	if column.IsNull(row) {
		return nil
	}
	return append([]byte{}, column.(*array.Binary).Value(row)...) // never nil
}

// appendAlone keeps a value's bytes, unless JSON would take several lines or a terminal might obey them.
func (p *printer) appendAlone(line, value []byte) []byte {
	if value == nil {
		return append(line, "null"...)
	}
	if bytes.ContainsAny(value, "\r\n") {
		if compact, ok := appendJSON(nil, value); ok {
			value = compact
		}
	}
	if p.forTerminal {
		return append(line, phrase.Text(string(value))...)
	}
	return append(line, value...)
}

// appendValue gives JSON, other text and binary each a name of its own, so that a reader need not guess.
func appendValue(line, value []byte) []byte {
	if whole, ok := appendJSON(appendName(line, "value"), value); ok {
		return whole
	}
	return appendBytes(line, "value", "value_text", value)
}

func appendJSON(line, value []byte) ([]byte, bool) {
	compact := bytes.NewBuffer(line)
	ok := utf8.Valid(value) && json.Compact(compact, value) == nil
	return compact.Bytes(), ok
}

func appendBytes(line []byte, name, asText string, content []byte) []byte {
	switch {
	case content == nil:
		return append(appendName(line, name), "null"...)
	case utf8.Valid(content) && bytes.IndexByte(content, 0) < 0:
		return render.AppendJSONString(appendName(line, asText), content)
	}
	return render.AppendJSONString(appendName(line, name+"_base64"), base64.StdEncoding.EncodeToString(content))
}

func appendName(line []byte, name string) []byte {
	return append(render.AppendJSONString(line, name), ':')
}
