package backtest

import (
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/windrowml/windrow/internal/console"
	"github.com/windrowml/windrow/internal/phrase"
)

const mostListed = 40

// WriteJSON writes the report as one object.
func (r *Report) WriteJSON(out io.Writer) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// WriteText writes the latest checkpoints, the quality along the stream, and the totals.
func (r *Report) WriteText(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if len(r.Checkpoints) > 0 {
		r.writeCheckpoints(w)
	}
	if r.Scored > 0 {
		r.writeStretches(w)
	}
	fmt.Fprintf(w, "Scored %s of %s, with each label %s late: %s, %s, %s.\n", phrase.Count(r.Scored), phrase.Counted(r.Rows, "row"),
		phrase.Counted(r.Delay, "row"), phrase.Counted(len(r.Checkpoints), "checkpoint"), phrase.Counted(r.Promotions, "promotion"),
		phrase.Counted(r.Learner.Drifts, "drift alarm"))
	if stats := r.Learner; stats.Kept < stats.Rows {
		fmt.Fprintf(w, "Thinning the common class kept %s.\n", phrase.Counted(stats.Kept, "row"))
	}
	if r.Learner.SetAside > 0 {
		fmt.Fprintf(w, "Bursts of flipped or wild labels cost %s, which were set aside.\n", phrase.Counted(r.Learner.SetAside, "row"))
	}
	if len(r.Classes) == 2 && r.Task == "binary" {
		fmt.Fprintf(w, "A prediction is the probability that %s is %s.\n", phrase.Text(r.Label), phrase.Text(string(r.Classes[1])))
	}
	return w.Flush()
}

func (r *Report) writeCheckpoints(w io.Writer) {
	earlier := max(len(r.Checkpoints)-mostListed, 0)
	if earlier > 0 {
		fmt.Fprintf(w, "After %s, which --json lists:\n", phrase.Counted(earlier, "earlier checkpoint"))
	}
	fmt.Fprintln(w, "row\tdue by\tverdict\treason")
	for _, c := range r.Checkpoints[earlier:] {
		verdict := "refused"
		if c.Promoted {
			verdict = "promoted"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", phrase.Count(c.Row), c.Trigger, verdict, phrase.Text(c.Reason))
	}
	fmt.Fprintln(w)
}

func (r *Report) writeStretches(w io.Writer) {
	names, worst := r.metricNames(), 0.0
	for _, s := range r.Stretches {
		worst = max(worst, s.Metrics[names[0]])
	}
	cell := func(s scores, i int) string {
		if value, found := s[names[i]]; found {
			return fmt.Sprintf("%#.4g", value)
		}
		return "-"
	}
	fmt.Fprintf(w, "up to row\t%s\t%s\n", names[1], names[0])
	for _, s := range r.Stretches {
		const width = 20
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", phrase.Count(s.Last), cell(s.Metrics, 1), cell(s.Metrics, 0), console.Bar(s.Metrics[names[0]]/max(worst, 1e-300), width))
	}
	fmt.Fprintf(w, "all\t%s\t%s\n\n", cell(r.Metrics, 1), cell(r.Metrics, 0))
}
