// Package endtoend tests the built binary against other people's software: XGBoost and LightGBM train the models and
// give the answers, and kcat writes and reads the topics. It also runs the examples that need public data. Those
// tests skip without kcat, Python or the shared corpus. It has no code of its own.
//
// The tests of the learning loop need only Go. The long form of the one that kills a job is:
//
//	go test ./internal/endtoend -run TestLearningSurvivesKills -kills 200 -v
//
// docs/guarantees.md describes the fault test on Apache Kafka, and the tests of the limits.
package endtoend
