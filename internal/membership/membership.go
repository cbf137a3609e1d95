// Package membership is the contract between the engine and a connector whose partitions are shared among the copies
// of a job. The engine decides what a job needs, and knows nothing of how a cluster provides it.
//
// A job that needs exactly-once output or a changelog unites its sources, at plan time, into one member of one group.
// Each checkpoint is then one transaction, which only a member that still has its partitions can commit. A transaction
// is never rolled back in place: whatever goes wrong with it wraps [ErrFenced], and the engine starts the job again.
package membership

import (
	"context"
	"errors"
	"time"
)

// ErrFenced says that the work since the last commit is void or in doubt, and that a fresh start will mend it.
var ErrFenced = errors.New("the work since the last commit cannot be committed")

// Seat is one node's part in the contract. The node reaches it with private.Of its pipeline.Config.
type Seat struct {
	// The node's plan function sets one of these. Gathers makes its operator a [Gatherer].
	Source  Source
	Sink    Sink
	Gathers bool
	// Transactor is set by the engine for a node that gathers. The copy that leads reads the node's log from it, until the
	// operator's Close returns, in calls that do not overlap.
	Transactor Transactor
}

// Gatherer is an operator that needs the rows of all copies of a job. Every copy adds to one log, in the transaction that
// commits the rows' offsets.
type Gatherer interface {
	// Hand lends put the values that are new since the last call, each no larger than that of a shard's entry. It is
	// called while no batch is under way.
	Hand(put func(value []byte) error) error
}

// Source is a planned source that reads as a member of a group.
type Source interface {
	// Cluster is the same for the sources and sinks that can share a transaction.
	Cluster() string
	Group() string
	// KeepAlone makes the source refuse to share its partitions, for a reason that it gives to the second copy of the job.
	KeepAlone(reason string)
	// Unite is called on the first of the terms' sources.
	Unite(terms Terms) (Transactor, error)
	// Leads reports whether the running source has the first of its partitions.
	Leads() bool
}

// Sink is a planned sink that can write in a transaction.
type Sink interface {
	Cluster() string
}

// Terms say what goes into a job's transactions.
type Terms struct {
	Sources    []Source
	Sinks      []Sink
	Changelogs []Changelog
	// Gatherers are the nodes that have one log for all copies.
	Gatherers []string
	// Interval is the time between checkpoints.
	Interval time.Duration
}

// Changelog is the log of one node's state. Its shard i belongs with partition i of each of the sources.
type Changelog struct {
	Node, Kind string
	Sources    []Source
}

// Cursor is a place in a gatherer's log. The zero value is its start, and the JSON form is stored.
type Cursor struct {
	// Stream is the topic, and ID tells it from an earlier one of that name.
	Stream string `json:"stream"`
	ID     string `json:"id"`
	Next   int64  `json:"next"`
}

// Transactor commits output, state and positions in one step.
type Transactor interface {
	// Open comes before any node is opened. Close comes after the last is closed, and voids what is not committed.
	Open(ctx context.Context, host Host) error
	Close()

	// Log adds a change of state to the transaction. It copies key and value, and a nil value is a deletion.
	Log(ctx context.Context, node string, shard int32, key, value []byte) error
	// Gather adds a value for a gatherer's log to the transaction, on the terms of Log.
	Gather(ctx context.Context, node string, value []byte) error
	// ReadGathered lends each committed value of that log from a place on, with the place after it. It stops short of the
	// log's end at an open transaction, and reports whether it did not. It may overlap all but Open and Close.
	ReadGathered(ctx context.Context, node string, from Cursor, each func(value []byte, after Cursor) error) (whole bool, err error)
	// Commit ends the transaction, with the positions that the sources have just been given to commit. It never
	// overlaps Log or a write of one of the sinks. The token is empty or from Token.
	Commit(ctx context.Context, token string) error
	// Token returns a name for the next commit.
	Token() string
	// Committed reports whether the last commit of an earlier run, which had this token, took place.
	Committed(ctx context.Context, token string) (bool, error)

	// Mark describes where a shard's log stands after the last commit.
	Mark(node string, shard int32) string
	// Placements returns those of a set of partitioners, as bits, that put a key in the shard.
	Placements(node string, shard int32, key []byte, among uint32) uint32
	// Partitioner names the first of a set.
	Partitioner(among uint32) string
}

// Host is the running job, as a [Transactor] sees it. Its methods may be called from any goroutine.
type Host interface {
	// OpenShard opens a shard to be loaded. If usable approves the [Transactor.Mark] of a copy on disk, it may start
	// from that copy, and says so.
	OpenShard(ctx context.Context, node string, shard int32, usable func(mark string) bool) (loader Loader, kept bool, err error)
	// Start puts the loaded shards with this index to work.
	Start(shard int32)
	// Release takes a checkpoint, and then closes the shards with these indexes. No chunk of theirs may follow.
	Release(ctx context.Context, shards []int32) error
	// Abort ends the run at once.
	Abort(err error)
}

// Loader takes a shard's log.
type Loader interface {
	Load(key, value []byte) error
	Loaded() error
}
