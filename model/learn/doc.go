// Package learn trains a model of raw rows: it fits the featurizers, trains trees or a linear model
// on their features, and bundles the two.
//
//	settings, err := learn.ParseSettings(map[string]string{"max_depth": "4"})
//	learner := learn.Learner{Settings: settings, Classes: 2, Preprocessor: learn.Featurize(recipe, 2, 0)}
//	fitted, err := learner.Fit(ctx, table)
//	err = fitted.Model.Save("fraud.windrow")
//
// [Learner.Candidate] gives the same steps to package crossval, so that what is measured is what is
// trained in the end. Early stopping holds out some of the training rows, never a fold's validation
// rows, which would flatter its score.
package learn
