// Package file reads and writes files and standard streams: the node kinds file_source and file_sink.
//
// The source only finds where records end; workers decode its chunks side by side. It starts at the beginning on every
// run. For text, workers also encode side by side, and the sink's lock covers only the write.
//
// The sink treats its path in one of three ways, chosen at plan time:
//
//   - It replaces the file when the job will read its whole input again on the next run. Rows go to PATH.partial,
//     which takes the place of PATH only when the output is whole.
//   - It appends when the source resumes or never ends, as Kafka does. Each checkpoint syncs the file, and a last line
//     that a crash left torn is removed at the next start; its rows were never committed, so they come again.
//   - It streams to standard output, a pipe or a device, which can take nothing back.
//
// A read or write that is blocked on a stream cannot be interrupted. When the job stops, that one call is left behind
// in a goroutine of its own, which ends when the call returns.
package file
