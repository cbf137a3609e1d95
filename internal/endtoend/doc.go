// Package endtoend tests the built binary against other people's software: XGBoost and LightGBM train the models and
// give the answers, and kcat writes and reads the topics. It also runs the examples that need public data. It has no
// code of its own, and its tests skip without kcat, Python or the shared corpus.
package endtoend
