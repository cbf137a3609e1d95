package join_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"
)

func write(t *testing.T, dir, name, text string) {
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
}

func splitLines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

// rowsOf leaves out the header, and is empty if there is no file yet.
func rowsOf(dir, name string) []string {
	text, _ := os.ReadFile(filepath.Join(dir, name))
	lines := splitLines(string(text))
	return lines[min(1, len(lines)):]
}

func TestRules(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/rules.txtar")
	require.NoError(t, err)
	dir := t.TempDir()
	for _, section := range archive.Files {
		parts := strings.Split(string(section.Data), "\n== ")
		settings, sinks, want := strings.Replace(parts[0], "{", "{labels: labels, ", 1), "", map[string][]string{}
		for _, part := range parts[1:] {
			heading, body, _ := strings.Cut(part, "\n")
			name, columns, isOutput := strings.Cut(heading, ": ")
			if name == "events" || name == "labels" {
				write(t, dir, name+".csv", body)
				continue
			}
			if want[name] = splitLines(body); isOutput {
				from := strings.TrimSuffix("joined."+name, ".main")
				sinks += fmt.Sprintf("  %s: {from: %s, file_sink: {path: %[1]s.csv, columns: [%[3]s]}}\n", name, from, columns)
			}
		}
		t.Run(section.Name, func(t *testing.T) {
			for _, size := range []struct{ events, labels, workers int }{{4096, 1, 1}, {1, 4096, 3}} {
				checkRules(t, dir, want, fmt.Sprintf(`workers: %d
nodes:
  events: {file_source: {path: events.csv, batch_rows: %d}}
  labels: {file_source: {path: labels.csv, batch_rows: %d}}
  joined: {from: events, join_labels: %s}
%s`, size.workers, size.events, size.labels, settings, sinks))
			}
		})
	}
}

func checkRules(t *testing.T, dir string, want map[string][]string, job string) {
	plan, err := setup{dir: dir}.plan(t, job)
	if messages, fails := want["error"]; fails {
		for _, message := range messages {
			require.ErrorContains(t, err, message)
		}
		return
	}
	require.NoError(t, err)
	run := plan.Start(t.Context())
	require.NoError(t, run.Wait())
	for name, rows := range want {
		if name == "counts" {
			require.Equal(t, rows, counts(run))
		} else {
			require.ElementsMatch(t, rows, rowsOf(dir, name+".csv"), name)
		}
	}
}

func TestEventsAndLabelsMayShareASource(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "all.csv", "id,y\n1,\n2,7\n1,5\n2,\n")
	checkRules(t, dir, map[string][]string{"main": {"1,5", "2,7"}}, `
nodes:
  all: {file_source: {path: all.csv}}
  split: {from: all, route: {when: {labels: y != nil}}}
  joined: {from: split.rest, join_labels: {labels: split.labels, id: id, label: y, as: z, within: 1h}}
  main: {from: joined, file_sink: {path: main.csv, columns: [id, z]}}
`)
}
