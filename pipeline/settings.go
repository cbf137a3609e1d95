package pipeline

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/internal/suggest"
)

// checkSettings holds settings, a mapping or nil, against their declaration. Those with a problem are left unset.
func checkSettings(fields []Field, settings any, s *scope, at place, found *problems) *Config {
	cfg := &Config{seatHolder: private.Hold(s.seat), scope: s, at: at, fields: fields, values: map[string]any{}, set: map[string]bool{}}
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	entries, _ := toMap(settings)
	given, misspelt := map[string]any{}, map[string]bool{}
	for _, entry := range entries {
		given[entry.Key] = entry.Value
		if slices.Contains(names, entry.Key) {
			continue
		}
		hint := "; the settings are " + strings.Join(names, ", ")
		if meant, ok := suggest.Closest(entry.Key, names); ok {
			hint, misspelt[meant] = suggest.Hint(entry.Key, names), true
		} else if slices.Contains(nodeKeys, entry.Key) && len(at) > 0 {
			hint = "; it belongs beside the kind, one level up"
		} else if len(names) == 0 {
			hint = "; there are none"
		}
		// In "{password:secret}" the missing space makes the secret a part of the key.
		shown, _, _ := strings.Cut(entry.Key, ":")
		found.addf(at.in(entry.Key), "unknown setting %q%s", shown, hint)
	}
	for _, f := range fields {
		value := given[f.Name]
		if isBlank(f, value) {
			if f.Required && !misspelt[f.Name] {
				found.addf(at.in(f.Name), "%s is required", f.Name)
			}
			if value = f.Default; value == nil {
				continue
			}
		} else {
			cfg.set[f.Name] = true
		}
		converted, err := cfg.convert(f, value, found)
		if err != nil {
			found.addf(at.in(f.Name), "%s: %w", f.Name, err)
			continue
		}
		cfg.values[f.Name] = converted
	}
	return cfg
}

// isBlank lets "${NAME:-}" leave a setting unset, except where empty text could be meant.
func isBlank(f Field, value any) bool {
	if text, ok := value.(string); ok {
		return text == "" && (f.Type != TypeString || f.Required || len(f.Choices) > 0)
	}
	schema, isSchema := value.(*arrow.Schema)
	return value == nil || isSchema && schema == nil
}

func (c *Config) convert(f Field, value any, found *problems) (any, error) {
	switch f.Type {
	case TypeStrings, TypeInput:
		return convertStrings(f, value)
	case TypeStringMap:
		return convertStringMap(value)
	case TypeSchema:
		return convertSchema(value, c.at.in(f.Name), found)
	case TypeObject:
		if _, err := toMap(value); err != nil {
			return nil, errors.New("must be a mapping")
		}
		return checkSettings(f.Fields, value, c.scope, c.at.in(f.Name), found), nil
	case typeErrorPolicy:
		return convertErrorPolicy(value)
	}
	return convertScalar(f, value)
}

func convertScalar(f Field, value any) (any, error) {
	scalar := scalarTypes[f.Type]
	text, err := toText(value)
	if err != nil {
		return nil, fmt.Errorf("must be %s", scalar.wants)
	}
	if len(f.Choices) > 0 {
		return choose(f, text)
	}
	parsed, err := scalar.parse(text)
	if err != nil {
		return nil, fmt.Errorf("must be %s%s", scalar.wants, f.not(text))
	}
	for _, bound := range []struct {
		value any
		sign  int
		word  string
	}{{f.Min, -1, "least"}, {f.Max, 1, "most"}} {
		if bound.value == nil {
			continue
		}
		limit, err := convertScalar(Field{Type: f.Type}, bound.value)
		if err != nil || compareNumbers(parsed, limit) == bound.sign {
			return nil, fmt.Errorf("must be at %s %v%s", bound.word, bound.value, f.not(text))
		}
	}
	return parsed, nil
}

// not quotes a wrong value for the end of an error, unless it is secret.
func (f Field) not(text string) string {
	if f.Secret {
		return ""
	}
	return fmt.Sprintf(", not %.80q", text)
}

func choose(f Field, text string) (string, error) {
	for _, choice := range f.Choices {
		if strings.EqualFold(choice, strings.TrimSpace(text)) {
			return choice, nil
		}
	}
	return "", fmt.Errorf("must be one of %s%s%s", strings.Join(f.Choices, ", "), f.not(text), suggest.Hint(text, f.Choices))
}

func convertStrings(f Field, value any) ([]string, error) {
	list, err := toStrings(value)
	if err != nil {
		return nil, errors.New("must be a list of strings")
	}
	if f.Required && len(list) == 0 {
		return nil, errors.New("must not be empty")
	}
	if len(f.Choices) > 0 {
		for i := range list {
			if list[i], err = choose(f, list[i]); err != nil {
				return nil, err
			}
		}
	}
	return list, nil
}

type stringMap struct{ keys, values []string }

func convertStringMap(value any) (stringMap, error) {
	entries, err := toMap(value)
	if err != nil {
		return stringMap{}, errors.New("must be a mapping")
	}
	var m stringMap
	for _, entry := range entries {
		text, err := toText(entry.Value)
		if err != nil {
			return stringMap{}, fmt.Errorf("the value of %q must be text", entry.Key)
		}
		m.keys, m.values = append(m.keys, entry.Key), append(m.values, text)
	}
	return m, nil
}

// convertSchema reports each bad column at its own line.
func convertSchema(value any, at place, found *problems) (*arrow.Schema, error) {
	if schema, ok := value.(*arrow.Schema); ok {
		return schema, nil
	}
	entries, err := toMap(value)
	if err != nil || len(entries) == 0 {
		return nil, errors.New("must map column names to types, such as {id: string, amount: float64}")
	}
	fields := make([]arrow.Field, 0, len(entries))
	for _, entry := range entries {
		typeName, err := toText(entry.Value)
		if err != nil {
			found.addf(at.in(entry.Key), "column %q needs a type name, such as string or float64; "+
				"name a nested field by its path, such as user.age", entry.Key)
			continue
		}
		field, err := column.ParseField(entry.Key, typeName)
		if err != nil {
			found.add(at.in(entry.Key), err)
			continue
		}
		fields = append(fields, field)
	}
	return arrow.NewSchema(fields, nil), nil
}
