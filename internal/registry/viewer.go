package registry

import (
	"fmt"

	"github.com/windrowml/windrow/internal/render"
)

// Viewer shows any message by its writer's schema, with no columns settled beforehand. It is for one goroutine.
type Viewer struct {
	cache    *Cache
	frame    frame
	decoders map[string]*Decoder // by frame
}

// NewViewer returns a viewer.
func NewViewer(cache *Cache) *Viewer { return &Viewer{cache: cache, decoders: map[string]*Decoder{}} }

// Show returns a record as JSON, and any other value as text. Its arguments and errors are as for [Decoder.Append].
func (v *Viewer) Show(message, header []byte) ([]byte, error) {
	named := header
	if header == nil {
		named = message
	}
	writer, err := v.writer(named)
	switch {
	case err != nil:
		return nil, err
	case writer.Format == JSONSchema && header == nil:
		return message[v.frame.size:], nil
	case writer.Format == JSONSchema:
		return message, nil
	}
	d, err := v.decoder(string(named[:v.frame.size]), writer)
	if err == nil {
		err = d.Append(message, header)
	}
	if err != nil {
		return nil, err
	}
	row := d.NewRecord()
	defer row.Release()
	if writer.Name() == "" && row.NumCols() == 1 {
		return render.AppendText([]byte{}, row.Column(0), 0), nil
	}
	return render.Object(render.Keys(d.Columns.Fields()), row.Columns())(nil, 0), nil
}

// writer parses the frame twice, as only the schema tells whether indexes follow its id.
func (v *Viewer) writer(named []byte) (Schema, error) {
	if err := v.frame.parse(named, Avro); err != nil {
		return Schema{}, err
	}
	i := id(named[:v.frame.idSize])
	e, err := v.cache.get(i)
	if err != nil {
		return Schema{}, err
	} else if e.err != nil {
		return Schema{}, fmt.Errorf("schema %s cannot be used: %w", i, e.err)
	}
	writer := *e.schema
	if err := v.frame.parse(named, writer.Format); err != nil || writer.file == nil {
		return writer, err
	}
	if writer.message = writer.file.At(v.frame.indexes); writer.message == nil {
		return writer, fmt.Errorf("schema %s: %w", i, errIndexes)
	}
	return writer, nil
}

func (v *Viewer) decoder(frame string, writer Schema) (*Decoder, error) {
	if d := v.decoders[frame]; d != nil {
		return d, nil
	}
	columns, err := writer.Columns()
	if err != nil {
		return nil, err
	}
	d, err := Input{Format: writer.Format, Columns: columns}.NewDecoder(v.cache)
	if err == nil {
		put(v.decoders, maxPrograms, frame, d)
	}
	return d, err
}
