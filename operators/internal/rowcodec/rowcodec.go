// Package rowcodec stores single rows of Arrow records as bytes, and builds records from such rows.
//
// A row is a uvarint that numbers its [Layout], and then a value for each column. A value is a uvarint and as many
// bytes, less one; zero stands for null. The bytes are those of Arrow's buffer for a type of fixed width, one byte for a
// boolean, the text or bytes themselves, or the values of a list's items or of a struct's members. Dictionaries are
// stored, and come back, as their values.
//
// Since any value can be skipped without knowing its type, rows outlive changes to the schema: see [Columns].
package rowcodec

import (
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/column"
)

// Layout lists the columns of stored rows.
type Layout []Column

// Column is one column of a layout.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Schema returns the schema of the records that are built from rows of the given one.
func Schema(in *arrow.Schema) (*arrow.Schema, error) {
	fields := in.Fields()
	for i, f := range fields {
		fields[i].Type, fields[i].Nullable = cell.ValueType(f.Type), true
		if !supports(fields[i].Type) {
			return nil, fmt.Errorf("column %q has type %s, which cannot be stored", f.Name, column.TypeName(f))
		}
	}
	return arrow.NewSchema(fields, nil), nil
}

func supports(t arrow.DataType) bool {
	switch t := t.(type) {
	case *arrow.DictionaryType, arrow.ExtensionType:
		return false
	case *arrow.NullType, arrow.FixedWidthDataType, *arrow.StringType, *arrow.BinaryType, *arrow.LargeStringType, *arrow.LargeBinaryType:
		return true
	case *arrow.ListType, *arrow.LargeListType, *arrow.FixedSizeListType, *arrow.MapType, *arrow.StructType:
		return !slices.ContainsFunc(t.(arrow.NestedType).Fields(), func(f arrow.Field) bool { return !supports(f.Type) })
	}
	return false
}

// LayoutOf describes a result of [Schema].
func LayoutOf(schema *arrow.Schema) Layout {
	layout := make(Layout, schema.NumFields())
	for i, f := range schema.Fields() {
		layout[i] = Column{Name: f.Name, Type: column.TypeName(arrow.Field{Type: f.Type})}
	}
	return layout
}

// Columns returns where each stored column goes among the present ones, by name, or -1 if it is gone. Present columns
// that get nothing are null. The error names a column whose type has changed.
func Columns(stored, present Layout) ([]int, error) {
	places := map[string][]int{}
	for i, c := range present {
		places[c.Name] = append(places[c.Name], i)
	}
	targets := make([]int, len(stored))
	for i, c := range stored {
		targets[i] = -1
		if free := places[c.Name]; len(free) > 0 {
			targets[i], places[c.Name] = free[0], free[1:]
			if now := present[free[0]].Type; now != c.Type {
				return nil, fmt.Errorf("column %q was %s and is now %s", c.Name, c.Type, now)
			}
		}
	}
	return targets, nil
}
