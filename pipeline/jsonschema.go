package pipeline

import (
	"encoding/json"
	"io"
	"regexp"
	"slices"
	"strings"
)

// jsonSchema is one schema of draft 7, which is the newest that every editor has.
type jsonSchema = map[string]any

// WriteJSONSchema writes a JSON Schema of job files with these kinds, for editors. It covers what the declarations
// say, and leaves to planning whatever takes several settings, or columns, to judge.
func (r *Registry) WriteJSONSchema(w io.Writer) error {
	root := objectSchema(jobFields)
	root["$schema"], root["title"] = "http://json-schema.org/draft-07/schema#", "Windrow job"
	root["required"], root["patternProperties"] = []string{keyNodes}, jsonSchema{"^" + extensionPrefix: true}
	properties := root["properties"].(jsonSchema)
	properties[keyNodes] = jsonSchema{
		"description": properties[keyNodes].(jsonSchema)["description"], "type": "object", "minProperties": 1,
		"propertyNames": jsonSchema{"pattern": `^[^.]+$`}, "additionalProperties": schemaRef("node"),
	}
	root["definitions"] = r.schemaDefinitions()
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	return encoder.Encode(root)
}

func schemaRef(name string) jsonSchema { return jsonSchema{"$ref": "#/definitions/" + name} }

func anyOf(schemas ...jsonSchema) jsonSchema { return jsonSchema{"anyOf": schemas} }

func textMatching(pattern string) jsonSchema { return jsonSchema{"type": "string", "pattern": pattern} }

// schemaDefinitions allow for the setting, and not YAML, deciding a scalar's type.
func (r *Registry) schemaDefinitions() jsonSchema {
	const variable, number = `\$\{[A-Za-z_]\w*(\}|:-)`, `(\d+\.?\d*|\.\d+)`
	text := schemaRef("text")
	return jsonSchema{
		"node":     r.nodeSchema(),
		"variable": textMatching(variable),
		"unset":    jsonSchema{"type": []string{"string", "null"}, "pattern": `^$|` + variable},
		"text":     jsonSchema{"type": []string{"string", "number", "boolean"}},
		"texts":    anyOf(text, jsonSchema{"type": "array", "items": text}),
		"boolean":  anyOf(jsonSchema{"type": "boolean"}, textMatching(`^(true|false|yes|no|on|off)$`)),
		"duration": anyOf(textMatching(`^(`+number+` ?(ns|us|µs|ms|s|m|h|d) ?)+$`), jsonSchema{"const": 0}),
		"size":     anyOf(textMatching(`^`+number+` ?([kKmMgG]i?)?[bB]$`), jsonSchema{"type": "number", "minimum": 0}),
		"columns": jsonSchema{"type": "object", "minProperties": 1, "additionalProperties": jsonSchema{"type": "string", "examples": []string{
			"string", "bool", "int32", "int64", "uint64", "float32", "float64", "binary", "date", "timestamp", "timestamp[s]", "list<float64>",
		}}},
		"policy": anyOf(jsonSchema{"enum": []string{"fail", "skip"}}, jsonSchema{
			"type": "object", "required": []string{keyDeadLetter}, "properties": jsonSchema{keyDeadLetter: text}, "additionalProperties": false,
		}),
	}
}

func (r *Registry) nodeSchema() jsonSchema {
	node := objectSchema([]Field{
		{Name: keyFrom, Type: TypeStrings, Doc: "The node's input, or several: `NODE`, or `NODE.OUTPUT`."},
		{Name: keyDiscard, Type: TypeStrings, Doc: "Those of the node's named outputs whose rows are to be dropped."},
		{Name: keyDelivery, Type: TypeString, Choices: []string{string(AtLeastOnce)}, Doc: "Keeps a sink out of the transactions of an `exactly_once` job."},
	})
	oneKind, conditions := []jsonSchema{}, jsonSchema{}
	for _, name := range r.names() {
		kind := r.kinds[name]
		settings := objectSchema(kind.Fields)
		if settings["description"] = plainDoc(kind.Doc); settings["required"] == nil {
			settings["type"] = []string{"object", "null"}
		}
		node["properties"].(jsonSchema)[name] = settings
		if oneKind = append(oneKind, jsonSchema{"required": []string{name}}); kind.role() == RoleSource {
			conditions[name] = jsonSchema{"not": jsonSchema{"required": []string{keyFrom}}}
		}
	}
	node["oneOf"], node["dependencies"] = oneKind, conditions
	return node
}

func objectSchema(fields []Field) jsonSchema {
	properties := jsonSchema{}
	var required []string
	for _, f := range fields {
		otherwise := schemaRef("unset")
		if f.Required {
			otherwise, required = schemaRef("variable"), append(required, f.Name)
		}
		property := anyOf(f.valueSchema(), otherwise)
		if slices.Contains([]Type{TypeObject, TypeStringMap, TypeSchema}, f.Type) { // which no variable can fill
			if property = anyOf(f.valueSchema()); !f.Required {
				property = anyOf(f.valueSchema(), jsonSchema{"type": "null"})
			}
		}
		if property["description"] = plainDoc(f.describeMeaning()); f.Default != nil {
			property["default"] = f.jsonDefault()
		}
		properties[f.Name] = property
	}
	object := jsonSchema{"type": "object", "properties": properties, "additionalProperties": false}
	if required != nil {
		object["required"] = required
	}
	return object
}

var definitionOfType = map[Type]string{
	TypeString: "text", TypeInputFile: "text", TypeOutputFile: "text", TypeStrings: "texts", TypeInput: "texts",
	TypeBool: "boolean", TypeDuration: "duration", TypeSize: "size", TypeSchema: "columns", typeErrorPolicy: "policy",
}

func (f Field) valueSchema() jsonSchema {
	switch choice := (jsonSchema{"enum": f.Choices}); {
	case len(f.Choices) > 0 && f.Type == TypeStrings:
		return anyOf(choice, jsonSchema{"type": "array", "items": anyOf(choice, schemaRef("variable"))})
	case len(f.Choices) > 0:
		return choice
	case f.Type == TypeObject:
		return objectSchema(f.Fields)
	case f.Type == TypeStringMap:
		return jsonSchema{"type": "object", "additionalProperties": schemaRef("text")}
	case f.Type != TypeInt && f.Type != TypeFloat:
		return schemaRef(definitionOfType[f.Type])
	}
	// A number may be in quotes, and in YAML 1.2 one like 10_000 is text too.
	number := jsonSchema{"type": []string{string(f.Type), "string"}, "pattern": `^[-+]?[\d_]+$`}
	if f.Type == TypeFloat {
		number["pattern"] = `^[-+]?[\d.]+([eE][-+]?\d+)?$`
	}
	for key, bound := range map[string]any{"minimum": f.Min, "maximum": f.Max} {
		if bound != nil {
			number[key], _ = convertScalar(Field{Type: f.Type}, bound) // the registry has checked it
		}
	}
	return number
}

func (f Field) jsonDefault() any {
	if f.Type == TypeDuration {
		return describeValue(f.Default)
	}
	return f.Default
}

var markdownLink = regexp.MustCompile(`\[([^\]]+)\]\([^)]+\)`)

// plainDoc keeps a text's first paragraph, without links, which lead nowhere from an editor.
func plainDoc(doc string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(doc), "\n\n")
	return markdownLink.ReplaceAllString(strings.ReplaceAll(first, "\n", " "), "$1")
}
