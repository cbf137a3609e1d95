// Code generated from ../to15 by go generate. DO NOT EDIT.

// Package to18 is one direction of the bridge. The other is the same text with the versions swapped.
package to18

import (
	"reflect"

	to "github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	from "github.com/apache/arrow/go/v15/arrow"
)

// Record returns new headers over a record's buffers.
func Record(record from.Record) (to.Record, error) { //nolint:staticcheck // only the older name is in both versions
	schema, err := Schema(record.Schema())
	if err != nil {
		return nil, err
	}
	columns := make([]to.Array, schema.NumFields())
	for i, column := range record.Columns() {
		data := share(column.Data(), schema.Field(i).Type)
		columns[i] = array.MakeFromData(data)
		data.Release()
		defer columns[i].Release()
	}
	return array.NewRecord(schema, columns, record.NumRows()), nil //nolint:staticcheck // as above
}

func share(data from.ArrayData, t to.DataType) *array.Data {
	buffers := make([]*memory.Buffer, len(data.Buffers()))
	for i, buffer := range data.Buffers() {
		if buffer != nil {
			data.Retain()
			buffers[i] = memory.NewBufferWithAllocator(buffer.Bytes(), lender{data})
			defer buffers[i].Release()
		}
	}
	storage := t
	if extension, ok := t.(to.ExtensionType); ok {
		storage = extension.StorageType()
	}
	var children []to.ArrayData
	if nested, ok := storage.(to.NestedType); ok {
		for i, field := range nested.Fields() {
			children = append(children, share(data.Children()[i], field.Type))
			defer children[i].Release()
		}
	}
	shared := array.NewData(t, data.Len(), buffers, children, data.NullN(), data.Offset())
	if dictionary, ok := storage.(*to.DictionaryType); ok && hasDictionary(data) {
		entries := share(data.Dictionary(), dictionary.ValueType)
		defer entries.Release()
		shared.SetDictionary(entries)
	}
	return shared
}

// hasDictionary is false for an empty array that was given none, whose Dictionary is a nil pointer in an interface.
func hasDictionary(data from.ArrayData) bool { return !reflect.ValueOf(data.Dictionary()).IsNil() }

// lender stands as the allocator of a buffer whose bytes are another array's. It holds that array rather than its
// buffer, since a buffer made from plain bytes counts no references.
type lender struct{ owner from.ArrayData }

func (l lender) Free([]byte) { l.owner.Release() }

func (lender) Allocate(size int) []byte { return make([]byte, size) }

func (lender) Reallocate(size int, old []byte) []byte {
	moved := make([]byte, size)
	copy(moved, old)
	return moved
}
