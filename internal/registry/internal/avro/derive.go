package avro

import (
	"encoding/json"
	"time"

	"github.com/windrowml/windrow/internal/registry/internal/mapping"
)

type recordJSON struct {
	Type   string      `json:"type"`
	Name   string      `json:"name"`
	Fields []fieldJSON `json:"fields"`
}

type fieldJSON struct {
	Name    string `json:"name"`
	Type    any    `json:"type"`
	Default any    `json:"default"`
}

// Derive returns the schema that holds a source. Each field is optional, so that a column can be added or dropped
// under any of a registry's rules of compatibility.
func Derive(source *mapping.Source, name string) (string, error) {
	schema, err := derive(source, name)
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(schema)
	return string(text), err
}

var primitiveNames = map[mapping.Kind]string{
	mapping.Bool: "boolean", mapping.Int32: "int", mapping.Int64: "long", mapping.Uint32: "long", mapping.Uint64: "long",
	mapping.Float32: "float", mapping.Float64: "double", mapping.String: "string", mapping.Bytes: "bytes",
}

func derive(s *mapping.Source, name string) (any, error) {
	switch leaf := s.Leaf(); {
	case leaf == nil:
	case leaf.Kind == mapping.Date:
		return map[string]string{"type": "int", "logicalType": "date"}, nil
	case leaf.Kind != mapping.Timestamp:
		return primitiveNames[leaf.Kind], nil
	case leaf.Tick >= time.Millisecond:
		return map[string]string{"type": "long", "logicalType": "timestamp-millis"}, nil
	case leaf.Tick == time.Microsecond:
		return map[string]string{"type": "long", "logicalType": "timestamp-micros"}, nil
	default:
		return map[string]string{"type": "long", "logicalType": "timestamp-nanos"}, nil
	}
	if items := s.Items(); items != nil {
		item, err := derive(items, name)
		return map[string]any{"type": "array", "items": []any{"null", item}}, err
	}
	if _, values := s.Entries(); values != nil {
		value, err := derive(values, name)
		return map[string]any{"type": "map", "values": []any{"null", value}}, err
	}
	schema := recordJSON{Type: "record", Name: name, Fields: []fieldJSON{}}
	for _, child := range s.Children {
		if err := child.CheckName(); err != nil {
			return nil, err
		}
		// As the namespace, the outer name keeps those of inner records apart.
		member, err := derive(child, name+"."+child.Name+"_record")
		if err != nil {
			return nil, err
		}
		schema.Fields = append(schema.Fields, fieldJSON{Name: child.Name, Type: []any{"null", member}})
	}
	return schema, nil
}
