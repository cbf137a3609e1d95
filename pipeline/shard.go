package pipeline

import "context"

// Sharded is the [Operator] of a plan that has [OperatorPlan.Keys]. Its state is by key, and comes in shards that can
// move between the copies of a job. Where the state has a changelog, shard i takes the rows of partition i of every
// input. Otherwise, as on files, shard 0 takes all rows.
//
// The engine makes the state durable, as a log of entries. So the operator's own storage need not survive a crash, and
// it is not also [Stateful]. Its processors are [ShardProcessor]s. They get the batches of each source partition in order
// and one at a time. Those of other partitions and sources, and a [Tick], may overlap them in the same shard.
type Sharded interface {
	// OpenShard may overlap anything that is done with other shards. Its context lasts only for the call.
	OpenShard(ctx context.Context, info ShardInfo) (Shard, error)
}

// ShardInfo describes a shard that is being opened.
type ShardInfo struct {
	Index int32
	// Dir is the shard's own directory. It is empty unless Kept is set, and the engine removes it.
	Dir string
	// Kept says that Dir is as [Keeper.Keep] and Close left it. Load then brings only what has changed since.
	Kept bool
	// Logged says that the state outlasts the run. Otherwise Changes is never called, and need not be prepared for.
	Logged bool
}

// Shard is the state of the keys of one partition. To the engine it is a map of entries, which mean nothing to it: the
// operator keeps its format's version, its settings and its clock in an entry too. A key has 1 to [MaxEntryKey] bytes,
// and a value at most [MaxEntryValue]. Both are borrowed. A nil value deletes the entry, which need not exist.
//
// None of these methods overlaps another, or a batch of the shard.
type Shard interface {
	// Load replays one change. Those of one key come in order, but some that were replaced may be left out, and there is
	// no order between keys. What is loaded does not count as a change.
	Load(key, value []byte) error
	// Loaded follows the last Load, even if there was none, and precedes the first batch.
	Loaded() error
	// Changes calls put for each entry that was changed or deleted since the last call, or for every entry if all is set.
	// The job waits meanwhile. put blocks while the log is behind, and its error is to be returned.
	Changes(all bool, put func(key, value []byte) error) error
	// Close frees the shard, at any point after OpenShard and before the operator is closed.
	Close() error
}

// The limits of a [Shard]'s entries, in bytes.
const (
	MaxEntryKey   = 32 << 10
	MaxEntryValue = 8 << 20
)

// Keeper is a [Shard] that can be opened again from its directory, which saves replaying its log.
type Keeper interface {
	// Keep is called just before Close, if all that the shard holds has been committed. Once both have returned, the
	// whole state must be in the directory and synced.
	Keep() error
}

// ShardProcessor is the [Processor] of a [Sharded] operator. If it is an [Emitter], it is called for each shard in turn.
type ShardProcessor interface {
	// Enter precedes each call of Process, Join or Emit, and says what that call is about.
	Enter(turn Turn)
}

// Turn is what a [ShardProcessor] is about to work on. It is borrowed until that call returns.
type Turn struct {
	// Shard is one that OpenShard returned.
	Shard Shard
	// Source and Partition are as in [Arrival].
	Source    string
	Partition Partition
	// Times is as in [Batch], for Process.
	Times []int64
}
