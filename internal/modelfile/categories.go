package modelfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
)

// readCategories takes what Python writes for {name: frame[name].cat.categories.tolist()}: numbers and booleans too.
func readCategories(path string) (map[string][]string, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	decoder.UseNumber()
	var lists map[string][]any
	if err := decoder.Decode(&lists); err != nil || decoder.More() {
		return nil, fmt.Errorf(`%s: must be one JSON object of lists, such as {"colour": ["blue", "red"]}`, path)
	}
	categories := make(map[string][]string, len(lists))
	for feature, list := range lists {
		names := make([]string, len(list))
		for code, name := range list {
			switch name := name.(type) {
			case string:
				names[code] = name
			case json.Number:
				names[code] = name.String()
			case bool:
				names[code] = strconv.FormatBool(name)
			default:
				return nil, fmt.Errorf("%s: category %d of %q must be a string, a number or a boolean", path, code, feature)
			}
		}
		categories[feature] = names
	}
	return categories, nil
}
