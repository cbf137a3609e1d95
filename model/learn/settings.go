package learn

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/boost/linear"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/internal/setting"
	"github.com/windrowml/windrow/internal/suggest"
)

const (
	boosterKey   = "booster"
	fractionKey  = "validation_fraction"
	metricKey    = "eval_metric"
	objectiveKey = "objective"

	treeBooster   = "gbtree"
	linearBooster = "gblinear"
)

// Settings chooses a trainer and sets it up. The zero value is not usable; see [ParseSettings].
type Settings struct {
	given    map[string]string
	isLinear bool
	trees    train.Config
	linear   linear.Config
	loss     loss.Loss
	fraction float64
	device   string
	gpu      int
}

// Key describes a setting: its Name, Aliases, Default and a line of Doc.
type Key = train.Key

// Keys lists the settings of the tree or the linear booster, after those that both take.
func Keys(forLinear bool) []Key {
	shared := []Key{
		{Name: boosterKey, Default: treeBooster, Doc: "gbtree for trees, gblinear for a linear model"},
		{Name: objectiveKey, Doc: "The loss, by its plain name or XGBoost's; by default logistic, softmax or squared"},
		{Name: "huber_slope", Default: "1", Doc: "The residual at which the Huber loss turns from squared to absolute"},
		{Name: "quantile_alpha", Default: "0.5", Doc: "The quantile that the quantile loss estimates"},
		{Name: "num_class", Doc: "Accepted for XGBoost's sake, if it agrees with the labels"},
		{Name: fractionKey, Default: "0.1", Doc: "Share of the training rows held out for early stopping and for nesterov"},
	}
	if shared = append(shared, deviceKeys...); forLinear {
		return append(shared, linear.Keys()...)
	}
	return append(shared, train.Keys()...)
}

// ParseSettings reads settings by XGBoost's names, with values as Python writes them. Those that are not given, or
// are None, have their defaults.
func ParseSettings(values map[string]string) (Settings, error) {
	s := Settings{given: map[string]string{}, trees: train.DefaultConfig(), linear: linear.DefaultConfig(), fraction: 0.1}
	values, err := respell(values)
	if err != nil {
		return Settings{}, err
	}
	keys := slices.Sorted(maps.Keys(values))
	for _, key := range keys {
		if setting.Normal(key) != boosterKey {
			continue
		}
		switch setting.Normal(values[key]) {
		case linearBooster, "linear":
			s.isLinear = true
		case treeBooster, "trees":
		default:
			return Settings{}, fmt.Errorf("%s is %.60q, but must be %s or %s", boosterKey, values[key], treeBooster, linearBooster)
		}
	}
	for _, key := range keys {
		name, err := s.nameOf(key)
		if err != nil {
			return Settings{}, err
		}
		if _, twice := s.given[name]; twice {
			return Settings{}, fmt.Errorf("%s is set twice, once as %.40q", name, key)
		}
		s.given[name] = strings.TrimSpace(values[key])
		if err := s.set(name, s.given[name]); err != nil {
			return Settings{}, err
		}
	}
	if err := s.readDevice(); err != nil {
		return Settings{}, err
	}
	return s, nil
}

// nameOf returns the main name of a setting of the chosen booster.
func (s *Settings) nameOf(key string) (string, error) {
	own := namesOf(Keys(s.isLinear))
	if name, found := own[setting.Normal(key)]; found {
		return name, nil
	}
	if _, found := namesOf(Keys(!s.isLinear))[setting.Normal(key)]; !found {
		return "", fmt.Errorf("unknown setting %.40q%s", key, suggest.Hint(key, slices.Sorted(maps.Keys(own))))
	}
	other := linearBooster
	if s.isLinear {
		other = treeBooster
	}
	return "", fmt.Errorf("%s is a setting of booster=%s only", setting.Normal(key), other)
}

// namesOf maps every name and alias to its main name.
func namesOf(keys []Key) map[string]string {
	names := map[string]string{}
	for _, key := range keys {
		for _, name := range append(key.Aliases, key.Name) {
			names[name] = key.Name
		}
	}
	return names
}

func (s *Settings) set(name, value string) (err error) {
	switch {
	case name == boosterKey || name == deviceKey || name == gpuKey:
		return nil
	case name == fractionKey:
		if s.fraction, err = strconv.ParseFloat(value, 64); err != nil || !(s.fraction >= 0.001 && s.fraction <= 0.5) {
			return fmt.Errorf("%s is %.60q, but must be from 0.001 to 0.5", name, value)
		}
		return nil
	case slices.Contains(loss.Keys(), name):
		return s.loss.Set(name, value)
	case s.isLinear:
		return s.linear.Set(name, value)
	}
	return s.trees.Set(name, value)
}

// Given returns the settings that were given, by their main names.
func (s Settings) Given() map[string]string { return maps.Clone(s.given) }

// Linear reports whether the booster is the linear one.
func (s Settings) Linear() bool { return s.isLinear }

// Seed is the seed of the trainer's samples.
func (s Settings) Seed() uint64 { return cmp.Or(s.trees.Seed, s.linear.Seed) }

// Objective returns the loss that was asked for, and false if the labels are to decide.
func (s Settings) Objective() (loss.Loss, bool) {
	_, given := s.given[objectiveKey]
	return s.loss, given
}

// Metric is the eval_metric, or empty.
func (s Settings) Metric() string { return s.trees.Metric }
