package linear

import (
	"math"

	"github.com/windrowml/windrow/internal/setting"
)

// Auto in place of a number lets [Fit] choose it from the data.
const Auto = -1

// Config holds the settings of [Fit]. Start from [DefaultConfig].
type Config struct {
	Solver Solver
	// L1 and L2 weigh the penalties against the mean loss. An L2 of [Auto] is about 1/rows.
	L1, L2 float64
	// Intercept fits one for each output, unpenalised.
	Intercept bool
	// Rescale has the solver work on centred and scaled columns. The best model is the same, but
	// without it raw columns may never reach that model.
	Rescale bool
	// MaxEpochs ends a run that has not converged. [Auto] is 1,000, or 100 for SGD and AdaGrad.
	MaxEpochs int
	// Tolerance is the slope that counts as solved, and the relative change that counts as stalled.
	Tolerance float64
	// The objective is recorded every LossEpochs, and convergence is tested every ConvergenceEpochs.
	LossEpochs, ConvergenceEpochs int
	// EarlyStopping, unless 0, ends a run after that many epochs with no lower validation loss,
	// and keeps the best epoch's model.
	EarlyStopping int
	// LearningRate is the first rate of SGD and AdaGrad. [Auto] tries a range on the first batches.
	LearningRate float64
	// MiniBatchRows is the most rows in one step of SGD or AdaGrad, and Seed shuffles them.
	MiniBatchRows int
	Seed          uint64
	EvaluatorOptions
}

// DefaultConfig returns settings that suit raw columns and every loss.
func DefaultConfig() Config {
	return Config{
		L2: Auto, Intercept: true, Rescale: true, MaxEpochs: Auto, Tolerance: 1e-5, LossEpochs: 1, ConvergenceEpochs: 1,
		LearningRate: Auto, MiniBatchRows: 256, EvaluatorOptions: EvaluatorOptions{BlockRows: defaultBlockRows},
	}
}

func (c *Config) maxEpochs() int {
	switch {
	case c.MaxEpochs != Auto:
		return c.MaxEpochs
	case c.Solver.isStochastic():
		return 100
	}
	return 1000
}

// Key describes a setting.
type Key = setting.Key

// Keys lists the settings that [Config.Set] takes, with their defaults.
func Keys() []Key {
	c := DefaultConfig()
	return c.table().Keys()
}

// Set changes one setting by its name, such as "reg_lambda". An error leaves c as it was.
func (c *Config) Set(key, value string) error { return setting.Set(c, (*Config).table, key, value) }

func (c *Config) table() setting.Table {
	const most, largest = math.MaxInt32, 1e30
	var table setting.Table
	add := func(names string, value setting.Value, doc string) {
		table = append(table, setting.Entry{Names: names, Value: value, Doc: doc})
	}
	add("solver", setting.Choice(&c.Solver, solverNames...), "One of lbfgs, parallel_boosting, sgd or adagrad")
	add("reg_lambda lambda l2", setting.OrAuto(&c.L2, setting.Float(&c.L2, largest)),
		"L2 penalty against the mean loss; auto is about 1/rows")
	add("reg_alpha alpha l1", setting.Float(&c.L1, largest), "L1 penalty against the mean loss")
	add("fit_intercept", setting.Bool(&c.Intercept), "Fit an unpenalised intercept")
	add("rescale", setting.Bool(&c.Rescale), "Solve on centred and scaled columns; the best model is the same")
	add("max_epochs n_estimators num_boost_round max_iter", setting.OrAuto(&c.MaxEpochs, setting.Int(&c.MaxEpochs, 1, most)),
		"Most epochs; auto is 1000, or 100 for sgd and adagrad")
	add("tolerance tol", setting.Float(&c.Tolerance, 1), "Slope that counts as solved, and relative change that counts as stalled")
	add("loss_epochs", setting.Int(&c.LossEpochs, 1, most), "Epochs between records of the objective")
	add("convergence_epochs", setting.Int(&c.ConvergenceEpochs, 1, most), "Epochs between tests of convergence")
	add("early_stopping_rounds", setting.Int(&c.EarlyStopping, 0, most),
		"Stop after this many epochs with no lower validation loss; 0 is off")
	add("learning_rate eta", setting.OrAuto(&c.LearningRate, setting.Positive(&c.LearningRate, largest)),
		"First rate of sgd and adagrad; auto tries a range")
	add("mini_batch_size", setting.Int(&c.MiniBatchRows, 1, most), "Most rows in a step of sgd or adagrad")
	add("seed random_state", setting.Seed(&c.Seed), "Seed of the order of rows for sgd and adagrad")
	add("batch_size", setting.Int(&c.BlockRows, 1, most), "Rows that a thread sums apart; it changes only the last bits")
	add("nthread n_jobs", setting.Int(&c.Workers, -1, 1024), "Threads; 0 or -1 for one for each CPU")
	return table
}
