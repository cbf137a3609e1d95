package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/internal/span"
)

// Every scalar setting is converted from its text, so a job means the same in Go as in YAML.

var errShape = errors.New("wrong shape")

// scalarTypes gives the parser of each scalar type, and the words for what it takes.
var scalarTypes = map[Type]struct {
	parse func(string) (any, error)
	wants string
}{
	TypeString:     {parseText, "text"},
	TypeInputFile:  {parseText, "a path"},
	TypeOutputFile: {parseText, "a path"},
	TypeBool:       {parseBool, "true or false"},
	TypeInt:        {parseInt, "a whole number"},
	TypeFloat:      {parseFloat, "a number"},
	TypeDuration:   {parseDuration, "a duration with its unit, such as 250ms, 30s, 1h or 7d"},
	TypeSize:       {parseSize, "a size, such as 4096, 64KiB or 1MB"},
}

func parseText(s string) (any, error) { return s, nil }

func parseBool(s string) (any, error) {
	switch strings.ToLower(strings.TrimSpace(s)) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return nil, strconv.ErrSyntax
}

func parseInt(s string) (any, error) {
	return strconv.Atoi(strings.ReplaceAll(strings.TrimSpace(s), "_", ""))
}

func parseFloat(s string) (any, error) {
	f, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return nil, strconv.ErrRange
	}
	return f, err
}

func parseDuration(s string) (any, error) {
	return span.Parse(s)
}

var sizeUnits = map[string]float64{
	"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30,
}

func parseSize(s string) (any, error) {
	s = strings.ToLower(strings.TrimSpace(s))
	digits := strings.TrimRight(s, "bikmg")
	n, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	unit, known := sizeUnits[s[len(digits):]]
	if size := n * unit; err == nil && known && size >= 0 && size < math.MaxInt {
		return int(size), nil
	}
	return nil, strconv.ErrSyntax
}

// compareNumbers orders two results of one parser.
func compareNumbers(a, b any) int {
	x, y := reflect.ValueOf(a), reflect.ValueOf(b)
	if x.CanInt() {
		return cmp.Compare(x.Int(), y.Int())
	}
	return cmp.Compare(x.Float(), y.Float())
}

func toText(value any) (string, error) {
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.String:
		return v.String(), nil
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits()), nil
	case v.Kind() == reflect.Bool, v.CanInt(), v.CanUint():
		return fmt.Sprint(value), nil
	}
	return "", errShape
}

func toStrings(value any) ([]string, error) {
	v := reflect.ValueOf(value)
	if v.Kind() != reflect.Slice {
		text, err := toText(value)
		return []string{text}, err
	}
	list := make([]string, v.Len())
	for i := range list {
		var err error
		if list[i], err = toText(v.Index(i).Interface()); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// toMap sorts the keys of a Go map, so that a plan does not change from run to run.
func toMap(value any) (Map, error) {
	if entries, ok := value.(Map); ok {
		return entries, nil
	}
	v := reflect.ValueOf(value)
	if v.Kind() != reflect.Map || v.Type().Key().Kind() != reflect.String {
		return nil, errShape
	}
	entries := make(Map, 0, v.Len())
	for key, item := range v.Seq2() {
		entries = append(entries, Entry{key.String(), item.Interface()})
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Key, b.Key) })
	return entries, nil
}
