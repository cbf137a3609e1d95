package to15

import (
	"fmt"

	from "github.com/apache/arrow-go/v18/arrow"
	to "github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/endian"
)

// Schema converts a schema. Its error names the column whose type has no counterpart.
func Schema(schema *from.Schema) (*to.Schema, error) {
	var c converter
	fields := make([]to.Field, schema.NumFields())
	for i := range fields {
		if fields[i] = c.field(schema.Field(i)); c.err != nil {
			return nil, fmt.Errorf("column %q: %w", fields[i].Name, c.err)
		}
	}
	described := metadata(schema.Metadata())
	return to.NewSchemaWithEndian(fields, &described, endian.Endianness(schema.Endianness())), nil
}

func metadata(m from.Metadata) to.Metadata { return to.NewMetadata(m.Keys(), m.Values()) }

// plainTypes have no parameters.
var plainTypes = map[from.Type]to.DataType{
	from.NULL:                    to.Null,
	from.BOOL:                    to.FixedWidthTypes.Boolean,
	from.INT8:                    to.PrimitiveTypes.Int8,
	from.INT16:                   to.PrimitiveTypes.Int16,
	from.INT32:                   to.PrimitiveTypes.Int32,
	from.INT64:                   to.PrimitiveTypes.Int64,
	from.UINT8:                   to.PrimitiveTypes.Uint8,
	from.UINT16:                  to.PrimitiveTypes.Uint16,
	from.UINT32:                  to.PrimitiveTypes.Uint32,
	from.UINT64:                  to.PrimitiveTypes.Uint64,
	from.FLOAT16:                 to.FixedWidthTypes.Float16,
	from.FLOAT32:                 to.PrimitiveTypes.Float32,
	from.FLOAT64:                 to.PrimitiveTypes.Float64,
	from.STRING:                  to.BinaryTypes.String,
	from.LARGE_STRING:            to.BinaryTypes.LargeString,
	from.STRING_VIEW:             to.BinaryTypes.StringView,
	from.BINARY:                  to.BinaryTypes.Binary,
	from.LARGE_BINARY:            to.BinaryTypes.LargeBinary,
	from.BINARY_VIEW:             to.BinaryTypes.BinaryView,
	from.DATE32:                  to.FixedWidthTypes.Date32,
	from.DATE64:                  to.FixedWidthTypes.Date64,
	from.INTERVAL_MONTHS:         to.FixedWidthTypes.MonthInterval,
	from.INTERVAL_DAY_TIME:       to.FixedWidthTypes.DayTimeInterval,
	from.INTERVAL_MONTH_DAY_NANO: to.FixedWidthTypes.MonthDayNanoInterval,
}

// converter goes on past a type that it cannot convert, with the null type in its place, and keeps the first cause.
type converter struct{ err error }

func (c *converter) fail(format string, args ...any) to.DataType {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
	return to.Null
}

func (c *converter) field(f from.Field) to.Field {
	return to.Field{Name: f.Name, Type: c.dataType(f.Type), Nullable: f.Nullable, Metadata: metadata(f.Metadata)}
}

func (c *converter) fields(nested from.NestedType) (fields []to.Field) {
	for _, f := range nested.Fields() {
		fields = append(fields, c.field(f))
	}
	return fields
}

func (c *converter) dataType(t from.DataType) to.DataType {
	if plain, ok := plainTypes[t.ID()]; ok {
		return plain
	}
	switch t := t.(type) {
	case *from.FixedSizeBinaryType:
		return &to.FixedSizeBinaryType{ByteWidth: t.ByteWidth}
	case *from.TimestampType:
		return &to.TimestampType{Unit: to.TimeUnit(t.Unit), TimeZone: t.TimeZone}
	case *from.Time32Type:
		return &to.Time32Type{Unit: to.TimeUnit(t.Unit)}
	case *from.Time64Type:
		return &to.Time64Type{Unit: to.TimeUnit(t.Unit)}
	case *from.DurationType:
		return &to.DurationType{Unit: to.TimeUnit(t.Unit)}
	case *from.Decimal128Type:
		return &to.Decimal128Type{Precision: t.Precision, Scale: t.Scale}
	case *from.Decimal256Type:
		return &to.Decimal256Type{Precision: t.Precision, Scale: t.Scale}
	case *from.DictionaryType:
		return &to.DictionaryType{IndexType: c.dataType(t.IndexType), ValueType: c.dataType(t.ValueType), Ordered: t.Ordered}
	case from.ExtensionType:
		return c.extension(t)
	}
	return c.nested(t)
}

func (c *converter) nested(t from.DataType) to.DataType {
	switch t := t.(type) {
	case *from.ListType:
		return to.ListOfField(c.field(t.ElemField()))
	case *from.LargeListType:
		return to.LargeListOfField(c.field(t.ElemField()))
	case *from.ListViewType:
		return to.ListViewOfField(c.field(t.ElemField()))
	case *from.LargeListViewType:
		return to.LargeListViewOfField(c.field(t.ElemField()))
	case *from.FixedSizeListType:
		if t.Len() > 0 { // v15 has no list of size 0
			return to.FixedSizeListOfField(t.Len(), c.field(t.ElemField()))
		}
	case *from.StructType:
		return to.StructOf(c.fields(t)...)
	case *from.SparseUnionType:
		return to.SparseUnionOf(c.fields(t), t.TypeCodes())
	case *from.DenseUnionType:
		return to.DenseUnionOf(c.fields(t), t.TypeCodes())
	case *from.MapType:
		key, item := c.field(t.KeyField()), c.field(t.ItemField())
		converted := to.MapOfWithMetadata(key.Type, key.Metadata, item.Type, item.Metadata)
		converted.SetItemNullable(item.Nullable)
		converted.KeysSorted = t.KeysSorted
		return converted
	case *from.RunEndEncodedType:
		converted := to.RunEndEncodedOf(c.dataType(t.RunEnds()), c.dataType(t.Encoded()))
		converted.ValueNullable = t.ValueNullable
		return converted
	}
	return c.fail("Arrow %s has no type %s; cast it, or leave it out", target, t)
}

func (c *converter) extension(t from.ExtensionType) to.DataType {
	registered := to.GetExtensionType(t.ExtensionName())
	if registered == nil {
		return c.fail("extension type %q is not registered with Arrow %s; register it there, or pass its storage", t.ExtensionName(), target)
	}
	converted, err := registered.Deserialize(c.dataType(t.StorageType()), t.Serialize())
	if err != nil {
		return c.fail("extension type %q: %w", t.ExtensionName(), err)
	}
	return converted
}

const target = "v15"
