// Package boost holds tree ensembles and the plain Go walk that defines their scores.
//
// Every loader fills a [Spec], and [New] checks it and turns it into an immutable [Ensemble].
// What differs between training libraries (< or <=, the side that missing values and category
// members take, the width of numbers) is data in the Spec. New reduces it to one form, so that
// no scorer asks where a model came from:
//
//   - A value is first rounded to the ensemble's input [Precision].
//   - NaN is missing, and goes to the side that the node names.
//   - At a numeric split, a value goes left when it is <= the threshold.
//   - At a categorical split, a value goes left when its code is in the node's set.
//   - A margin starts at the base, and adds one leaf per tree, in tree order, rounding each sum
//     to the ensemble's sum Precision.
//
// A linear model is an Ensemble with weights in place of trees, which it adds in feature order.
//
// Three things lie outside that form. Tables may derive features before the trees: see [Ensemble.NumDerived]. An
// isolation forest's score comes after them: see [Isolation]. A leaf may hold a linear model: see [LinearLeaf].
//
// The order and width of the sums are part of the contract. Every [Scorer] therefore returns the
// same bits as [Ensemble.Margins], whatever the batch size or the hardware.
//
// An Ensemble is safe for concurrent use.
package boost
