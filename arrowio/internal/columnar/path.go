package columnar

import (
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// Find returns the field numbers that lead to a column, through structs if its name has dots, or nil.
func Find(schema *arrow.Schema, name string) ([]int, arrow.DataType) {
	if found := schema.FieldIndices(name); found != nil {
		return found[:1], schema.Field(found[0]).Type
	}
	for i, field := range schema.Fields() {
		n := len(field.Name)
		if parent, ok := field.Type.(*arrow.StructType); ok && len(name) > n && name[:n+1] == field.Name+"." {
			if path, dataType := Find(arrow.NewSchema(parent.Fields(), nil), name[n+1:]); path != nil {
				return append([]int{i}, path...), dataType
			}
		}
	}
	return nil, nil
}

// Extract returns the array at path, null wherever a struct above it is. It is borrowed from rec, whose memory must
// be the garbage collector's.
func Extract(rec arrow.Record, path []int) arrow.Array {
	a := rec.Column(path[0])
	for _, i := range path[1:] {
		parent := a.(*array.Struct)
		if a = parent.Field(i); parent.NullN() == 0 || a.DataType().ID() == arrow.NULL {
			continue
		}
		data := a.Data()
		validity := make([]byte, (data.Offset()+a.Len()+7)/8)
		for row := range parent.Len() {
			bitutil.SetBitTo(validity, data.Offset()+row, parent.IsValid(row) && a.IsValid(row))
		}
		buffers := append([]*memory.Buffer{memory.NewBufferBytes(validity)}, data.Buffers()[1:]...)
		masked := array.NewData(a.DataType(), a.Len(), buffers, data.Children(), array.UnknownNullCount, data.Offset())
		if dictionary, ok := a.(*array.Dictionary); ok {
			masked.SetDictionary(dictionary.Dictionary().Data())
		}
		a = array.MakeFromData(masked)
	}
	return a
}
