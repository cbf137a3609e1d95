package learn

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/windrowml/windrow/internal/setting"
)

// idleSettings come along with parameters that are copied from XGBoost. At these values they change nothing here.
var idleSettings = map[string][]string{
	"verbosity":           {"0", "1", "2", "3"},
	"enable_categorical":  {"true", "false", "1", "0"},
	"validate_parameters": {"true", "false", "1", "0"},
	"use_label_encoder":   {"false", "0"},
	"missing":             {"nan"},
	"num_parallel_tree":   {"1"},
	"sampling_method":     {"uniform"},
	"multi_strategy":      {"one_output_per_tree"},
	"importance_type":     {"total_gain"},
}

// respell takes Python's quotes and lists off the values, and leaves out the settings that are None or idle.
func respell(values map[string]string) (map[string]string, error) {
	plain := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		name, value := setting.Normal(key), unquote(values[key])
		if list, ok := strings.CutPrefix(value, "["); ok && strings.HasSuffix(list, "]") && name != monotoneKey {
			// XGBoost stops early on the last of several metrics.
			if items := strings.Split(strings.TrimSuffix(list, "]"), ","); len(items) == 1 || name == metricKey {
				value = unquote(items[len(items)-1])
			}
		}
		switch allowed, idle := idleSettings[name]; {
		case value == "None":
		case !idle:
			plain[key] = value
		case !slices.Contains(allowed, setting.Normal(value)):
			return nil, fmt.Errorf("%s is %.60q, but only %s is supported", name, value, strings.Join(allowed, " or "))
		}
	}
	return plain, nil
}

func unquote(text string) string {
	text = strings.TrimSpace(text)
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		return text[1:last]
	}
	return text
}
