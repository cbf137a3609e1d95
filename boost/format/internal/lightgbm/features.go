package lightgbm

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format/internal/loader"
)

func readFeatures(header *block, file sections, options loader.Options) ([]boost.Feature, error) {
	count := header.count("max_feature_idx", 0, boost.MaxFeatures-1) + 1
	names := list(header, "feature_names", count, func(name string) (string, error) { return strings.Clone(name), nil })
	columns := list(header, "feature_infos", count, readColumn)
	if header.err != nil {
		return nil, header.err
	}
	// A column that training found constant shows that it is categorical only in the parameters.
	for word := range strings.SplitSeq(file.categoricalFeatures, ",") {
		if i, err := strconv.Atoi(word); err == nil && i >= 0 && i < count {
			columns[i].categorical = true
		}
	}
	if file.bare && slices.ContainsFunc(columns, func(c column) bool { return c.categorical }) {
		return nil, errTruncatedTail
	}
	lists, err := readPandasLists(file.pandasCategorical)
	if err != nil {
		return nil, err
	}
	var owners []int
	if len(options.CategoryColumns) > 0 {
		owners, err = findOwners(lists, columns, names, options.CategoryColumns)
	} else {
		owners, err = inferOwners(lists, columns)
	}
	if err != nil {
		return nil, err
	}
	features := make([]boost.Feature, count)
	for i, name := range names {
		features[i].Name = name
	}
	for k, owner := range owners {
		features[owner].Categories = lists[k]
	}
	return features, nil
}

// readColumn reads "none", a range such as "[0:9.5]", or the codes in use, such as "-1:2:0:1".
func readColumn(info string) (column, error) {
	if info == "none" {
		return column{constant: true}, nil
	}
	c := column{categorical: !strings.HasPrefix(info, "["), least: math.Inf(1), most: math.Inf(-1)}
	for word := range strings.SplitSeq(strings.Trim(info, "[]"), ":") {
		x, err := strconv.ParseFloat(word, 64)
		if err != nil {
			return c, err
		}
		c.least, c.most = min(c.least, x), max(c.most, x)
	}
	return c, nil
}

// readPandasLists returns the category names of each pandas category column, in column order.
func readPandasLists(text string) ([][]string, error) {
	if text == "" {
		return nil, nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var values [][]any
	if err := decoder.Decode(&values); errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("the file is truncated: it ends inside pandas_categorical")
	} else if err != nil {
		return nil, fmt.Errorf("pandas_categorical: %w", err)
	}
	lists := make([][]string, len(values))
	for k := range values {
		for i, value := range values[k] {
			name, ok := categoryName(value)
			if !ok {
				return nil, fmt.Errorf("pandas_categorical: name %d of list %d is not a string, number or boolean", i, k)
			}
			lists[k] = append(lists[k], name)
		}
	}
	return lists, nil
}

func categoryName(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case bool:
		return strconv.FormatBool(value), true
	case json.Number:
		// pandas turns an integer column with gaps into floats, and so its names.
		return strings.TrimSuffix(value.String(), ".0"), true
	}
	return "", false
}

// SavedName returns the name under which LightGBM saves a column.
func SavedName(column string) string { return strings.ReplaceAll(column, " ", "_") }
