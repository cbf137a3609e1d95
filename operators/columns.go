package operators

import (
	"cmp"
	"errors"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/keyhash"
	"github.com/windrowml/windrow/pipeline"
)

// findColumns returns the indexes of the columns that a setting lists, or an error for each that is missing or repeated.
func findColumns(cfg *pipeline.Config, setting string, in *arrow.Schema, names []string) ([]int, error) {
	const mostErrors = 10 // each looks for a suggestion among all the columns
	indexes, seen := make([]int, len(names)), map[string]bool{}
	var errs []error
	for i := 0; i < len(names) && len(errs) < mostErrors; i++ {
		var err error
		if indexes[i], err = cfg.Column(setting, in, names[i]); seen[names[i]] {
			err = cfg.ErrorfAt(setting, names[i], "%s: %q is listed twice", setting, names[i])
		}
		if seen[names[i]] = true; err != nil {
			errs = append(errs, err)
		}
	}
	return indexes, errors.Join(errs...)
}

// findKey reads the setting key, whose columns are to be hashed.
func findKey(cfg *pipeline.Config, schema *arrow.Schema) ([]int, error) {
	key, err := findColumns(cfg, "key", schema, cfg.Strings("key"))
	if err != nil {
		return nil, err
	}
	for _, index := range key {
		if field := schema.Field(index); !keyhash.Supports(field.Type) {
			err = errors.Join(err, cfg.Errorf("key", "key: column %q has type %s; a key is made of text, numbers, booleans, "+
				"dates or timestamps", field.Name, column.TypeName(field)))
		}
	}
	return key, err
}

// matchColumns runs a match. If that fails, it runs it again with the columns in view that the source has left out,
// so that the error can suggest one.
func matchColumns[T any](in pipeline.Input, match func(*arrow.Schema) (T, error)) (T, error) {
	result, err := match(in.Schema)
	if err == nil || len(in.Unread) == 0 {
		return result, err
	}
	fields := in.Schema.Fields()
	for _, name := range in.Unread {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.Null, Nullable: true})
	}
	_, wider := match(arrow.NewSchema(fields, nil))
	return result, cmp.Or(wider, err)
}

func wantAnyType(columns []string) []arrow.Field {
	wants := make([]arrow.Field, len(columns))
	for i, name := range columns {
		wants[i] = arrow.Field{Name: name, Type: arrow.Null, Nullable: true}
	}
	return wants
}
