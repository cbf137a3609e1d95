// Package crossval measures how well a way of training does on rows that it has not seen.
//
//	folds, err := crossval.Splitter{Scheme: crossval.Stratified, Folds: 5}.Split(table)
//	runner := crossval.Runner{Table: table, Folds: folds, Metrics: metrics}
//	results, err := runner.Compare(ctx, candidates)
//	best := crossval.Best(results)
//
// Whatever learns from data, featurizers included, sees only a fold's training rows. The fold's
// model then scores the raw validation rows, just as it would in service.
//
// A fold that fails, by an error or a panic, keeps its error and the others still run. Cancelling
// the context is no failure of a fold: it ends the run. Folds run one after another, as trainers
// use every core themselves.
package crossval
