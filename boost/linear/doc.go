// Package linear trains linear models with L1 and L2 penalties.
//
// [Fit] minimises, over the weights w and the unpenalised intercepts,
//
//	mean loss + L2/2 × ‖w‖² + L1 × ‖w‖₁
//
// and returns an ordinary [boost.Ensemble]. It is built in three layers:
//
//   - An [Evaluator] gives the mean loss and its gradient. It sums fixed blocks of rows apart and
//     adds them in order, so any number of workers, and dense or sparse rows, give the same bits.
//   - A change of variables centres and scales the columns and the labels, without touching the
//     rows. It leaves the minimum where it is, since the penalties are carried through it, but lets
//     a timestamp sit beside a 0/1 column. Solvers and stopping rules see only these coordinates.
//   - A [Solver] moves a point in them, an epoch at a time.
//
// The model is in the columns' own units, so scoring needs no scaler.
package linear
