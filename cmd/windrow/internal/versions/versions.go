// Package versions prints what a model store holds.
package versions

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/model/store"
)

// Listing is a store, or one version of it, as the command shows it. Its JSON form is what scripts rely on.
type Listing struct {
	// Serving, Previous and Challenger are numbers of versions, or 0.
	Serving    int             `json:"serving,omitempty"`
	Previous   int             `json:"previous,omitempty"`
	Challenger int             `json:"challenger,omitempty"`
	Hold       *store.Event    `json:"hold,omitempty"`
	Versions   []store.Version `json:"versions"`
	History    []store.Event   `json:"history"`
}

// New returns the listing of a whole store.
func New(state store.State) Listing {
	serving, _ := state.Serving()
	previous, _ := state.Previous()
	challenger, _ := state.Challenger()
	return Listing{serving.Number, previous.Number, challenger.Number, state.Hold, state.Versions, state.History}
}

// Only narrows the listing to one version.
func (l Listing) Only(v store.Version) Listing {
	l.Versions = []store.Version{v}
	l.History = slices.DeleteFunc(slices.Clone(l.History), func(e store.Event) bool { return e.Version != v.Number })
	return l
}

// WriteJSON writes one object.
func (l Listing) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(l)
}

// WriteTable writes a line for each version.
func (l Listing) WriteTable(w io.Writer) error {
	rows := [][]any{{"version", "model_version", "created", "status", "metrics", "reason"}}
	for _, v := range l.Versions {
		rows = append(rows, []any{v.Number, v.ID, v.Created, l.status(v), v.Metrics, v.Reason})
	}
	text := table(rows)
	if l.Hold != nil {
		text += "\nA rollback has held since " + cell(l.Hold.Time)
		if l.Hold.Reason != "" {
			text += " (" + cell(l.Hold.Reason) + ")"
		}
		text += ". No new version serves until: windrow model release\n"
	}
	_, err := io.WriteString(w, text)
	return err
}

// WriteDetails writes all that is known of each version.
func (l Listing) WriteDetails(w io.Writer) error {
	var tables []string
	add := func(rows [][]any) {
		if len(rows) > 1 {
			tables = append(tables, table(rows))
		}
	}
	for _, v := range l.Versions {
		add(slices.DeleteFunc([][]any{
			{"version", v.Number}, {"model_version", v.ID}, {"status", l.status(v)}, {"created", v.Created}, {"bytes", v.Size},
			{"verdict", string(v.Verdict)}, {"reason", v.Reason}, {"candidate", v.Candidate}, {"parent", v.Parent},
			{"judged against", v.Against}, {"rows", v.Rows}, {"metrics", v.Metrics},
		}, func(row []any) bool { return cell(row[1]) == "-" || cell(row[1]) == "0" }))
		folds := [][]any{{"candidate", "fold", "trained on", "validated on", "metrics", "error"}}
		for _, f := range v.Folds {
			folds = append(folds, []any{f.Candidate, f.Fold, f.TrainRows, f.ValidationRows, f.Metrics, f.Error})
		}
		add(folds)
		offsets := [][]any{{"source", "stream", "partition", "next offset"}}
		for _, o := range v.Offsets {
			offsets = append(offsets, []any{o.Source, o.Stream, o.Partition, o.Next})
		}
		add(offsets)
	}
	history := [][]any{{"time", "action", "reason"}}
	for _, e := range l.History {
		history = append(history, []any{e.Time, e.Action, e.Reason})
	}
	add(history)
	_, err := io.WriteString(w, strings.Join(tables, "\n"))
	return err
}

func (l Listing) status(v store.Version) string {
	switch v.Number {
	case l.Serving:
		return "serving"
	case l.Previous:
		return "previous"
	}
	return strings.ReplaceAll(string(v.Status), "_", " ")
}

func table(rows [][]any) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, value := range row {
			cells[i] = cell(value)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // a Builder cannot fail
	return text.String()
}

func cell(value any) string {
	text := fmt.Sprint(value)
	switch value := value.(type) {
	case time.Time:
		text = value.UTC().Format(time.RFC3339)
	case store.Metrics:
		var parts []string
		for _, name := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, fmt.Sprintf("%s=%.4g", name, value[name]))
		}
		text = strings.Join(parts, " ")
	}
	if text == "" {
		return "-"
	}
	return phrase.Text(text)
}
