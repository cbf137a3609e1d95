package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/windrowml/windrow/internal/yamltree"
)

// maxProblems bounds a JobError, and the time spent on suggestions for it.
const maxProblems = 50

// place is the path of keys from the top of a job file to a value. Jobs written in Go have the same places.
type place []string

func nodePlace(name string) place { return place{keyNodes, name} }

func (p place) in(keys ...string) place { return slices.Concat(p, keys) }

// origin is the file that a job came from.
type origin struct {
	file     string
	root     *yamltree.Node
	problems []Problem // found while parsing, and reported by Plan
}

// line follows a place as far as the file has it. In a list, a step names an item by its text.
func (o *origin) line(at place) int {
	line, node := 0, o.root
	for _, step := range at {
		if node == nil {
			break
		}
		i := slices.IndexFunc(node.Items, func(item yamltree.Item) bool {
			return item.Key == step || node.Shape == yamltree.List && item.Value.Text == step
		})
		if i < 0 {
			break
		}
		line, node = node.Items[i].Line, node.Items[i].Value
	}
	return line
}

// placedError is an error from a plan function that knows its setting.
type placedError struct {
	at place
	error
}

func (e placedError) Unwrap() error { return e.error }

// problems collects the faults of a job, so that they are reported together.
type problems struct {
	origin *origin
	list   []Problem
	count  int // those left off the list too
}

func (p *problems) full() bool { return len(p.list) >= maxProblems }

func (p *problems) addf(at place, format string, args ...any) { p.add(at, fmt.Errorf(format, args...)) }

func (p *problems) add(at place, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && err.Error() == errors.Join(joined.Unwrap()...).Error() {
		for _, each := range joined.Unwrap() {
			p.add(at, each)
		}
		return
	}
	if p.count++; p.full() {
		return
	}
	if placed, ok := errors.AsType[placedError](err); ok {
		at = placed.at
	}
	problem := Problem{File: p.origin.file, Line: p.origin.line(at), Err: err}
	if len(at) > 1 && at[0] == keyNodes {
		problem.Node = at[1]
	}
	p.list = append(p.list, problem)
}

func (p *problems) err() error {
	if len(p.list) == 0 {
		return nil
	}
	list := slices.Clone(p.list[:min(len(p.list), maxProblems)])
	slices.SortStableFunc(list, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	if p.full() {
		list = append(list, Problem{File: p.origin.file, Err: fmt.Errorf("stopped after %d problems", maxProblems)})
	}
	return &JobError{list}
}
