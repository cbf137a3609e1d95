package csvio

import (
	"bytes"

	"github.com/windrowml/windrow/arrowio/internal/infer"
	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/scalar"
)

// rowReader cuts a record into the fields that are evidence.
type rowReader struct {
	fieldReader
	layout *Layout
	row    [][]byte
	copies []byte // of quoted fields
}

func (l *Layout) newRowReader() rowReader {
	return rowReader{fieldReader: fieldReader{Dialect: l.Dialect}, layout: l}
}

// read returns one trimmed text for each column, valid until the next call, or nil for a record of another shape.
func (r *rowReader) read(b []byte) [][]byte {
	width := len(r.layout.Names)
	if width > 1 && bytes.Equal(b, r.layout.Header) {
		return nil
	}
	r.row, r.copies = r.row[:0], r.copies[:0]
	for i := 0; i <= len(b); i++ {
		f, end, err := r.next(b, i)
		if err != nil || len(r.row) == width && len(f.text) > 0 {
			return nil
		}
		if start := len(r.copies); f.quoted {
			r.copies = append(r.copies, f.text...)
			f.text = r.copies[start:]
		}
		if i = end; len(r.row) < width {
			r.row = append(r.row, bytes.TrimSpace(f.text))
		}
	}
	if len(r.row) < width {
		return nil
	}
	return r.row
}

func (l *Layout) eachRow(records []Record, visit func(row [][]byte, line int64)) {
	reader := l.newRowReader()
	for _, record := range records {
		if row := reader.read(record.Text); row != nil {
			visit(row, record.Line)
		}
	}
}

// Sampler gathers evidence of types from records.
type Sampler struct {
	Table infer.Table
	rowReader
	evidence []*infer.Evidence
}

// NewSampler returns a sampler that knows the layout's columns, and has seen no value yet.
func (l *Layout) NewSampler(dates column.Dates) *Sampler {
	s := &Sampler{Table: infer.Table{Dates: dates}, rowReader: l.newRowReader()}
	for _, name := range l.Names {
		s.evidence = append(s.evidence, s.Table.Column([]byte(name)))
	}
	return s
}

// Add looks at one record. If that has the wrong number of fields, it leaves no evidence.
func (s *Sampler) Add(record []byte, line int64) {
	for i, text := range s.read(record) {
		e := s.evidence[i]
		pointed := s.withPoint(text)
		if e.AddNumber(pointed) {
			continue
		}
		if !e.IsID() && !e.IsText() { // "101,102" is then a list
			if plain, _ := s.undress(text, &s.layout.styles[i]); plain != nil && e.AddNumber(plain) {
				continue
			}
		}
		if _, isNumber := scalar.ParseDecimal(text); isNumber { // under the other decimal mark
			text = pointed
		}
		e.AddBare(text, line)
	}
}
