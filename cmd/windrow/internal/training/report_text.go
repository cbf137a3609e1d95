package training

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/windrowml/windrow/internal/console"
	"github.com/windrowml/windrow/internal/phrase"
)

const mostListed = 20

// WriteText writes the candidates, the chosen one's folds, the importance of columns, and what was written.
func (r Report) WriteText(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if len(r.Candidates) > 0 {
		r.writeCandidates(w)
	}
	if r.Validation != nil {
		r.writeFolds(w)
	}
	r.writeImportance(w)
	length := phrase.Counted(r.Rounds, "round") + " of trees"
	if r.linear {
		length = "linear, " + phrase.Counted(r.Rounds, "epoch")
	}
	fmt.Fprintf(w, "Wrote %s: %s (%s), %s, from %s of %s.\n", phrase.Text(r.Model), r.Task, r.Objective, length,
		phrase.Counted(r.Features, "feature"), phrase.Counted(r.Rows-r.HeldOutRows, "row"))
	if r.HeldOutRows > 0 {
		fmt.Fprintf(w, "Another %s chose where to stop.\n", phrase.Counted(r.HeldOutRows, "row"))
	}
	if r.Objective == "binary:logistic" {
		fmt.Fprintf(w, "Its prediction is the probability that %s is %s.\n", phrase.Text(r.Label), phrase.Text(r.Classes[1]))
	}
	return w.Flush()
}

func (r Report) writeCandidates(w io.Writer) {
	fmt.Fprintf(w, "candidate\t%s\t\n", strings.Join(r.metrics, "\t"))
	for _, c := range r.Candidates {
		remark := ""
		switch {
		case c.Chosen:
			remark = "best by " + c.Metric
		case !c.EveryFoldRan:
			remark = "a fold failed"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", phrase.Text(c.Name), r.cells(c.Means), remark)
	}
	fmt.Fprintln(w)
}

func (r Report) writeFolds(w io.Writer) {
	v, failed := r.Validation, 0
	fmt.Fprintf(w, "%s fold\ttrain\tvalidate\t%s\n", v.Split, strings.Join(r.metrics, "\t"))
	for _, f := range v.Folds {
		cells := r.cells(f.Metrics)
		if f.Error != "" {
			cells, failed = strings.Repeat("failed\t", len(r.metrics)-1)+"failed", failed+1
		}
		fmt.Fprintf(w, "%d\t%s\t%s\t%s\n", f.Fold, phrase.Count(f.TrainRows), phrase.Count(f.ValidationRows), cells)
	}
	fmt.Fprintf(w, "mean\t\t\t%s\n", r.cells(v.Means))
	if failed > 0 {
		fmt.Fprintf(w, "Not every fold ran: the mean leaves out the %d that failed.\n", failed)
	}
	fmt.Fprintln(w)
}

func (r Report) cells(values map[string]number) string {
	cells := make([]string, len(r.metrics))
	for i, name := range r.metrics {
		switch x := float64(values[name]); {
		case math.IsNaN(x):
			cells[i] = "-"
		case x != 0 && (math.Abs(x) < 0.01 || math.Abs(x) >= 1e9):
			cells[i] = strconv.FormatFloat(x, 'g', 4, 64)
		default:
			cells[i] = strconv.FormatFloat(x, 'f', 4, 64)
		}
	}
	return strings.Join(cells, "\t")
}

func (r Report) writeImportance(w io.Writer) {
	const width = 20
	fmt.Fprintln(w, "column\timportance")
	for _, column := range r.Importance[:min(mostListed, len(r.Importance))] {
		fmt.Fprintf(w, "%s\t%5.1f%% %s\n", phrase.Text(column.Column), 100*column.Share, console.Bar(column.Share, width))
	}
	if more := len(r.Importance) - mostListed; more > 0 {
		fmt.Fprintf(w, "and %s more, which --json lists\n", phrase.Count(more))
	}
	if len(r.Unused) > 0 {
		listed := strings.Join(r.Unused[:min(mostListed, len(r.Unused))], ", ")
		if len(r.Unused) > mostListed {
			listed += ", ..."
		}
		fmt.Fprintf(w, "Not used: %s\n", phrase.Text(listed))
	}
	fmt.Fprintln(w)
}
