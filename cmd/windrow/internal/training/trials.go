package training

import (
	"fmt"
	"maps"
	"strings"

	"github.com/windrowml/windrow/model/learn"
)

const maxTrials = 1000

// Trial is one combination of settings. Name lists those that tell it from the others.
type Trial struct {
	Name     string
	Settings learn.Settings
}

// ParseTrials returns the settings of --set with every combination of the values of --try.
func ParseTrials(set, try []string) ([]Trial, error) {
	type combination struct {
		name   string
		values map[string]string
	}
	shared, err := ParseSet(set)
	if err != nil {
		return nil, err
	}
	grid := []combination{{values: shared}}
	for _, pair := range try {
		key, list, err := cutPair("--try", pair)
		if err != nil {
			return nil, err
		}
		if _, taken := grid[0].values[key]; taken {
			return nil, fmt.Errorf("--try: %.40q is already set", key)
		}
		values := splitValues(list)
		if len(grid)*len(values) > maxTrials {
			return nil, fmt.Errorf("--try gives over %d combinations", maxTrials)
		}
		var wider []combination
		for _, c := range grid {
			for _, value := range values {
				next := combination{strings.TrimSpace(c.name + " " + key + "=" + strings.TrimSpace(value)), maps.Clone(c.values)}
				next.values[key], wider = value, append(wider, next)
			}
		}
		grid = wider
	}
	trials := make([]Trial, len(grid))
	for i, c := range grid {
		settings, err := learn.ParseSettings(c.values)
		if err != nil {
			return nil, err
		}
		trials[i] = Trial{c.name, settings}
	}
	return trials, nil
}

// ParseSet reads the values of --set. The last one for a key wins, so that a script can override its own defaults.
func ParseSet(pairs []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		key, value, err := cutPair("--set", pair)
		if err != nil {
			return nil, err
		}
		values[key] = value
	}
	return values, nil
}

// splitValues cuts at the commas that are outside brackets, so that a value can be a list.
func splitValues(list string) (values []string) {
	start, depth := 0, 0
	for i, c := range list {
		switch {
		case strings.ContainsRune("([{", c):
			depth++
		case strings.ContainsRune(")]}", c):
			depth--
		case c == ',' && depth == 0:
			values, start = append(values, list[start:i]), i+1
		}
	}
	return append(values, list[start:])
}

func cutPair(flag, pair string) (key, value string, err error) {
	key, value, found := strings.Cut(pair, "=")
	if !found {
		return "", "", fmt.Errorf("%s takes KEY=VALUE, not %.60q", flag, pair)
	}
	return strings.TrimSpace(key), value, nil
}
