// Package train fits gradient-boosted trees, by XGBoost's histogram method and with its settings.
//
//	config := train.DefaultConfig()
//	config.Rounds, config.LearningRate = 300, 0.1
//	result, err := train.Fit(ctx, config, data, train.Options{Loss: loss.Loss{Kind: loss.Logistic}})
//
// The result is an ordinary [boost.Ensemble] in XGBoost's terms: float32 inputs and sums, and
// hessian sums for covers. A seed gives the same bits for any number of threads.
//
// This package runs the rounds: margins, gradients, momentum and stopping. Below it, in the module's
// internal/trees, bins turns values into codes and grow decides a tree's shape. internal/hist, or
// a [Device], does the work on rows behind the interface that grow defines, and split holds the
// arithmetic of one split. docs/boosting.md is the manual.
package train
