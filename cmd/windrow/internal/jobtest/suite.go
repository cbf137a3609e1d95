// Package jobtest runs a job on given rows and compares its output. docs/testing.md describes the test file.
//
// A case plans the job itself, with a registry in which every connector keeps its planning and has its I/O replaced.
// Whatever else would reach outside (state, stores, credentials) is rewritten in the job's settings. The result is
// the same in every run, as there is one worker, the sources take turns, and nothing is called by the clock.
package jobtest

import (
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/internal/yamltree"
	"github.com/windrowml/windrow/pipeline"
)

const (
	marker           = ".test"
	defaultTolerance = 1e-6
	maxProblems      = 50
)

// Case is one named case of a test file.
type Case struct {
	File, Name string
	line       int
	options
	given, expect []nodeRows
	// failure is text that the run's error must hold, or empty if the run must succeed.
	failure     string
	failureLine int
}

// options are set for a file, and again for a case.
type options struct {
	job       string
	env       map[string]string
	tolerance float64
	ignore    []string
}

// nodeRows is one entry of given or expect: a list, or else the name of a file.
type nodeRows struct {
	node string
	line int
	list []entry
	file string // as written
	// recordable says that the file is one that an update may rewrite.
	recordable bool
}

// IsTestFile reports whether a name is like job.test.yaml.
func IsTestFile(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, marker+".yaml") || strings.HasSuffix(name, marker+".yml")
}

// Load reads a test file. Its error is a [*pipeline.JobError].
func Load(path string) ([]Case, error) {
	p := &parser{path: path}
	cases := p.parse(p.read())
	if len(p.problems) > 0 {
		return nil, &pipeline.JobError{Problems: p.problems[:min(len(p.problems), maxProblems)]}
	}
	markRecordable(cases)
	return cases, nil
}

// markRecordable spares a file that any case is given. One that is expected twice is recorded only the first time, or
// two outputs that differ would both pass.
func markRecordable(cases []Case) {
	taken := map[string]bool{}
	for _, c := range cases {
		for _, given := range c.given {
			taken[c.path(given.file)] = true
		}
	}
	for _, c := range cases {
		for i, expected := range c.expect {
			path := c.path(expected.file)
			c.expect[i].recordable = strings.EqualFold(filepath.Ext(expected.file), ".jsonl") && !taken[path]
			taken[path] = true
		}
	}
}

type parser struct {
	path     string
	problems []pipeline.Problem
}

func (p *parser) failf(line int, format string, args ...any) {
	p.problems = append(p.problems, pipeline.Problem{File: p.path, Line: line, Err: fmt.Errorf(format, args...)})
}

func (p *parser) read() []byte {
	var text []byte
	file, err := os.Open(p.path)
	if err == nil {
		defer file.Close()
		text, err = io.ReadAll(io.LimitReader(file, yamltree.MaxSize+1))
	}
	if err != nil {
		p.failf(0, "%w", bare(err))
	}
	return text
}

func (p *parser) parse(text []byte) (cases []Case) {
	root, faults := yamltree.ParseLiteral(text)
	for _, fault := range faults {
		p.failf(fault.Line, "%s", fault.Message)
	}
	if len(p.problems) > 0 {
		return nil
	}
	shared, listed := options{tolerance: defaultTolerance}, yamltree.Item{Value: new(yamltree.Node)}
	if extension := filepath.Ext(p.path); IsTestFile(p.path) {
		shared.job = filepath.Base(p.path[:len(p.path)-len(marker+extension)] + extension)
	}
	for _, item := range root.Items {
		switch {
		case root.Shape != yamltree.Map, strings.HasPrefix(item.Key, "x-"):
		case item.Key == "nodes":
			p.failf(item.Line, "this is a job; its tests go in a file named like JOB%s.yaml", marker)
			return nil
		case item.Key == "cases":
			listed = item
		default:
			p.option(&shared, item, "cases")
		}
	}
	if listed.Value.Shape != yamltree.Map || len(listed.Value.Items) == 0 {
		p.failf(listed.Line, `a test file needs "cases", a mapping from names to cases`)
		return nil
	}
	for _, item := range listed.Value.Items {
		cases = append(cases, p.parseCase(item, shared))
	}
	return cases
}

// option takes the other keys that the place allows, for the sake of a suggestion.
func (p *parser) option(o *options, item yamltree.Item, others ...string) {
	switch value := item.Value; item.Key {
	case "job":
		o.job = p.text(item)
	case "env":
		if o.env = maps.Collect(maps.All(o.env)); value.Shape != yamltree.Map {
			p.failf(item.Line, "env must be a mapping from names to values")
			return
		}
		for _, variable := range value.Items {
			if variable.Value.Shape > yamltree.Scalar {
				p.failf(variable.Line, "env: the value of %q must be text", variable.Key)
			}
			o.env[variable.Key] = variable.Value.Text
		}
	case "tolerance":
		var err error
		if o.tolerance, err = strconv.ParseFloat(value.Text, 64); err != nil || !(o.tolerance >= 0) || math.IsInf(o.tolerance, 0) {
			p.failf(item.Line, "tolerance must be a number from 0 up, such as 0.001")
		}
	case "ignore":
		columns := value.Items
		if value.Shape != yamltree.List {
			columns = []yamltree.Item{item}
		}
		for _, column := range columns {
			column.Key = item.Key
			o.ignore = append(slices.Clip(o.ignore), p.text(column))
		}
	default:
		keys := append(others, "job", "env", "tolerance", "ignore")
		p.failf(item.Line, "unknown key %q%s", item.Key, hintOrList(item.Key, keys))
	}
}

func hintOrList(name string, known []string) string {
	if hint := suggest.Hint(name, known); hint != "" {
		return hint
	}
	return "; there are " + strings.Join(known, ", ")
}

func (p *parser) text(item yamltree.Item) string {
	if item.Value.Text == "" {
		p.failf(item.Line, "%s must be text", item.Key)
	}
	return item.Value.Text
}

func (p *parser) parseCase(named yamltree.Item, shared options) Case {
	c, before := Case{File: p.path, Name: named.Key, line: named.Line, options: shared}, len(p.problems)
	for _, item := range named.Value.Items {
		switch {
		case named.Value.Shape != yamltree.Map:
		case item.Key == "given" && item.Value.Shape == yamltree.List:
			for _, step := range item.Value.Items {
				step.Key = item.Key
				c.given = append(c.given, p.byNode(step)...)
			}
		case item.Key == "given":
			c.given = p.byNode(item)
		case item.Key == "expect":
			c.expect = p.byNode(item)
		case item.Key == "error":
			c.failure, c.failureLine = p.text(item), item.Line
		default:
			p.option(&c.options, item, "given", "expect", "error")
		}
	}
	switch {
	case len(p.problems) > before:
	case len(c.expect) == 0 && c.failure == "":
		p.failf(c.line, `case %q checks nothing; give it "expect" or "error"`, c.Name)
	case c.job == "":
		p.failf(c.line, `case %q has no job; write "job: PATH", or name this file like JOB%s.yaml`, c.Name, marker)
	}
	return c
}

func (p *parser) byNode(section yamltree.Item) (all []nodeRows) {
	if section.Value.Shape != yamltree.Map {
		p.failf(section.Line, "%s must be a mapping from the names of nodes to their rows", section.Key)
		return nil
	}
	for _, item := range section.Value.Items {
		rows := nodeRows{node: item.Key, line: item.Line, file: item.Value.Text}
		if all = append(all, rows); item.Value.Shape != yamltree.List {
			if rows.file == "" {
				p.failf(item.Line, "%s: want a list of rows, [] for none, or the name of a file", item.Key)
			}
			continue
		}
		for _, listed := range item.Value.Items {
			e := entry{line: listed.Line}
			switch listed.Value.Shape {
			case yamltree.Map:
				e.row = rowOfYAML(listed.Value)
			case yamltree.Scalar:
				if e.raw = []byte(listed.Value.Text); section.Key == "given" {
					break
				}
				fallthrough
			default:
				p.failf(listed.Line, "a row is a mapping such as {id: 1}, and a given message may be text")
			}
			all[len(all)-1].list = append(all[len(all)-1].list, e)
		}
	}
	return all
}

// path resolves a name in the test file.
func (c *Case) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(c.File), name)
}

// badf returns the error of a case that cannot be run.
func (c *Case) badf(line int, format string, args ...any) error {
	return &pipeline.JobError{Problems: []pipeline.Problem{{File: c.File, Line: line, Err: fmt.Errorf(format, args...)}}}
}
