package main

import (
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/transform"
)

// warnOfUnparsable tells of training cells that counted as missing, though they were not empty.
func (r *runner) warnOfUnparsable(fitted *transform.Transform, rows arrow.Record) (err error) {
	inputs, counts := fitted.Inputs(), fitted.Unparsable()
	if counts == nil { // it is a continued model's, and was fitted on other rows
		counts, err = countUnparsable(fitted, rows)
	}
	for i, count := range counts {
		if count > 0 {
			r.log.Warn(fmt.Sprintf("column %q: %s could not be read as a number or date, and counted as missing", inputs[i].Name, phrase.Counted(count, "value")))
		}
	}
	return err
}

func countUnparsable(fitted *transform.Transform, rows arrow.Record) ([]int, error) {
	binding, err := fitted.Bind(rows.Schema(), nil)
	if err != nil {
		return nil, err
	}
	const batch = 4096
	applier, unparsable := binding.NewApplier(), make([]int, len(fitted.Inputs()))
	for first := int64(0); first < rows.NumRows(); first += batch {
		slice := rows.NewSlice(first, min(first+batch, rows.NumRows()))
		_, err := applier.Apply(slice)
		if slice.Release(); err != nil {
			return nil, err
		}
		for i, counts := range applier.Counts() {
			unparsable[i] += counts.Unparsable
		}
	}
	return unparsable, nil
}
