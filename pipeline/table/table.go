// Package table is how a connector offers a table to a node such as lookup, so that neither knows the other.
//
//	registry.Add(lookup.Kind(file.Table(), kafka.Table()))
//
// A table is no part of the graph. It has no position and no checkpoint: every process reads all of it in every run.
// The structs will gain fields, so name the fields in their literals.
package table

import (
	"context"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/pipeline"
)

// Kind declares one place where a table can be.
type Kind struct {
	// Setting is a [pipeline.TypeObject], which the node takes among its own.
	Setting pipeline.Field
	// Example is a value of the setting for the reference page, as one line of YAML.
	Example string
	// Plan gets that object, and is bound as the plan function of a node is. It may be called more than once.
	Plan func(ctx context.Context, cfg *pipeline.Config, needs Needs) (Plan, error)
}

// Needs is for a table that infers its types.
type Needs struct {
	// Types are as if the job had declared them, unless it has declared others.
	Types []arrow.Field
	// Wants are as in [pipeline.Config.Wanted].
	Wants []arrow.Field
}

// Plan is what planning knows of a table.
type Plan struct {
	Schema *arrow.Schema
	// Detail names the table in the printed plan and in errors. It must hold no secret.
	Detail string
	// Keyed says that the table is a log of changes, in which each row comes with a key that it replaces.
	Keyed bool
	// Key names the columns that spell those keys, if they are not plain text.
	Key []string
	// Follow reads the table and then its changes, until ctx ends or it fails. It always returns an error.
	Follow func(ctx context.Context, to Receiver) error
}

// Receiver takes a table from one goroutine, and is implemented by the node. Arguments are borrowed. An error ends the version that is being read.
type Receiver interface {
	// Begin starts a new version, which is empty. The last one that was Ready stays in use.
	Begin()
	// Add gives rows, and in a keyed table the key of each.
	Add(rows arrow.Record, keys [][]byte) error
	// Delete removes the row of a key.
	Delete(key []byte)
	// Reject reports a record that could not be read, and its key if it has one. The cause says where it is.
	Reject(key []byte, cause error) error
	// Ready puts the version in use. It may still be changed afterwards.
	Ready() error
	// Abandon drops a version that cannot be made Ready. It returns the cause if there is none to keep in use.
	Abandon(cause error) error
}
