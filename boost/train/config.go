package train

import (
	"math"
	"strings"

	"github.com/windrowml/windrow/boost/metric"
	"github.com/windrowml/windrow/internal/setting"
	"github.com/windrowml/windrow/internal/trees/bins"
)

// Auto in place of MaxDeltaStep takes the loss's default.
const Auto = -1

// GrowPolicy is the order in which leaves are split.
type GrowPolicy uint8

// The policies differ only if MaxLeaves ends a tree.
const (
	DepthWise GrowPolicy = iota // a level at a time
	LeafWise                    // the leaf that gains most first; XGBoost's "lossguide"
)

// Acceleration is the rule by which trees are added up.
type Acceleration uint8

// The kinds of boosting.
const (
	Plain    Acceleration = iota // each tree corrects the model so far
	Nesterov                     // each tree corrects a look-ahead, and earlier trees gain weight
)

// Config holds the settings of [Fit]. Start from [DefaultConfig]. [Keys] describes each setting.
type Config struct {
	// Rounds is the most rounds to add. Each has a tree for every output.
	Rounds       int
	LearningRate float64

	// MaxDepth and MaxLeaves are 0 for no limit.
	MaxDepth, MaxLeaves int
	GrowPolicy          GrowPolicy
	MaxBins             int

	// These decide what a leaf is worth and what a split gains, as XGBoost's settings of the same names do.
	Lambda, Alpha, Gamma, MinChildWeight, MaxDeltaStep float64
	Monotone                                           Monotone

	MaxCatToOneHot, MaxCatThreshold int

	Subsample                                          float64
	ColSampleByTree, ColSampleByLevel, ColSampleByNode float64
	Seed                                               uint64

	// BaseScore is a new model's prediction before its first tree. If it is nil, the labels give one.
	BaseScore *float64
	// ScalePosWeight multiplies the weight of rows with label 1, under the logistic loss.
	ScalePosWeight float64

	// EarlyStopping, unless 0, ends a run after that many rounds with no better validation score,
	// and keeps the best round's model.
	EarlyStopping int
	// Metric names the validation score for [metric.Parse]. If it is empty, that is the mean loss.
	Metric string

	Acceleration Acceleration
	// Restart is the number of rounds after which momentum is dropped, or 0 for never.
	Restart    int
	LineSearch bool

	// Threads is 0 for as many as the CPUs and the size of the data repay. It never changes the model.
	Threads int
}

// DefaultConfig returns XGBoost's defaults, with 100 rounds.
func DefaultConfig() Config {
	return Config{
		Rounds: 100, LearningRate: 0.3, MaxDepth: 6, MaxBins: 256,
		Lambda: 1, MinChildWeight: 1, MaxDeltaStep: Auto, MaxCatToOneHot: 4, MaxCatThreshold: 64,
		Subsample: 1, ColSampleByTree: 1, ColSampleByLevel: 1, ColSampleByNode: 1, ScalePosWeight: 1, Restart: 20,
	}
}

// NeedsValidation reports whether the settings choose the best round, which takes [Options.Validation].
func (c *Config) NeedsValidation() bool { return c.EarlyStopping > 0 || c.Acceleration == Nesterov }

// Set changes one setting, by XGBoost's name for it. An error leaves the Config as it was.
func (c *Config) Set(key, value string) error { return setting.Set(c, (*Config).table, key, value) }

// Key describes a setting: its Name, Aliases, Default and a line of Doc.
type Key = setting.Key

// Keys lists the settings that [Config.Set] takes.
func Keys() []Key {
	c := DefaultConfig()
	return c.table().Keys()
}

func (c *Config) table() setting.Table {
	const (
		many    = 10_000_000
		largest = 1e30
	)
	entry := func(names string, value setting.Value, doc string) setting.Entry {
		return setting.Entry{Names: names, Value: value, Doc: doc}
	}
	return setting.Table{
		entry("n_estimators num_boost_round num_round", setting.Int(&c.Rounds, 1, many), "Rounds of trees to add"),
		entry("learning_rate eta", setting.Positive(&c.LearningRate, 1000), "Factor on every leaf"),
		entry("max_depth", setting.Int(&c.MaxDepth, 0, many), "Most splits on the way to a leaf; 0 for no limit"),
		entry("max_leaves", setting.Int(&c.MaxLeaves, 0, many), "Most leaves in a tree; 0 for no limit"),
		entry("grow_policy", setting.Choice(&c.GrowPolicy, "depthwise", "lossguide"),
			"depthwise splits level by level, lossguide the leaf that gains most"),
		entry("max_bin", setting.Int(&c.MaxBins, 2, bins.MaxBins), "Most bins of a numeric feature"),
		entry("reg_lambda lambda", setting.Float(&c.Lambda, largest), "L2 penalty on leaves"),
		entry("reg_alpha alpha", setting.Float(&c.Alpha, largest), "L1 penalty on leaves"),
		entry("gamma min_split_loss", setting.Float(&c.Gamma, largest), "Least gain of a split"),
		entry("min_child_weight", setting.Float(&c.MinChildWeight, largest), "Least sum of hessians in a child"),
		entry("max_delta_step", setting.OrAuto(&c.MaxDeltaStep, setting.Float(&c.MaxDeltaStep, largest)),
			"Largest leaf before the learning rate; 0 for no limit; auto is 0.7 for Poisson, else 0"),
		entry("monotone_constraints",
			setting.Parsed(&c.Monotone, "-1, 0 or 1 for each feature, as (1,0,-1) or as age:1,debt:-1", parseMonotone, Monotone.valid),
			"Features with which the margin may only rise (1) or fall (-1), in order or by name"),
		entry("max_cat_to_onehot", setting.Int(&c.MaxCatToOneHot, 1, math.MaxInt32),
			"With fewer categories than this, a split sets one against the rest"),
		entry("max_cat_threshold", setting.Int(&c.MaxCatThreshold, 1, math.MaxInt32),
			"One side of a split has fewer categories than this"),
		entry("subsample", setting.Positive(&c.Subsample, 1), "Share of the rows that a tree sees"),
		entry("colsample_bytree", setting.Positive(&c.ColSampleByTree, 1), "Share of the features that a tree sees"),
		entry("colsample_bylevel", setting.Positive(&c.ColSampleByLevel, 1), "Share of its tree's features that a level sees"),
		entry("colsample_bynode", setting.Positive(&c.ColSampleByNode, 1), "Share of its level's features that a node sees"),
		entry("seed random_state", setting.Seed(&c.Seed), "Seed of the samples"),
		entry("base_score", setting.Optional(&c.BaseScore, largest), "A new model's prediction before its first tree; auto estimates it from the labels"),
		entry("scale_pos_weight", setting.Positive(&c.ScalePosWeight, largest), "Factor on the weight of class 1, for the logistic loss"),
		entry("early_stopping_rounds", setting.Int(&c.EarlyStopping, 0, many),
			"Stop after this many rounds with no better validation score, and keep the best; 0 for never"),
		entry("eval_metric", metricValue(&c.Metric), "Validation score; empty for the loss itself"),
		entry("acceleration", setting.Choice(&c.Acceleration, "none", "nesterov"), "nesterov adds momentum, and needs validation rows"),
		entry("restart_rounds", setting.Int(&c.Restart, 0, many), "Rounds after which nesterov drops its momentum; 0 for never"),
		entry("line_search", setting.Bool(&c.LineSearch), "Scale each round to its least training loss, before the learning rate"),
		entry("nthread n_jobs", setting.Int(&c.Threads, -1, 1024), "Threads; 0 or -1 for all that help"),
		entry("tree_method", setting.Choice(new(uint8), "hist", "auto"), "Accepted for XGBoost's sake: the method is always hist"),
	}
}

func metricValue(p *string) setting.Value {
	known := func(name string) bool {
		_, err := metric.Parse(name)
		return name == "" || err == nil
	}
	want := "one of " + strings.Join(metric.Names(), ", ")
	return setting.Parsed(p, want, func(text string) (string, error) { return text, nil }, known)
}
