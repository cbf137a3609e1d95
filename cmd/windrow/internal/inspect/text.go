package inspect

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/model"
)

// WriteText writes the model's facts, a table of a bundle's raw columns, and one of the features.
func (s Summary) WriteText(w io.Writer) error {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	s.writeFacts(table)
	if s.Bundle != nil {
		s.Bundle.write(table)
	}
	s.writeFeatures(table)
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func (s Summary) writeFacts(w io.Writer) {
	fmt.Fprintf(w, "library\t%s\n", phrase.Text(strings.TrimSpace(s.Library+" "+s.LibraryVersion)))
	fmt.Fprintf(w, "objective\t%s\n", phrase.Text(s.Objective))
	fmt.Fprintf(w, "outputs\t%d, through the %s link\n", s.Outputs, s.Link)
	if s.Linear {
		fmt.Fprint(w, "model\tlinear\n")
	} else {
		s.writeTrees(w)
	}
	if len(s.Classes) > 0 && s.Bundle == nil {
		fmt.Fprintf(w, "classes\t%s\n", listFew(s.Classes, 10))
	}
	fmt.Fprintf(w, "precision\t%s\nkernel\t%s\nmodel_version\t%s\n", s.Precision, s.Kernel, s.ModelVersion)
}

func (s Summary) writeTrees(w io.Writer) {
	switch {
	case s.Rounds != s.SavedRounds && s.Bundle == nil:
		fmt.Fprintf(w, "rounds\t%s of the %s in the file (--rounds chooses)\n", phrase.Count(s.Rounds), phrase.Count(s.SavedRounds))
	case s.Rounds > 0 || s.Trees == 0: // ONNX records none
		fmt.Fprintf(w, "rounds\t%s\n", phrase.Count(s.Rounds))
	}
	leaves := "leaves"
	if s.LinearLeaves {
		leaves = "linear leaves"
	}
	fmt.Fprintf(w, "trees\t%s, with %s %s, up to %d deep\n", phrase.Count(s.Trees), phrase.Count(s.Leaves), leaves, s.MaxDepth)
	if s.Derived > 0 {
		fmt.Fprintf(w, "derived\t%s, looked up from categories\n", phrase.Counted(s.Derived, "feature"))
	}
}

func (b *Bundle) write(w io.Writer) {
	if len(b.Labels.Classes) > 0 {
		var labels []string
		for _, label := range b.Labels.Classes {
			labels = append(labels, string(label))
		}
		if fmt.Fprintf(w, "labels\t%s", listFew(labels, 10)); b.Labels.Threshold != 0 {
			fmt.Fprintf(w, "; the second if the prediction is above %g", b.Labels.Threshold)
		}
		fmt.Fprintln(w)
	}
	if b.Zeros == model.ZerosMissing {
		fmt.Fprint(w, "zeros\tmissing\n")
	}
	writeLineage(w, b.Lineage)
	if len(b.Inputs) > 0 {
		fmt.Fprint(w, "\ncolumn\ttype\tfeatures\tused\tsteps\n")
	}
	for _, in := range b.Inputs {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", phrase.Text(in.Name), in.Type, phrase.Count(in.Features), phrase.Count(in.Used), strings.Join(in.Steps, "; "))
	}
}

func writeLineage(w io.Writer, l model.Lineage) {
	line := func(name string, parts ...string) {
		if parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" }); len(parts) > 0 {
			fmt.Fprintf(w, "%s\t%s\n", phrase.Text(name), phrase.Text(strings.Join(parts, ", ")))
		}
	}
	var created string
	if !l.Created.IsZero() {
		created = l.Created.Format(time.RFC3339)
	}
	line("bundled by", l.Command, l.Version, created)
	line("parent", l.Parent)
	for _, source := range l.Sources {
		var rows, digest string
		if source.Rows > 0 {
			rows = phrase.Counted(source.Rows, "row")
		}
		if source.SHA256 != "" {
			digest = fmt.Sprintf("SHA-256 %.12s", source.SHA256)
		}
		line("from "+source.Role, source.Name, rows, digest)
	}
	line("settings", pairs("%s=%s", l.Settings)...)
	line("metrics", pairs("%s %.5g", l.Metrics)...)
}

func pairs[V any](layout string, values map[string]V) (texts []string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		texts = append(texts, fmt.Sprintf(layout, key, values[key]))
	}
	return texts
}

// writeFeatures lists all that the user must supply, but only the foremost of those that a transform makes.
func (s Summary) writeFeatures(w io.Writer) {
	const mostMade = 20
	features, title := s.Features, "feature"
	if s.Bundle != nil && len(s.Bundle.Inputs) > 0 && len(features) > mostMade {
		features, title = slices.Clone(features), "top feature"
		slices.SortStableFunc(features, func(a, b Feature) int {
			return cmp.Or(b.Splits-a.Splits, cmp.Compare(math.Abs(largest(b.Weights)), math.Abs(largest(a.Weights))))
		})
		features = features[:mostMade]
	}
	measure := "splits"
	if s.Linear {
		if measure = "weight"; s.Outputs > 1 {
			measure = "largest weight"
		}
	}
	fmt.Fprintf(w, "\n%s\t%s\ttakes\n", title, measure)
	for _, f := range features {
		amount, takes := phrase.Count(f.Splits), f.Takes
		if s.Linear {
			amount = fmt.Sprintf("%.4g", largest(f.Weights))
		}
		if len(f.Categories) > 0 {
			takes += ": " + listFew(f.Categories, 4)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", phrase.Text(f.Name), amount, takes)
	}
}

// largest returns the weight that is furthest from 0.
func largest(weights []float64) (found float64) {
	for _, weight := range weights {
		if math.Abs(weight) > math.Abs(found) {
			found = weight
		}
	}
	return found
}

func listFew(names []string, few int) string {
	var shown []string
	for _, name := range names[:min(len(names), few)] {
		shown = append(shown, phrase.Text(name))
	}
	if len(names) > few {
		return fmt.Sprintf("%s and %s more", strings.Join(shown, ", "), phrase.Count(len(names)-few))
	}
	return strings.Join(shown, ", ")
}
