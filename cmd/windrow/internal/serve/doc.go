// Package serve answers HTTP requests with a model's results, in plain JSON and in the Open Inference protocol.
//
// It has no way of its own to score. Rows go through arrowio's JSON decoder into a score node, which also follows the
// model's file or store. Tensors are rewritten as JSON rows on the way, so both protocols convert values by one set of rules.
//
// A handler reads a body, checks its size and shape, and queues it as a call. A worker takes whatever calls are waiting,
// and never waits for more, so batches grow with the load. The decoder undoes a bad call without touching the rest of its
// batch. A call is never split, so one version of the model gives all of its rows.
//
// The columns that requests carry are those of the first model. A later model that needs others is refused, as it is
// in a job: the clients would still send the old ones, and get scores made of missing values.
package serve
