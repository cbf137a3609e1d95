// Package arrowio turns bytes into Arrow batches and back: JSON, CSV, Arrow IPC and Parquet, plain or compressed.
// docs/formats.md says how each value is read and written, and lists the limits.
//
// # Messages
//
// A [Decoder] gathers messages into a batch, and takes a bad one back whole. An [Encoder] writes rows as messages.
// Each belongs to one goroutine, and for JSON and CSV allocates nothing per row.
//
// # Files and streams
//
// A [Reader] settles the format and the schema, then only finds where records end. The costly part is left to
// [Chunk.Decode], which any number of goroutines can run side by side. A [Writer] is split alike: goroutines encode
// text with their own encoders, and take turns only to write it.
//
// # Ownership
//
// Arguments are borrowed. Records that are returned belong to the caller, who releases them. Errors name a place
// and a cause and never quote the data, so they are safe to log.
package arrowio
