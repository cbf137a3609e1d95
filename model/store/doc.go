// Package store keeps the versions of a model, and says which of them serves. Trainers publish to it, scorers follow
// it, and people promote and roll back, all at once and from any number of processes.
//
//	s, err := store.Open("models/fraud")
//	version, err := s.Publish(ctx, m, store.Entry{Verdict: store.Promoted, Reason: "log loss fell by 4%"}, store.DefaultKeep)
//	m, version, err = s.Serving(ctx)
//
// # Design
//
// A [Backend] holds files that never change, one bundle each, and one index that is replaced by compare-and-swap.
// The index is the whole truth: a version exists once the index lists it, and its file is written before that. So a
// writer may die at any point and leave at most a file that nobody reads. Every change is worked out from the index
// that it replaces, and worked out again if another got in first. That is why no promotion can slip past a rollback.
//
// A file is named after its version's number, and numbers are given out once. A file that the index does not list,
// and whose number has been given out, can therefore never be listed, and is deleted with no need of a clock.
//
// # Format
//
// The index is one JSON object: "format", which is 1, and the fields of [State]. A reader refuses a newer format.
// A version's file is its bundle, named like 000012-3fa9c1d27b40.windrow, and checked against the SHA-256 in the index.
package store
