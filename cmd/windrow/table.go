package main

import (
	"os"
	"runtime/debug"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/cmd/windrow/internal/oneshot"
	"github.com/windrowml/windrow/cmd/windrow/internal/table"
	"github.com/windrowml/windrow/internal/phrase"
)

// readTable reads a command's whole input into memory.
func (r *runner) readTable(in oneshot.Input, request table.Request) (arrow.Record, error) {
	if os.Getenv("GOGC") == "" {
		// The heap will be a few huge arrays with no pointers: cheap to collect often, and costly to let double.
		debug.SetGCPercent(20)
	}
	collector := &table.Collector{Request: request}
	if err := r.registry.Add(collector.Kind()); err != nil {
		return nil, err
	}
	totals, err := r.runOneshot(r.cmd.Context(), collector.Job(in))
	if err != nil {
		return nil, err
	}
	if totals.Rejected > 0 {
		r.log.Warn(phrase.Count(totals.Rejected) + " of " + phrase.Counted(totals.Read, "record") + " could not be read, and are left out")
	}
	return collector.Table()
}

// readLabel reads the label column, and passes on what is doubtful about it.
func (r *runner) readLabel(rows arrow.Record, name string, task table.Task) (*table.Label, error) {
	label, err := table.ReadLabel(rows, name, task)
	if err == nil && label.Warning != "" {
		r.log.Warn(label.Warning)
	}
	return label, err
}
