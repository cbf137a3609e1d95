package pipeline

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"
	"time"
)

// Stats is a snapshot of a run.
type Stats struct {
	Elapsed time.Duration
	// Checkpoints counts those that had something new to record.
	Checkpoints int64
	// Restarts counts the times that the job went back to its last commit. Rows that it then read again count twice.
	Restarts int64
	// Nodes are in plan order: each after its inputs.
	Nodes []NodeStats
}

// NodeStats counts the rows of one node, from the moment that their batch has been written. A source's RowsIn is
// RowsOut plus Rejected; a sink's RowsOut are those written, flushed or not.
type NodeStats struct {
	Name, Kind                string
	Role                      Role
	RowsIn, RowsOut, Rejected int64
	// Discarded counts the rows of named outputs that nothing reads. An operator's RowsOut adds up its other outputs.
	Discarded int64
	// Progress is the fraction of a source's input that has been read, or -1 if that is not known.
	Progress float64
	// BadValues are the node's [Config.Counter] and [Config.Tally] readings above zero, batches under way included.
	BadValues []BadValueCount
}

type counters struct {
	rowsIn, rowsOut, rejected, discarded atomic.Int64
	progress                             atomic.Uint64 // the bits of a float64
	rowsFlushed                          int64         // rowsOut at a sink's last flush; the checkpoint's own
}

func (c *counters) setProgress(fraction float64) { c.progress.Store(math.Float64bits(fraction)) }

// Stats returns the counts so far.
func (r *Run) Stats() Stats {
	r.mu.Lock()
	defer r.mu.Unlock()
	stats := r.current.stats(r.earlier)
	stats.Elapsed = cmp.Or(r.ended, time.Now()).Sub(r.began)
	return stats
}

// stats adds the attempt's counts to those of earlier ones.
func (r *attempt) stats(earlier Stats) Stats {
	stats := Stats{Checkpoints: earlier.Checkpoints + r.checkpoints.Load(), Restarts: earlier.Restarts}
	for i, n := range r.nodes {
		var was NodeStats
		if i < len(earlier.Nodes) {
			was = earlier.Nodes[i]
		}
		rejected := n.rejected.Load()
		stats.Nodes = append(stats.Nodes, NodeStats{
			Name: n.Name, Kind: n.Kind, Role: n.kind.role(), Discarded: was.Discarded + n.discarded.Load(),
			RowsOut: was.RowsOut + n.rowsOut.Load(), RowsIn: was.RowsIn + n.rowsIn.Load() + rejected, Rejected: was.Rejected + rejected,
			Progress: math.Float64frombits(n.progress.Load()), BadValues: addCounts(n.cfg.scope.badValues.counts(true), was.BadValues),
		})
	}
	return stats
}

func addCounts(counts, more []BadValueCount) []BadValueCount {
	for _, c := range more {
		if i := slices.IndexFunc(counts, func(o BadValueCount) bool { return o.Column == c.Column && o.Cause == c.Cause }); i >= 0 {
			counts[i].Count += c.Count
		} else {
			counts = append(counts, c)
		}
	}
	return counts
}
