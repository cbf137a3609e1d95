package kafka

import (
	"errors"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/internal/registry"
	"github.com/windrowml/windrow/pipeline"
)

// browseDecoder gives each message a row, whatever it holds.
type browseDecoder struct {
	env      pipeline.Env
	schema   *arrow.Schema
	parts    []part
	viewer   *registry.Viewer // or nil
	warnings reminder
}

// NewDecoder implements [pipeline.Source].
func (b *browser) NewDecoder() (pipeline.Decoder, error) {
	d := &browseDecoder{env: b.env}
	if d.schema, d.parts = browsedColumns(); b.formats.cache != nil {
		d.viewer = registry.NewViewer(b.formats.cache)
	}
	return d, nil
}

func (d *browseDecoder) Decode(data any) (arrow.Record, []pipeline.Rejected, error) {
	messages := data.([]*kgo.Record)
	if len(messages) == 0 {
		return nil, nil, nil
	}
	for _, m := range messages {
		if err := errors.Join(d.show(m, &m.Key, keyFrame(m)), d.show(m, &m.Value, valueFrame(m))); err != nil {
			return nil, nil, err
		}
	}
	columns := make([]arrow.Array, len(d.parts))
	for i, p := range d.parts {
		columns[i] = p.column(d.env.Allocator, messages)
		defer columns[i].Release()
	}
	return array.NewRecord(d.schema, columns, int64(len(messages))), nil, nil
}

// show replaces a key or a value that is in a registry's format. One that cannot be read stays as it is.
func (d *browseDecoder) show(m *kgo.Record, content *[]byte, header []byte) error {
	if *content == nil || header == nil && !registry.LooksFramed(*content) {
		return nil
	}
	if d.viewer == nil {
		if content == &m.Value && d.warnings.due() {
			d.env.Logger.Warn("messages look to be in Schema Registry format; name the registry to read them as JSON")
		}
		return nil
	}
	shown, err := d.viewer.Show(*content, header)
	if _, unavailable := errors.AsType[registry.UnavailableError](err); unavailable {
		return err
	} else if err == nil {
		*content = shown
	} else if d.warnings.due() {
		d.env.Logger.Warn("some messages cannot be decoded, and stay as they are", "partition", m.Partition, "offset", m.Offset, "cause", err)
	}
	return nil
}
