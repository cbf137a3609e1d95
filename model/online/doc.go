// Package online learns from a stream of labelled rows, and proposes a new model only when forward
// cross-validation shows that it beats the one that is serving. docs/learning.md has the rules.
//
//	learner, err := online.New(schema, online.Config{Label: "fraud"})
//	...
//	unusable, err := learner.Add(record)
//	if work := learner.Next(); work != nil {
//		err := work.Run(ctx)
//		if decision := learner.Finish(work); decision != nil && decision.Model != nil {
//			// Publish the model, and once it is serving:
//			err = learner.Serve(decision.Model)
//		}
//	}
//
// A [Learner] has no goroutine, clock or store. Its methods are quick, and must not be called
// concurrently. All the slow work is in [Work.Run], which reads only a snapshot and so may run beside
// them. The same rows, calls and settings give the same models.
//
// Rows pass three stages. Add thins a common class, and appends the rest to a window of immutable
// segments; a row's position counts the rows that were kept before it. Each Work first screens the
// new rows with the serving model, which sets bursts of flipped labels aside and finds drift. Then it
// either moves the challenger by a cheap update, or runs a checkpoint. Every model carries the position
// up to which it has learnt, and a checkpoint validates only on rows past those of all its models.
//
// Three things keep checkpoints cheap. Trees are grown on a lesson, a sample of the rows that surprised the screen.
// Most checkpoints regrow a part of the trees in place of retraining. And the candidates race, so that only the
// close ones run every fold.
//
// Random choices are hashes of the seed and a row's number, and no optimiser keeps anything between
// updates, so the window, two models, each row's surprise and a few counters are the whole [State].
package online
