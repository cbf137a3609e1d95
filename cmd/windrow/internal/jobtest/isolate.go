package jobtest

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/pipeline"
)

// never is an interval that no case lasts.
const never = 1000 * time.Hour

type settings = map[string]any

// isolate rewrites the settings by which a job would reach beyond the case, or depend on the clock.
func (t *trial) isolate(ctx context.Context, job *pipeline.Job) error {
	job.Workers, job.CheckpointInterval, job.Delivery, job.State = 1, never, pipeline.AtLeastOnce, ""
	if job.StateDir != "" {
		job.StateDir = filepath.Join(t.scratch, "state")
	}
	if err := t.checkGiven(job); err != nil {
		return err
	}
	if err := t.isolateStores(ctx, job); err != nil {
		return err
	}
	for _, n := range job.Nodes {
		var err error
		switch s := n.Settings; n.Kind {
		case kafkaSource, kafkaSink:
			disconnect(s)
		case fileSource:
			err = t.replaceFile(n.Name, s)
		case "lookup":
			if s["topic"] != nil {
				disconnect(object(s, "topic"))
			} else if len(t.givenTo(n.Name)) > 0 {
				err = t.replaceFile(n.Name, object(s, "file"))
			}
		case "score":
			s["follow"] = false
		case "train":
			s["gather"], s["interval"] = false, "0s"
		case "join_labels":
			if s["at_end"] == nil {
				s["at_end"] = "expire" // as time would, in the end
			}
		}
		if err != nil {
			return err
		}
	}
	return t.tapOperators(job)
}

func (t *trial) checkGiven(job *pipeline.Job) error {
	var takers []string
	for _, n := range job.Nodes {
		if n.Kind == kafkaSource || n.Kind == fileSource || n.Kind == "lookup" || n.Settings["store"] != nil {
			takers = append(takers, n.Name)
		}
	}
	for _, rows := range t.given {
		if !slices.Contains(takers, rows.node) {
			return t.badf(rows.line, "given: the job has no source, lookup or node with a store named %q%s", rows.node, hintOrList(rows.node, takers))
		}
	}
	return nil
}

func (t *trial) givenTo(node string) []nodeRows {
	return slices.DeleteFunc(slices.Clone(t.given), func(rows nodeRows) bool { return rows.node != node })
}

// object makes a nested setting one that can be changed. One of the wrong shape is left for planning to report.
func object(s settings, name string) settings {
	nested := settings{}
	if entries, ok := s[name].(pipeline.Map); ok {
		for _, e := range entries {
			nested[e.Key] = e.Value
		}
		s[name] = nested
	}
	return nested
}

// disconnect spares a test the certificates and secrets that planning would read.
func disconnect(s settings) {
	const nowhere = "stand-in.invalid"
	if s["tls"], s["sasl"] = nil, nil; s["brokers"] != nil {
		s["brokers"] = nowhere
	}
	if s["registry"] != nil {
		s["registry"] = settings{"url": "https://" + nowhere}
	}
}

// replaceFile points the settings of a file at what the case gives.
func (t *trial) replaceFile(node string, s settings) (err error) {
	rows := nodeRows{line: t.line}
	switch given := t.givenTo(node); len(given) {
	case 0:
	case 1:
		rows = given[0]
	default:
		return t.badf(given[1].line, "given: %q reads a file, so it gets all its rows at once", node)
	}
	path, shown := t.path(rows.file), rows.file
	if shown == "" {
		if len(rows.list) == 0 && s["schema"] == nil {
			return t.badf(rows.line, "given: %q needs rows, as it takes its columns from them", node)
		}
		shown, _ = s["path"].(string)
		path, err = t.writeList(rows.list, shown, s)
	} else if _, err = os.Stat(path); err != nil {
		err = t.badf(rows.line, "%s: %w", shown, bare(err))
	}
	if err == nil {
		path, err = filepath.Abs(path)
	}
	format, _ := arrowio.FormatOf(path)
	if s["path"], s["compression"], t.shown[path] = path, nil, shown; format != "" {
		s["format"] = nil
	}
	if format != "" && format != arrowio.CSV && format != arrowio.TSV {
		maps.Copy(s, settings{"separator": nil, "header": nil, "decimal_comma": nil, "keep_spaces": nil, "keep_empty_rows": nil})
	}
	return err
}

// writeList makes JSON lines of a list that has rows. One of nothing but text is the lines of a file in the job's own format.
func (t *trial) writeList(list []entry, own string, s settings) (string, error) {
	var text []byte
	format, _ := arrowio.FormatOf(own)
	if s["format"] != nil {
		format = ""
	}
	if len(list) == 0 {
		format = arrowio.JSON
	}
	for _, e := range list {
		if e.row != nil {
			if e.raw, format = e.row.json(), arrowio.JSON; len(e.row.without(parts)) < len(e.row) {
				return "", t.badf(e.line, "a file's rows have none of %s", strings.Join(parts, ", "))
			}
		}
		text = append(append(text, e.raw...), '\n')
	}
	path := filepath.Join(t.scratch, fmt.Sprintf("given-%d-rows.%s", len(t.shown), format))
	path = strings.TrimSuffix(path, ".")
	return path, os.WriteFile(path, text, 0o600)
}

// isolateStores gives each node a store of its own, so that what train publishes, whenever that is, changes no result.
// A model that is given to one serves in those of all the nodes that name the same store.
func (t *trial) isolateStores(ctx context.Context, job *pipeline.Job) error {
	locationOf := func(n pipeline.Node) string {
		location, _ := n.Settings["store"].(string)
		return location
	}
	models := map[string]nodeRows{}
	for _, n := range job.Nodes {
		for _, given := range t.givenTo(n.Name) {
			if locationOf(n) == "" {
				break
			} else if given.file == "" {
				return t.badf(given.line, "given: %q takes the file of the model that serves in its store", n.Name)
			}
			models[filepath.Clean(locationOf(n))] = given
		}
	}
	for i, n := range job.Nodes {
		location, own := locationOf(n), filepath.Join(t.scratch, fmt.Sprintf("store-%d-of-node", i))
		if location == "" {
			continue
		}
		n.Settings["store"], t.shown[own] = own, location
		if given, ok := models[filepath.Clean(location)]; ok {
			if err := publish(ctx, t.path(given.file), own); err != nil {
				return t.badf(given.line, "%w", err)
			}
		}
	}
	return nil
}

func publish(ctx context.Context, path, directory string) error {
	file, err := modelfile.Load(ctx, modelfile.Settings{Path: path})
	if err != nil {
		return err
	}
	bundle, err := file.AsBundle("windrow model publish")
	if err != nil {
		return err
	}
	s := store.New(directory, store.Directory(directory))
	defer s.Close()
	_, err = s.Publish(ctx, bundle, store.Entry{Verdict: store.Promoted}, 0)
	return err
}

// tapOperators adds a sink for each expectation of something that is no sink.
func (t *trial) tapOperators(job *pipeline.Job) error {
	var names []string
	for _, n := range job.Nodes {
		names = append(names, n.Name)
	}
	for _, rows := range t.expect {
		name, output, _ := strings.Cut(rows.node, ".")
		i := slices.Index(names, name)
		if i < 0 {
			return t.badf(rows.line, "expect: the job has no node %q%s", name, hintOrList(name, names))
		}
		n := &job.Nodes[i]
		if output == "" && (n.Kind == kafkaSink || n.Kind == fileSink) {
			t.watched[name] = rows
			continue
		}
		n.Discard = slices.DeleteFunc(n.Discard, func(discarded string) bool { return discarded == output })
		tap := fmt.Sprintf("expectation %d", len(t.watched))
		job.Nodes, t.watched[tap] = append(job.Nodes, pipeline.Node{Name: tap, Kind: tapSink, From: []string{rows.node}}), rows
	}
	return nil
}
