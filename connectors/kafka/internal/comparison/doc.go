// Package comparison holds the evidence for the choice of Kafka client: tests
// that reproduce where kafka-go and franz-go differ, and benchmarks of their
// cost per message and of Windrow's connectors.
//
//	go test -bench . -benchtime 1000000x ./connectors/kafka/internal/comparison
//
// The broker runs in another process, so cpu-ns/msg is the client's alone:
// user and system time of all threads, garbage collection included. A test here
// that fails after an upgrade means that the choice deserves another look.
package comparison
