// Package transform turns raw Arrow columns into a model's features, in the same way in training and in serving.
//
// A [Recipe] says which featurizers each column goes through. [Suggest] writes one for a table, and [ParseRecipe] reads
// one that a person has edited. [Fit] learns from a table what the recipe leaves open, such as means and vocabularies,
// and gives a [Transform], which is immutable and can be stored. To use it, bind it to a schema, and give each worker
// an [Applier]:
//
//	binding, err := t.Bind(schema, nil)
//	applier := binding.NewApplier()
//	matrix, err := applier.Apply(record)
//
// A row's features depend on that row's values alone: not on its batch, nor on the Arrow type that carried them. A bad
// cell is never an error. It gives the result that docs/features.md lists, and is counted; see [Applier.Counts].
//
// Inside, a transform is a list of chains. Each is a tree of steps on one input, in which a step's dense outputs feed
// the next step, or are features. Chains run one after another, a column at a time, and share their scratch buffers.
//
// The stored form is the line "windrow transform VERSION CRC", and then JSON, of which CRC is the CRC-32C in hexadecimal.
package transform
