package secure

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/pipeline"
)

// fromEnvironment ends the name of a secret in a URL, whose value then names a variable.
const fromEnvironment = "_env"

// query is an object's settings as a URL gives them.
type query struct {
	object pipeline.Field
	values map[string]string
}

// TakeFromQuery removes an object's settings from a URL's query, where they are written OBJECT.NAME=VALUE, and a
// map's entries OBJECT.NAME.KEY=VALUE. It returns nil if there are none. A URL gets printed, so it cannot hold a secret.
func TakeFromQuery(from url.Values, object pipeline.Field) (Settings, error) {
	q := query{object, map[string]string{}}
	for _, key := range slices.Sorted(maps.Keys(from)) {
		if name, ok := strings.CutPrefix(key, object.Name+"."); ok {
			if err := q.set(name, from.Get(key)); err != nil {
				return nil, err
			}
			from.Del(key)
		}
	}
	if len(q.values) == 0 {
		return nil, nil
	}
	return q, nil
}

func (q query) set(name, value string) error {
	var known []string
	for _, f := range q.object.Fields {
		known = append(known, f.Name)
		switch {
		case f.Secret && name == f.Name:
			return q.Errorf(name, "a URL gets printed, so it cannot hold %[1]s; use %[1]s_file=PATH or %[1]s%[2]s=VARIABLE", q.object.Name+"."+name, fromEnvironment)
		case f.Secret && name == f.Name+fromEnvironment:
			// The variable is not named, as "$PASSWORD" in a shell puts the secret in its place.
			if q.values[f.Name] = os.Getenv(value); q.values[f.Name] == "" {
				return q.Errorf(name, "%s must be the name of an environment variable that is set", name)
			}
			return nil
		case f.Type == pipeline.TypeStringMap:
			if strings.HasPrefix(name, f.Name+".") {
				q.values[name] = value
				return nil
			}
		case name == f.Name:
			return q.setPlain(f, value)
		}
	}
	return q.Errorf(name, "there is no setting %.40q%s", name, suggest.Hint(name, known))
}

func (q query) setPlain(f pipeline.Field, value string) error {
	if len(f.Choices) > 0 {
		if value = strings.ToLower(value); !slices.Contains(f.Choices, value) {
			return q.Errorf(f.Name, "%s must be one of %s", f.Name, strings.Join(f.Choices, ", "))
		}
	}
	if _, err := strconv.ParseBool(value); err != nil && f.Type == pipeline.TypeBool {
		return q.Errorf(f.Name, "%s must be true or false", f.Name)
	}
	q.values[f.Name] = value
	return nil
}

func (q query) String(name string) string {
	if value, ok := q.values[name]; ok {
		return value
	}
	for _, f := range q.object.Fields {
		if f.Name == name && f.Default != nil {
			return fmt.Sprint(f.Default)
		}
	}
	return ""
}

func (q query) Bool(name string) bool {
	value, _ := strconv.ParseBool(q.String(name)) // checked by set
	return value
}

func (q query) StringMap(name string) (keys, values []string) {
	for _, entry := range slices.Sorted(maps.Keys(q.values)) {
		if key, ok := strings.CutPrefix(entry, name+"."); ok {
			keys, values = append(keys, key), append(values, q.values[entry])
		}
	}
	return keys, values
}

func (q query) Errorf(_, format string, args ...any) error {
	return fmt.Errorf("%s: %w", q.object.Name, fmt.Errorf(format, args...))
}
