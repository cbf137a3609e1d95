package kafka

import (
	"context"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/standin"
	"github.com/windrowml/windrow/pipeline"
)

// standInDecoder has a decoder for either sort of [standin.Batch].
type standInDecoder struct {
	json, own *Decoder
	chunkDecoder
}

func (s *sourceSettings) newStandInDecoder() (d *standInDecoder, err error) {
	d = new(standInDecoder)
	cfg := s.decoding
	if keys := cfg.formats.keys; keys != nil {
		cfg.Schema = arrow.NewSchema(append(cfg.Schema.Fields(), keys.Columns.Fields()...), nil)
	}
	cfg.Format, cfg.formats.values, cfg.formats.keys = arrowio.JSON, nil, nil
	if d.json, err = NewDecoder(cfg); err != nil || s.decoding.formats.client != nil {
		d.own = d.json
		return d, err
	}
	d.own, err = NewDecoder(s.decoding)
	return d, err
}

// NewStandInDecoder implements [standin.Source].
func (p *plannedSource) NewStandInDecoder() (pipeline.Decoder, error) { return p.newStandInDecoder() }

func (d *standInDecoder) prepare(batch standin.Batch) {
	if d.messages = d.own; batch.JSON {
		d.messages = d.json
	}
}

func (d *standInDecoder) Decode(data any) (arrow.Record, []pipeline.Rejected, error) {
	batch := data.(standin.Batch)
	d.prepare(batch)
	return d.chunkDecoder.Decode(&chunk{records: batch.Messages})
}

// standIn is follow for a table whose messages are given.
func (t *topicTable) standIn(ctx context.Context, given standin.Table) error {
	decoder, err := t.newStandInDecoder()
	if err != nil {
		return err
	}
	t.decoder, t.unread = &decoder.chunkDecoder, map[string]error{}
	t.to.Begin()
	for _, batch := range given.Batches() {
		decoder.prepare(batch)
		if err := t.apply(batch.Messages); err != nil {
			return err
		}
	}
	if err := t.rejectUnread(); err != nil {
		return err
	}
	if err := t.to.Ready(); err != nil {
		return err
	}
	<-ctx.Done()
	return ctx.Err()
}

// NewStandInWriter implements [standin.Sink]. A schema that only the registry has is left unchecked.
func (p *plannedSink) NewStandInWriter() (standin.Writer, error) {
	settings := p.sinkSettings
	if f := &settings.formats; f.keys != nil && f.keys.Schema == nil {
		f.keys = nil
	}
	if f := &settings.formats; f.values != nil && f.values.Schema == nil {
		settings.format, f.values = arrowio.JSON, nil
	}
	encoder, err := settings.newEncoder()
	return standInWriter{&writer{sink: &sink{sinkSettings: settings}, encoder: encoder}}, err
}

type standInWriter struct{ *writer }

func (w standInWriter) Write(context.Context) error {
	w.slab, w.pending = nil, nil
	return nil
}
