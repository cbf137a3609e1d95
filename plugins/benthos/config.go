package benthos

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/windrowml/windrow/pipeline"
	"github.com/windrowml/windrow/plugins/internal/jsonstep"
)

// The fields that the processors have beside their nodes'.
const (
	schemaName   = "schema"
	keepName     = "keep"
	stateDirName = "state_dir"
)

func without(fields []pipeline.Field, name string) []pipeline.Field {
	return slices.DeleteFunc(slices.Clone(fields), func(f pipeline.Field) bool { return f.Name == name })
}

// manualLink matches a Markdown link, whose target means nothing outside Windrow's manual.
var manualLink = regexp.MustCompile(`\[([^]]+)\]\([^)]+\)`)

// configFields leaves defaults to the node, which tells a setting that is given from one that is not.
func configFields(fields []pipeline.Field) (config []*service.ConfigField) {
	for _, f := range fields {
		field := configField(f).Description(describe(f))
		if !f.Required {
			field = field.Optional()
		}
		config = append(config, field)
	}
	return config
}

func describe(f pipeline.Field) string {
	doc := manualLink.ReplaceAllString(f.Doc, "$1")
	if f.Default != nil {
		doc += fmt.Sprintf(" The default is `%v`.", f.Default)
	}
	for _, inner := range f.Fields {
		doc += fmt.Sprintf("\n\n- `%s`: %s", inner.Name, describe(inner))
	}
	return doc
}

func configField(f pipeline.Field) *service.ConfigField {
	switch f.Type {
	case pipeline.TypeBool:
		return service.NewBoolField(f.Name)
	case pipeline.TypeInt:
		return service.NewIntField(f.Name)
	case pipeline.TypeFloat:
		return service.NewFloatField(f.Name)
	case pipeline.TypeStrings:
		return service.NewStringListField(f.Name)
	case pipeline.TypeStringMap, pipeline.TypeSchema:
		return service.NewStringMapField(f.Name)
	case pipeline.TypeObject:
		return service.NewAnyField(f.Name) // an object field is filled in when it is absent, and "shadow: {}" has a meaning
	}
	if len(f.Choices) > 0 {
		return service.NewStringEnumField(f.Name, f.Choices...)
	}
	return service.NewStringField(f.Name)
}

// isSet takes an empty list or map for unset, since that is what Benthos makes of an absent one.
func isSet(conf *service.ParsedConfig, name string) bool {
	value, err := conf.FieldAny(name)
	switch value := value.(type) {
	case []any:
		return len(value) > 0
	case map[string]any:
		return len(value) > 0
	}
	return err == nil
}

func (c component) readOptions(conf *service.ParsedConfig) (o jsonstep.Options, err error) {
	var schemaErr, ownErr error
	o.Schema, schemaErr = conf.FieldStringMap(schemaName)
	switch {
	case c.learns() && len(o.Schema) == 0:
		ownErr = errors.New("schema is required")
	case c.learns() && isSet(conf, stateDirName):
		o.StateDir, ownErr = conf.FieldString(stateDirName)
	case !c.learns() && isSet(conf, keepName):
		o.Keep, ownErr = conf.FieldStringList(keepName)
	}
	o.Settings = map[string]any{}
	for _, f := range c.fields {
		if err == nil && (isSet(conf, f.Name) || f.Type == pipeline.TypeObject && conf.Contains(f.Name)) {
			o.Settings[f.Name], err = conf.FieldAny(f.Name)
		}
	}
	return o, errors.Join(err, schemaErr, ownErr)
}
