// Package pipeline turns a job, written in YAML or in Go, into a checked plan, and runs it.
//
//	registry, err := builtin.NewRegistry() // or pipeline.NewRegistry, and only the kinds that you need
//	job, err := pipeline.LoadJob("job.yaml", os.LookupEnv)
//	plan, err := job.Plan(ctx, registry, pipeline.Env{})
//	err = plan.Run(ctx)
//
// [OpenStep] runs one operator in the caller's own loop instead. [SourceFunc], [SinkFunc] and [Stateless] make a node of
// one function, which is all that most programs need; the module's root package has an example of each.
//
// # Declaring a node
//
// A [Kind] declares a node's settings once, for parsing, defaults, lint and the reference page. Its plan function
// checks the settings against the input schema and states the output schema; it may read files, but it dials nothing
// and creates nothing. Before that, an operator may tell the sources which columns it wants; see [Preparation].
//
// A running node has two layers: one value that all workers share, opened when the run starts and
// closed when it ends, and one value for each worker, which needs no lock.
//
//	role      planned          shared       for each worker
//	source    [SourcePlan]     [Source]     [Decoder]
//	operator  [OperatorPlan]   [Operator]   [Processor]
//	sink      [SinkPlan]       [Sink]       [Writer]
//
// A worker's value that implements [io.Closer] is closed before the shared one. Further abilities are optional
// interfaces: [Committer], [Finisher], [Stateful], [DiskState] and [Sharded] on the shared value; [Dater] on a decoder; [Tracer],
// [Splitter], [Joiner], [Emitter] and [ShardProcessor] on a processor.
// No interface will gain a method. Plans and other structs will gain fields, so name the fields in their literals.
//
// Records passed as arguments are borrowed: keeping one means Retain. Records returned belong to the caller.
//
// # Running
//
// Sources send undecoded chunks into one short queue, which is all the buffering there is: when a sink is slow, sources
// wait. A free worker takes the next chunk and carries it through the whole graph: decode, operators, encode. Only
// then does it wait for the previous chunk of the same partition, and write. So one file or one partition uses every
// worker and still comes out in order. Chunks leave the queue in order, so the oldest never waits for another.
//
// The worker visits each node once for a chunk, after its inputs. Every row carries its place in the chunk, so branches
// that merge again do so in the source's order, wherever the batches were cut. Nodes with state come last, after
// the other branches have been written. A call of an [Emitter] goes through the same queue as a chunk does, so its rows
// are wholly before or wholly after any checkpoint.
//
// # Checkpoints
//
// A checkpoint holds back new chunks, lets those under way finish, flushes the sinks and collects node state. Work then
// goes on while state and positions are saved, in one atomic step, and the sources commit. A position counts only once
// its chunk and all earlier ones of its partition have been written, and nothing is committed after a failed write.
//
// If the job is exactly once or has a changelog, the commit is a transaction of its connector's; internal/membership has
// the contract. State in the state directory is then saved as prepared, under a token that the transaction records, and
// the next run asks whether that was committed. Under exactly once, work waits for the commit.
package pipeline
