package window

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/windrowml/windrow/internal/span"
	"github.com/windrowml/windrow/operators/window/internal/history"
	"github.com/windrowml/windrow/pipeline"
)

const (
	maxFeatures, maxColumns = 256, 64
	minSpan, maxSpan        = time.Millisecond, 3650 * 24 * time.Hour
)

// argument is what a function takes.
type argument int

const (
	nothing argument = iota
	aNumber
	aKeyPart
	anyValue
)

type function struct {
	name     string
	computes history.Function
	reads    argument
}

var functions = []function{
	{"count", history.Rows, nothing}, {"count", history.Count, aNumber},
	{"sum", history.Sum, aNumber}, {"mean", history.Mean, aNumber}, {"min", history.Min, aNumber}, {"max", history.Max, aNumber},
	{"deviation", history.Deviation, aNumber}, {"distinct", history.Distinct, aKeyPart}, {"decayed", history.Decayed, aNumber},
	{"previous", history.Previous, anyValue}, {"since", history.Since, nothing},
}

// otherNames are what pandas and SQL say.
var otherNames = map[string]string{
	"avg": "mean", "average": "mean", "std": "deviation", "stddev": "deviation", "nunique": "distinct", "count_distinct": "distinct",
	"ewm": "decayed", "ewma": "decayed", "lag": "previous", "last": "previous",
}

func functionNames() (names []string) {
	for _, f := range functions {
		names = append(names, f.name)
	}
	return slices.Compact(names)
}

// feature is one new column.
type feature struct {
	function
	name   string
	entry  string // its key in the job file
	column string
	span   time.Duration
}

var featureSyntax = regexp.MustCompile(`(?i)^\s*(\w+)\s*(?:\((.*)\))?\s*\bover\s+([^()]*)$`)

func parseFeatures(cfg *pipeline.Config) (features []feature, err error) {
	entries, texts := cfg.StringMap("features")
	var errs []error
	for i, entry := range entries {
		parsed, err := parseFeature(entry, texts[i])
		if err != nil {
			errs = append(errs, cfg.ErrorfAt("features", entry, "%s: %w", entry, err))
		}
		if features = append(features, parsed...); len(features) > maxFeatures {
			return nil, cfg.Errorf("features", "features: there are more than %d; use several nodes", maxFeatures)
		}
	}
	if len(entries) == 0 {
		return nil, cfg.Errorf("features", "features: must not be empty")
	}
	return features, errors.Join(errs...)
}

func parseFeature(entry, text string) (features []feature, err error) {
	match := featureSyntax.FindStringSubmatch(text)
	var spans []string
	if match != nil {
		spans = strings.Fields(strings.ReplaceAll(match[3], ",", " "))
	}
	if len(spans) == 0 {
		return nil, fmt.Errorf(`must be like "count over 1h" or "sum(amount) over 1h 1d", not %.80q`, text)
	}
	f := feature{name: entry, entry: entry, column: strings.TrimSpace(match[2])}
	if f.function, err = findFunction(strings.ToLower(match[1]), f.column != ""); err != nil {
		return nil, err
	}
	for _, written := range spans {
		if f.span, err = span.Parse(written); err != nil || f.span < minSpan || f.span > maxSpan {
			return nil, fmt.Errorf("a span is a duration from 1ms to 3650d, such as 90s, 1h30m or 7d, not %.80q", written)
		}
		if len(spans) > 1 {
			f.name = entry + "_" + written
		}
		features = append(features, f)
	}
	return features, nil
}

func findFunction(name string, hasColumn bool) (function, error) {
	for _, f := range functions {
		if f.name == name && hasColumn == (f.reads != nothing) {
			return f, nil
		}
	}
	names := functionNames()
	switch meant, known := otherNames[name]; {
	case known:
		return function{}, fmt.Errorf("no function %q; did you mean %q?", name, meant) //nolint:staticcheck // a question
	case !slices.Contains(names, name):
		return function{}, fmt.Errorf("no function %q; the functions are %s", name, strings.Join(names, ", "))
	case hasColumn:
		return function{}, fmt.Errorf("%s takes no column", name)
	}
	return function{}, fmt.Errorf("%s needs a column, as in %[1]s(amount)", name)
}
