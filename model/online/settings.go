package online

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/boost/linear"
	"github.com/windrowml/windrow/boost/metric"
	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/internal/setting"
	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/model/learn"
)

// Settings holds the learner's own settings and its trainer's. The zero value stands for the defaults.
type Settings struct {
	windowRows, windowMB, folds, maxRounds int64
	batchRows, checkpointRows, burstRows   int64
	oldestWeight, thinRatio, margin        float64
	metric                                 *metric.Metric

	trainer learn.Settings
	trees   train.Config
	linear  linear.Config
	// given has every setting that was given, by its main name.
	given map[string]string
}

// Key describes a setting: its Name, Aliases, Default and a line of Doc.
type Key = learn.Key

type entry struct {
	Key
	set func(text string) error
}

func (s *Settings) entries() []entry {
	return []entry{
		{Key{Name: "window_rows", Default: "50000", Doc: "Most rows in the window, after thinning"}, whole(&s.windowRows, 500, 1<<30)},
		{Key{Name: "window_mb", Default: "256", Doc: "Most megabytes in the window"}, whole(&s.windowMB, 1, 1<<20)},
		{Key{Name: "oldest_weight", Default: "0.5", Doc: "Weight of the oldest row of a retraining, against 1 for the newest"}, number(&s.oldestWeight, 1e-6, 1)},
		{Key{Name: "thin_ratio", Default: "20", Doc: "Rows of a common class to keep for each row of the others; 0 keeps all"}, number(&s.thinRatio, 0, 1e6)},
		{Key{Name: "batch_rows", Default: "128", Doc: "Kept rows that are gathered before the learner looks at them; unless given, up to 8 times more as the pattern ages"}, whole(&s.batchRows, 1, 1<<20)},
		{Key{Name: "checkpoint_rows", Default: "0", Doc: "Labelled rows between checkpoints; 0 spaces them by the age of the pattern"}, whole(&s.checkpointRows, 0, 1<<60)},
		{Key{Name: "folds", Default: "2", Doc: "Forward folds at a checkpoint"}, whole(&s.folds, 2, 20)},
		{Key{Name: "metric", Doc: "What candidates are judged by; by default log loss, RMSE or the objective's own"}, s.setMetric},
		{Key{Name: "min_improvement", Default: "0.002", Doc: "Share of the serving model's score by which a candidate must beat it"}, number(&s.margin, 0, 1)},
		{Key{Name: "burst_rows", Default: "2000", Doc: "Longest run of flipped labels that is set aside; 0 believes every label"}, whole(&s.burstRows, 0, 1<<30)},
		{Key{Name: "max_rounds", Default: "300", Doc: "Rounds of trees past which a model gets no more, and only its leaves change"}, whole(&s.maxRounds, 1, 1<<20)},
	}
}

// treeDefaults differ from XGBoost's, which overfit the few rows that follow a change, and most of all by sets of categories.
var treeDefaults = map[string]string{"reg_lambda": "3", "max_cat_to_onehot": "64"}

func whole(p *int64, low, high int64) func(string) error {
	return func(text string) (err error) {
		if *p, err = strconv.ParseInt(text, 10, 64); err != nil || *p < low || *p > high {
			return fmt.Errorf("must be a whole number from %d to %d", low, high)
		}
		return nil
	}
}

func number(p *float64, low, high float64) func(string) error {
	return func(text string) (err error) {
		if *p, err = strconv.ParseFloat(text, 64); err != nil || !(*p >= low && *p <= high) {
			return fmt.Errorf("must be a number from %v to %v", low, high)
		}
		return nil
	}
}

func (s *Settings) setMetric(text string) error {
	if text == "" {
		return nil
	}
	chosen, err := metric.Parse(text)
	if s.metric = &chosen; err != nil {
		return fmt.Errorf("must be a metric: %w", err)
	}
	return nil
}

// Keys lists the learner's own settings. [ParseSettings] also takes those of [learn.Keys].
func Keys() (keys []Key) {
	for _, e := range new(Settings).entries() {
		keys = append(keys, e.Key)
	}
	return keys
}

// ParseSettings reads the learner's settings, and its trainer's by XGBoost's names.
func ParseSettings(values map[string]string) (Settings, error) {
	s := Settings{trees: train.DefaultConfig(), linear: linear.DefaultConfig(), given: map[string]string{}}
	rest, err := s.sortOut(values)
	if err != nil {
		return Settings{}, err
	}
	for _, e := range s.entries() {
		text, given := s.given[e.Name]
		if !given {
			text = e.Default
		}
		if err := e.set(text); err != nil {
			return Settings{}, fmt.Errorf("%s is %.60q, but %w", e.Name, text, err)
		}
	}
	if s.trainer, err = learn.ParseSettings(rest); err != nil {
		return Settings{}, err
	}
	maps.Copy(s.given, s.trainer.Given())
	if err := s.configure(); err != nil {
		return Settings{}, err
	}
	if s.has("n_estimators") && !s.has("max_rounds") {
		s.maxRounds = max(s.maxRounds, int64(s.trees.Rounds))
	} else if s.has("n_estimators") && int64(s.trees.Rounds) > s.maxRounds {
		return Settings{}, fmt.Errorf("n_estimators is %d, which is more than max_rounds, %d", s.trees.Rounds, s.maxRounds)
	}
	return s, nil
}

// sortOut notes the learner's own settings, and returns the trainer's.
func (s *Settings) sortOut(values map[string]string) (map[string]string, error) {
	own, rest := namesOf(Keys()), map[string]string{}
	known := slices.Concat(own, namesOf(learn.Keys(false)), namesOf(learn.Keys(true)))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		closest, _ := suggest.Closest(key, known)
		switch name := setting.Normal(key); {
		case !slices.Contains(known, name) && slices.Contains(own, closest):
			return nil, fmt.Errorf("unknown setting %.40q%s", key, suggest.Hint(key, own))
		case s.has(name):
			return nil, fmt.Errorf("%s is set twice, once as %.40q", name, key)
		case slices.Contains(own, name):
			s.given[name] = strings.TrimSpace(values[key])
		default:
			rest[key] = values[key]
		}
	}
	return rest, nil
}

func namesOf(keys []Key) (names []string) {
	for _, key := range keys {
		names = append(append(names, key.Name), key.Aliases...)
	}
	return names
}

// configure sets up the chosen trainer. The other keeps its defaults, for a serving model of its kind.
func (s *Settings) configure() error {
	for name, text := range treeDefaults {
		if err := s.trees.Set(name, text); err != nil {
			return err
		}
	}
	keys, set := train.Keys(), s.trees.Set
	if s.trainer.Linear() {
		keys, set = linear.Keys(), s.linear.Set
	}
	for _, key := range keys {
		if text, given := s.given[key.Name]; given {
			if err := set(key.Name, text); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Settings) has(name string) bool {
	_, given := s.given[name]
	return given
}
