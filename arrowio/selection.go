package arrowio

import (
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/suggest"
)

// selection picks the columns to write.
type selection struct {
	output  *arrow.Schema
	indices []int
}

func newSelection(schema *arrow.Schema, names []string) (selection, error) {
	var s selection
	if len(names) == 0 {
		s.indices = inOrder(schema.NumFields())
	}
	for _, name := range names {
		found := schema.FieldIndices(name)
		if found == nil {
			return s, noColumn(name, fieldNames(schema.Fields()))
		}
		s.indices = append(s.indices, found[0])
	}
	fields := make([]arrow.Field, len(s.indices))
	for i, index := range s.indices { // metadata describes the input, so it stays behind
		fields[i] = arrow.Field{Name: schema.Field(index).Name, Type: schema.Field(index).Type, Nullable: true}
	}
	s.output = arrow.NewSchema(fields, nil)
	for _, name := range names {
		if len(s.output.FieldIndices(name)) > 1 {
			return s, fmt.Errorf("column %q is listed twice", name)
		}
	}
	return s, nil
}

func noColumn(name string, known []string) error {
	return fmt.Errorf("no column %q%s", name, suggest.Hint(name, known))
}

func fieldNames(fields []arrow.Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

func (s selection) columns(rec arrow.Record) ([]arrow.Array, error) {
	columns := make([]arrow.Array, len(s.indices))
	for i, index := range s.indices {
		want := s.output.Field(i)
		if index >= int(rec.NumCols()) || rec.ColumnName(index) != want.Name || !arrow.TypeEqual(rec.Column(index).DataType(), want.Type) {
			return nil, fmt.Errorf("the record does not have %q of type %s as column %d", want.Name, TypeName(want), index+1)
		}
		columns[i] = rec.Column(index)
	}
	return columns, nil
}

func (s selection) record(rec arrow.Record) (arrow.Record, error) {
	columns, err := s.columns(rec)
	if err != nil {
		return nil, err
	}
	return array.NewRecord(s.output, columns, rec.NumRows()), nil
}
