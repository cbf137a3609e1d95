// Package observe keeps what an operator wants to know of a running job, and hands it out as a [Snapshot].
//
//	recorder := observe.NewRecorder()
//	run := plan.Start(observe.With(ctx, recorder))
//	snapshot := recorder.Snapshot()
//
// The engine finds the [Recorder] in its context, and counts rows, errors and time for every node. It gives each node a
// [Reporter], in the context of its Open, for what only the node knows: lag, models, training, drift. A recorder outlives
// the engine's restarts, so its counts only grow.
//
// Without a recorder every reporter is nil. A nil one takes all calls and does nothing, and a node should skip whatever
// work it would do only to report.
//
// Everything kept is bounded. In a snapshot all numbers are finite and all text is valid UTF-8, so it can be marshalled as it is.
package observe
