package page

import (
	"math"
	"reflect"
	"strings"
	"time"
)

// forScript returns a value as the page's script wants it, ready for encoding/json. Every tagged field is present, a nil
// list or map is empty, a time is in milliseconds or null, and NaN and the infinities are words, where encoding/json
// would give up on the whole answer.
func forScript(value any) any { return convert(reflect.ValueOf(value)) }

func convert(v reflect.Value) any {
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			return nil
		}
		return convert(v.Elem())
	case reflect.Float64:
		return numberOrWord(v.Float())
	case reflect.Slice:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = convert(v.Index(i))
		}
		return list
	case reflect.Map:
		object := make(map[string]any, v.Len())
		for key, value := range v.Seq2() {
			object[key.String()] = convert(value)
		}
		return object
	case reflect.Struct:
		if t, isTime := reflect.TypeAssert[time.Time](v); isTime {
			return milliseconds(t)
		}
		object := map[string]any{}
		addFields(object, v)
		return object
	}
	return v.Interface()
}

func addFields(object map[string]any, v reflect.Value) {
	for field, value := range v.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			object[name] = convert(value)
		} else if field.Anonymous {
			addFields(object, value)
		}
	}
}

func numberOrWord(x float64) any {
	switch {
	case math.IsNaN(x):
		return "NaN"
	case math.IsInf(x, 1):
		return "Inf"
	case math.IsInf(x, -1):
		return "-Inf"
	}
	return x
}

func milliseconds(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UnixMilli()
}
