package column

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/suggest"
)

var simpleTypes = map[string]arrow.DataType{
	"string": arrow.BinaryTypes.String, "binary": arrow.BinaryTypes.Binary, "bool": arrow.FixedWidthTypes.Boolean,
	"int8": arrow.PrimitiveTypes.Int8, "int16": arrow.PrimitiveTypes.Int16,
	"int32": arrow.PrimitiveTypes.Int32, "int64": arrow.PrimitiveTypes.Int64,
	"uint8": arrow.PrimitiveTypes.Uint8, "uint16": arrow.PrimitiveTypes.Uint16,
	"uint32": arrow.PrimitiveTypes.Uint32, "uint64": arrow.PrimitiveTypes.Uint64,
	"float32": arrow.PrimitiveTypes.Float32, "float64": arrow.PrimitiveTypes.Float64,
	"date": arrow.FixedWidthTypes.Date32,
}

var typeAliases = map[string]string{
	"str": "string", "text": "string", "utf8": "string", "bytes": "binary", "boolean": "bool",
	"int": "int64", "integer": "int64", "long": "int64", "float": "float64", "double": "float64", "number": "float64",
	"timestamp": "timestamp[ms]", "datetime": "timestamp[ms]",
}

// ParseField returns the nullable field for a type's name in a job. arrowio.ParseField lists the names.
func ParseField(name, typeName string) (arrow.Field, error) {
	field := arrow.Field{Name: name, Nullable: true}
	item, lists := strings.ToLower(strings.ReplaceAll(typeName, " ", "")), 0
	for ; lists < MaxDepth; lists++ {
		inner, ok := cutBrackets(item, "list")
		if !ok {
			break
		}
		item = inner
	}
	if alias, ok := typeAliases[item]; ok {
		item = alias
	}
	field.Type = simpleTypes[item]
	unit, _ := cutBrackets(item, "timestamp")
	switch unit {
	case "s", "ms":
		field.Type = arrow.FixedWidthTypes.Timestamp_us
		field.Metadata = arrow.NewMetadata([]string{EpochUnitKey}, []string{unit})
	case "us":
		field.Type = arrow.FixedWidthTypes.Timestamp_us
	case "ns":
		field.Type = arrow.FixedWidthTypes.Timestamp_ns
	}
	if field.Type == nil {
		if closest, ok := suggest.Closest(item, append(slices.Sorted(maps.Keys(simpleTypes)), "timestamp")); ok {
			return arrow.Field{}, fmt.Errorf("unknown type %q; did you mean %q?", typeName, closest)
		}
		return arrow.Field{}, fmt.Errorf("unknown type %q; use string, bool, int32, int64, uint64, float32, float64, binary, "+
			"date, timestamp, timestamp[s|ms|us|ns] or list<TYPE>", typeName)
	}
	for range lists {
		field.Type = arrow.ListOf(field.Type)
	}
	return field, nil
}

// cutBrackets returns the inner of name<inner>, name[inner] or name(inner).
func cutBrackets(s, name string) (inner string, ok bool) {
	s, ok = strings.CutPrefix(s, name)
	if !ok || len(s) < 2 || !slices.Contains([]string{"<>", "[]", "()"}, s[:1]+s[len(s)-1:]) {
		return "", false
	}
	return s[1 : len(s)-1], true
}

// TypeName returns the field's type as ParseField reads it, or Arrow's own name for a type that a job cannot declare.
func TypeName(field arrow.Field) string {
	switch t := field.Type.(type) {
	case *arrow.StringType:
		return "string"
	case *arrow.Date32Type:
		return "date"
	case *arrow.TimestampType:
		return fmt.Sprintf("timestamp[%s]", EpochUnit(field.Metadata, t.Unit))
	case *arrow.ListType:
		field.Type = t.Elem()
		return "list<" + TypeName(field) + ">"
	case *arrow.StructType:
		members := make([]string, t.NumFields())
		for i, member := range t.Fields() {
			members[i] = member.Name + ": " + TypeName(member)
		}
		return "struct<" + strings.Join(members, ", ") + ">"
	}
	return field.Type.String()
}
