// Package operators holds the nodes that stand between a job's sources and sinks. Each is a thin adapter: it declares
// its settings to package pipeline, and leaves the work to the packages below.
//
//	err := registry.Add(operators.SelectKind(), operators.ScoreKind())
//
// An operator knows nothing of Kafka or of wire formats. It sees Arrow records, and passes the columns that it does
// not change on without a copy.
package operators
