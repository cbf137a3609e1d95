package observe

import "time"

// Snapshot is a job at one moment. Counts run from the start of the process. Its slices and maps must not be changed.
type Snapshot struct {
	Job     string    `json:"job"`
	Time    time.Time `json:"time"`
	Started time.Time `json:"started"`
	Phase   Phase     `json:"phase"`
	Workers int       `json:"workers"`
	// Restarts counts the times that the job went back to its last commit. Rows that it then read again count twice.
	Restarts    int64       `json:"restarts"`
	Checkpoints Checkpoints `json:"checkpoints"`
	// Nodes are in plan order: each after its inputs. There are none until the job has been started.
	Nodes []Node `json:"nodes"`
	Edges []Edge `json:"edges"`
	// DeadLetters are the latest records that could not be decoded, oldest first, whatever on_error did with them.
	// They hold messages, so they must reach no log and no metric.
	DeadLetters []DeadLetter `json:"dead_letters"`
}

// Phase is where a job is in its life.
type Phase string

// A job is Starting until all its nodes are open, and Restarting from a setback until they are open again.
const (
	Starting   Phase = "starting"
	Running    Phase = "running"
	Restarting Phase = "restarting"
	Draining   Phase = "draining"
	Ended      Phase = "ended"
	Failed     Phase = "failed"
)

// Obstacles says why the job is not ready, and is empty if it is.
func (s Snapshot) Obstacles() (reasons []string) {
	if s.Phase != Running {
		reasons = append(reasons, string(s.Phase))
	}
	for _, n := range s.Nodes {
		for _, wait := range n.Waits {
			reasons = append(reasons, n.Name+": "+wait)
		}
	}
	return reasons
}

// Checkpoints describes the job's checkpoints, which flush sinks and commit offsets.
type Checkpoints struct {
	// Durations has those that had something new to record. Its Count is their number.
	Durations Histogram `json:"durations"`
	Failures  int64     `json:"failures"`
	// Last is when the latest ended well, with news or without. It stands still only while the job is stalled.
	Last time.Time `json:"last,omitzero"`
}

// Histogram counts durations, in seconds.
type Histogram struct {
	// Counts[i] are above Bounds[i-1] and at most Bounds[i]. Counts has one more, for those above all bounds.
	Bounds []float64 `json:"bounds"`
	Counts []int64   `json:"counts"`
	Count  int64     `json:"count"`
	Sum    float64   `json:"sum"`
}

// Node is one node of the graph.
type Node struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	// Role is "source", "operator" or "sink".
	Role string `json:"role"`
	// Detail is the node's line in the printed plan.
	Detail string `json:"detail,omitempty"`

	// These are as in pipeline.NodeStats.
	RowsIn    int64      `json:"rows_in"`
	RowsOut   int64      `json:"rows_out"`
	Rejected  int64      `json:"rejected"`
	Discarded int64      `json:"discarded"`
	BadValues []BadValue `json:"bad_values,omitempty"`
	// Failures counts the node's errors that ended or restarted the job.
	Failures int64 `json:"failures"`
	// BusySeconds is the time that all workers together have spent in the node, a sink's back-pressure included.
	BusySeconds float64 `json:"busy_seconds"`
	// Waits lists what the node lacks at present, such as a broker or a model.
	Waits []string `json:"waits,omitempty"`

	// Each of these is nil for a node that has nothing of the kind.
	Source     *Source     `json:"source,omitempty"`
	Scoring    *Scoring    `json:"scoring,omitempty"`
	Training   *Training   `json:"training,omitempty"`
	Monitoring *Monitoring `json:"monitoring,omitempty"`
}

// BadValue is one of a node's counts by cause: of values that could not be used as they were, or of an outcome such as joined.
type BadValue struct {
	Column string `json:"column"`
	Cause  string `json:"cause"`
	Count  int64  `json:"count"`
}

// Edge is one way that rows take.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Output names one of From's outputs, and Input a setting of To. Both are empty for the main one.
	Output      string `json:"output,omitempty"`
	Input       string `json:"input,omitempty"`
	DeadLetters bool   `json:"dead_letters,omitempty"`
	Rows        int64  `json:"rows"`
}

// Source is what is known of a source's input. Both histograms count rows.
type Source struct {
	// Latency runs from when the source closed a batch to when every sink had taken it.
	Latency Histogram `json:"latency"`
	// Age runs from a message's own timestamp to that same moment. It is empty if messages have none.
	Age Histogram `json:"age"`
	// Shared says that the copies of the job share partitions, so that Partitions may be empty on a standby.
	Shared bool `json:"shared"`
	// Partitions are those that this process reads, in order.
	Partitions []Partition `json:"partitions,omitempty"`
}

// Partition is how far one partition has been read.
type Partition struct {
	Topic string `json:"topic"`
	Index int32  `json:"index"`
	// Lag counts the offsets between the last checkpoint and the end of the log.
	Lag int64 `json:"lag"`
}

// DeadLetter is a record that could not be decoded.
type DeadLetter struct {
	Time      time.Time `json:"time"`
	Source    string    `json:"source"`
	Stream    string    `json:"stream"`
	Partition int32     `json:"partition"`
	Offset    int64     `json:"offset"`
	// Line is that of a file, from 1, in place of Partition and Offset. Otherwise it is 0.
	Line  int64  `json:"line,omitempty"`
	Cause string `json:"cause"`
	// Key and Value are the start of each, with U+FFFD for bytes that are not UTF-8. Size is the whole value's, in bytes.
	Key   string `json:"key,omitempty"`
	Value string `json:"value"`
	Size  int    `json:"size"`
	Cut   bool   `json:"cut,omitempty"`
}
