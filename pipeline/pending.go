package pipeline

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
)

var errPending = errors.New("pipeline: the engine is not built yet")

type origin struct{}

// LoadJob reads a job file. lookupEnv, usually [os.LookupEnv], gives the values of ${NAME}; nil means that none is set.
func LoadJob(path string, lookupEnv func(string) (string, bool)) (*Job, error) {
	return nil, errPending
}

// ParseJob is [LoadJob] for text in memory. The path names it in errors, and relative paths start beside it.
func ParseJob(path string, text []byte, lookupEnv func(string) (string, bool)) (*Job, error) {
	return nil, errPending
}

// Registry holds the kinds of node that jobs may use.
type Registry struct{}

// NewRegistry returns an empty registry.
func NewRegistry() *Registry { return &Registry{} }

// Add checks the declarations, their defaults and their examples, and adds them.
func (r *Registry) Add(kinds ...Kind) error { return nil }

// WriteReference writes Markdown for the job's own keys and every kind, in sections that start at "##".
func (r *Registry) WriteReference(w io.Writer) error { return errPending }

// Config holds one node's checked settings. An unset setting reads as its default, or else as the zero value.
// Reading an undeclared setting, or with the wrong method, panics.
type Config struct{}

func (c *Config) Env() Env                           { return Env{} } // all fields set; Logger names the node
func (c *Config) Node() string                       { return "" }
func (c *Config) IsSet(name string) bool             { return false } // given by the job, not by default
func (c *Config) String(name string) string          { return "" }
func (c *Config) Bool(name string) bool              { return false }
func (c *Config) Int(name string) int                { return 0 }
func (c *Config) Float(name string) float64          { return 0 }
func (c *Config) Duration(name string) time.Duration { return 0 }
func (c *Config) Strings(name string) []string       { return nil }
func (c *Config) Schema(name string) *arrow.Schema   { return nil }
func (c *Config) Object(name string) *Config         { return nil } // never nil

// StringMap returns the keys, in the order written, and their values.
func (c *Config) StringMap(name string) (keys, values []string) { return nil, nil }

// Errorf returns an error that points at the line of a setting, or at the node if that is not set.
func (c *Config) Errorf(name, format string, args ...any) error { return errPending }

// Column returns the index of a column that the named setting asks for, or an error with a suggestion.
func (c *Config) Column(name string, schema *arrow.Schema, column string) (int, error) {
	return 0, errPending
}

// Plan is a checked job.
type Plan struct{}

// Plan checks the job. Its error is a [*JobError], unless ctx ended.
func (j *Job) Plan(ctx context.Context, registry *Registry, env Env) (*Plan, error) {
	return nil, errPending
}

// String prints the nodes with their settings, details and schemas. Secrets are hidden.
func (p *Plan) String() string { return "" }

// Schema returns the output schema of a node, a sink's input schema, or nil if there is no such node.
func (p *Plan) Schema(node string) *arrow.Schema { return nil }

// Run is Start and Wait.
func (p *Plan) Run(ctx context.Context) error { return errPending }

// Start runs the job in the background. Cancelling ctx aborts it: nothing more is flushed or committed.
func (p *Plan) Start(ctx context.Context) *Run { return &Run{} }

// Run is a running job. Its methods may be called from any goroutine.
type Run struct{}

// Drain stops the sources, finishes what they have read and takes a last checkpoint. It does not wait.
func (r *Run) Drain() {}

// Done is closed when Wait would return.
func (r *Run) Done() <-chan struct{} { return nil }

// Wait returns when every node is closed.
func (r *Run) Wait() error { return errPending }

// Stats returns the counts so far.
func (r *Run) Stats() Stats { return Stats{} }

// Stats is a snapshot of a run.
type Stats struct {
	Elapsed     time.Duration
	Checkpoints int64
	// Nodes are in plan order: each after its inputs.
	Nodes []NodeStats
}

// NodeStats counts the rows of one node. A source's RowsIn is RowsOut plus Rejected; a sink's RowsOut are those written.
type NodeStats struct {
	Name, Kind                string
	RowsIn, RowsOut, Rejected int64
	// Progress is the fraction of a source's input that has been read, or -1 if that is not known.
	Progress float64
}

// Feed is a source's way into the running job. Its methods may be called from any goroutine until the source is closed.
type Feed struct{}

// Send queues a chunk, and blocks while the workers are behind. The chunks of one partition must be sent one after the
// other. On an error the chunk is dropped and released, and no later one of its partition may be sent before it.
func (f *Feed) Send(ctx context.Context, chunk Chunk) error { return errPending }

// Checkpoint returns once every chunk sent so far is durable and committed: call it before giving up partitions.
// It calls Commit from another goroutine, so hold no lock that Commit needs.
func (f *Feed) Checkpoint(ctx context.Context) error { return errPending }

// Restored returns the positions saved in the job's state directory, if any. Node state matches exactly these.
func (f *Feed) Restored() map[Partition]int64 { return nil }

// SetProgress tells [Stats] what fraction of the input has been read.
func (f *Feed) SetProgress(fraction float64) {}
