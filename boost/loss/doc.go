// Package loss defines what training minimises.
//
// Each [Loss] has two faces. Linear models and early stopping see the function itself, in float64:
// [Mean], [Loss.Derivatives] and [Loss.Curvature]. Trees see the gradients and hessians of a
// [Round], in float32, which are those of XGBoost 3.4 so that equal settings grow equal trees.
// These are not always derivatives: XGBoost doubles the hessian of softmax, inflates Poisson's, and
// replaces the absolute and quantile losses with smooth stand-ins that follow the residuals' size.
//
// Margins lie row after row, as [boost.Ensemble.Margins] writes them. Weights may be empty, for
// all ones. Call [Loss.Check] once: the loops trust the labels, and that the slices hold the same rows.
//
// A product that feeds a sum is written as a conversion, which keeps Go from fusing the two on
// some CPUs and not on others.
package loss
