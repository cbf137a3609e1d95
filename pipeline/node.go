package pipeline

import (
	"context"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
)

// SourcePlan is what planning knows of a source.
type SourcePlan struct {
	// Schema is that of every record that the source's decoders return.
	Schema *arrow.Schema
	// Unread names the columns that the input has and the settings leave out, for the sake of error messages.
	Unread []string
	// Detail is one line for the printed plan. It must hold no secret.
	Detail string
	// Unbounded says that the source goes on until the job is stopped.
	Unbounded bool
	// Resumes says that the next run goes on from the last checkpoint, as a consumer group does, instead of reading
	// everything again. Sinks behind such a source must keep what earlier runs wrote.
	Resumes bool
	// Timed says that messages have a time of their own, and so that the source's decoders are [Dater]s.
	Timed bool
	// Open starts the node's I/O. Its context lasts only for the call.
	Open func(ctx context.Context) (Source, error)
}

// Source hands out raw work. Decoding is left to the workers.
type Source interface {
	// Read sends chunks to feed until the input ends or ctx is cancelled, which asks the source to stop. It returns
	// ctx.Err() if that left input unread, and nil otherwise. The source stays open after Read, for the last commit.
	Read(ctx context.Context, feed *Feed) error
	// NewDecoder returns the decoder for one worker.
	NewDecoder() (Decoder, error)
	// Close is called once, after the last commit, and also when Read was never called.
	Close() error
}

// Committer is a [Source] that records its progress elsewhere, as a consumer group does.
type Committer interface {
	// Commit gets [Chunk.Next] of the last durable chunk, for each partition that has had one since the previous
	// Commit. Calls never overlap each other, but they do overlap Read. An error fails the job.
	Commit(ctx context.Context, positions map[Partition]int64) error
}

// Partition names a sequence of records whose order is kept.
type Partition struct {
	// Stream is the topic or the file.
	Stream string
	// Index tells the partitions of one stream apart.
	Index int32
}

// Chunk is one batch of a partition, not yet decoded. The source decides where a batch closes.
type Chunk struct {
	Partition Partition
	// Next is where reading goes on after this chunk: in Kafka, its last offset plus one.
	Next int64
	// Data goes to [Decoder.Decode]. A chunk without any only moves the position.
	Data any
	// Release, if set, is called exactly once when Data is no longer needed, even if the chunk was never decoded.
	Release func()
}

// Decoder turns chunks into records for one worker.
type Decoder interface {
	// Decode returns the good rows of a chunk, or nil for none, and lists the bad ones in order. The engine applies
	// on_error to those. All results may point into data, and the list may be reused by the next call. An error is
	// not about one record, and fails the job.
	Decode(data any) (arrow.Record, []Rejected, error)
}

// Dater is the [Decoder] of a source that is [SourcePlan.Timed].
type Dater interface {
	// Times appends the time of the message of each row that the last Decode returned, in microseconds since 1970,
	// or [NoTime].
	Times(to []int64) []int64
}

// Rejected is a record that could not be decoded.
type Rejected struct {
	// Row is the number of good rows that precede it in its chunk.
	Row int
	// Offset is its position, counted as [Chunk.Next] is, so that reading from Offset meets this record first.
	Offset int64
	// Line is the line of a file on which it starts, from 1, or 0 where lines mean nothing.
	Line int64
	// Key and Value are the original bytes. Nil means absent, as the value of a tombstone is.
	Key, Value []byte
	// Headers may be needed to read those, as when one names the schema.
	Headers map[string][]byte
	// Cause is logged, so it must not quote the record.
	Cause error
}

// OperatorPlan is what planning knows of an operator.
type OperatorPlan struct {
	// Schema is that of the main output: the records that Process returns. It is nil if there are only Outputs.
	Schema *arrow.Schema
	// Outputs are read as "NODE.NAME". If there are any, the operator's processors are [Splitter]s.
	Outputs []Output
	// EmitEvery, if set, is the time between calls of [Emitter.Emit] while the job runs.
	EmitEvery time.Duration
	// Keys makes the operator [Sharded]. It names the columns that are the key of its state, for each input: "" for the
	// main one, and each [TypeInput] setting. The engine checks that rows with one key come from one partition.
	Keys map[string][]string
	// Alone is for an operator that must see all rows. It refuses a second copy of the job, and is the end of the
	// message that says so: after the node's name, what would go wrong and what to do.
	Alone string
	// Detail is one line for the printed plan, such as the kernel chosen. It must hold no secret.
	Detail string
	// Open acquires what the workers share, such as a device. Its context lasts only for the call.
	Open func(ctx context.Context) (Operator, error)
}

// Output is a named output of an operator. A job must read or discard it.
type Output struct {
	Name   string
	Schema *arrow.Schema
	// Optional lets a job ignore the output. It is for rows that the node is there to leave out.
	Optional bool
}

// Operator is the part of a running operator that all workers share.
type Operator interface {
	// NewProcessor returns the processor for one worker.
	NewProcessor() (Processor, error)
	// Close is called once, after every worker has stopped.
	Close() error
}

// Processor transforms batches for one worker. Batches reach it in no particular order, unless its operator is
// [Stateful].
type Processor interface {
	// Process returns a record that the caller releases, or nil for no rows. The input is borrowed and never empty.
	// The result stays in use while Process is called again, so it must not share buffers with the next one.
	// An error fails the job; see [RowError].
	Process(ctx context.Context, in arrow.Record) (arrow.Record, error)
}

// Tracer is a [Processor] that leaves out or repeats rows, and says which, so that they keep their order where branches
// merge. Without it, a result as long as the input is taken to match it row for row, and any other is merged after
// the rest of its batch.
type Tracer interface {
	// Origins returns the row of the input from which each row of the last result came, or nil to say nothing.
	// The next Process may reuse the slice.
	Origins() []int32
}

// Splitter is the [Processor] of an operator that has [OperatorPlan.Outputs].
type Splitter interface {
	// Parts is called once after each Process that succeeds, and returns what goes to each of the outputs, in their
	// order. The caller releases the records. The next Process may reuse the slices.
	Parts() []Part
}

// Part is what one named output gets of a batch. The zero value is no rows.
type Part struct {
	// Record holds the rows. If it is nil, they are the input's rows at Origins, which must then ascend without
	// repeats; the engine copies them only if they are read.
	Record arrow.Record
	// Origins is as in [Tracer].
	Origins []int32
}

// Stateful is an [Operator] whose state is part of every checkpoint, in a job with a state directory. It gets the
// batches of each partition in order and one at a time; those of different partitions may overlap.
type Stateful interface {
	// SaveState is called while no batch is under way, so it should be quick. The result must not change afterwards.
	SaveState(ctx context.Context) ([]byte, error)
	// RestoreState is called before NewProcessor, if a checkpoint holds state for this node.
	RestoreState(ctx context.Context, state []byte) error
}

// DiskState is a [Stateful] operator that keeps the bulk of its state in [Config.Directory]. SaveState returns a small
// head, which names the files that make up the state. After a crash the directory may hold more than the restored head
// names, and the node must ignore the rest.
//
// Both methods run while batches are processed, and never overlap SaveState or each other. They are left out when
// nothing has changed. An error fails the job.
type DiskState interface {
	Stateful
	// SyncState follows SaveState. It returns once all that the head names is on disk.
	SyncState(ctx context.Context) error
	// DropOldState follows once the checkpoint has been stored. What only earlier heads need may now be deleted.
	DropOldState(ctx context.Context) error
}

// SinkPlan is what planning knows of a sink.
type SinkPlan struct {
	// Detail is one line for the printed plan. It must hold no secret.
	Detail string
	// DurableAtFinish says that Flush cannot make rows safe and only [Finisher.Finish] does, as in a Parquet file.
	// If a source that resumes feeds the sink, the job then commits only at its end, and is refused if it has none.
	DurableAtFinish bool
	// Outputs are for rows that the sink cannot take. If there are any, its writers are [Splitter]s, whose Parts
	// follows each Encode.
	Outputs []Output
	// Open starts the node's I/O. Its context lasts only for the call.
	Open func(ctx context.Context) (Sink, error)
}

// Sink is the part of a running sink that all workers share.
type Sink interface {
	// NewWriter returns the writer for one worker.
	NewWriter() (Writer, error)
	// Flush returns once everything written so far is acknowledged or on disk, and reports any write that failed in
	// the background. It never overlaps a Write.
	Flush(ctx context.Context) error
	// Close is called once, after every worker has stopped. It must not wait for rows that were never flushed.
	Close() error
}

// Finisher is a [Sink] whose output is whole only after a last step, such as a footer or a rename.
type Finisher interface {
	// Finish is called after the last Flush and before the last commit, and only if the sink got all its input.
	// Close without Finish means that the output is partial.
	Finish(ctx context.Context) error
}

// Writer encodes and writes batches for one worker.
type Writer interface {
	// Encode adds the rows to the writer's own buffer. Workers encode side by side and in no particular order.
	// The record is borrowed and never empty.
	Encode(rec arrow.Record) error
	// Write sends everything encoded since the last Write on its way, without waiting for a Flush. It may return
	// before the rows are acknowledged, but must block when too many are not. Writes come in order and one at a time
	// for each source partition; those for different partitions may overlap.
	Write(ctx context.Context) error
}
