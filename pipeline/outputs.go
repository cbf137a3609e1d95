package pipeline

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
)

// outputSeparator stands between the names of a node and of its output.
const outputSeparator = "."

// IsRead reports whether any node reads one of this node's named outputs, so that it need not build the rest.
func (c *Config) IsRead(output string) bool {
	return c.scope.allRead || len(c.scope.readers[output]) > 0
}

// checkOutputs holds an operator's plan to its contract.
func (p OperatorPlan) checkOutputs() error {
	seen := map[string]bool{}
	for _, o := range p.Outputs {
		if o.Name == "" || seen[o.Name] || o.Schema == nil {
			return errors.New("each of the kind's Outputs needs a Schema and a Name of its own")
		}
		seen[o.Name] = true
	}
	return nil
}

// schemaOf returns nil if the node has no such output. The main one has no name.
func (n *planNode) schemaOf(output string) *arrow.Schema {
	if output == "" {
		return n.flow.Schema
	}
	for _, o := range n.operator.Outputs {
		if o.Name == output {
			return o.Schema
		}
	}
	return nil
}

func (n *planNode) outputNames() []string {
	names := make([]string, len(n.operator.Outputs))
	for i, o := range n.operator.Outputs {
		names[i] = o.Name
	}
	return names
}

func (n *planNode) noSuchOutput(output string) error {
	names := n.outputNames()
	switch {
	case len(names) == 0 && output == "":
		return fmt.Errorf("node %q has no output", n.Name)
	case len(names) == 0:
		return fmt.Errorf("node %q has no named outputs", n.Name)
	case output == "":
		return fmt.Errorf("name an output of %q, as in %q%s", n.Name, n.Name+outputSeparator+names[0], hintOrList("", names, "outputs"))
	}
	return fmt.Errorf("node %q has no output %q%s", n.Name, output, hintOrList(output, names, "outputs"))
}

// checkUse refuses rows that would be lost although the job does not say so. Unless the graph is whole, an output may
// lack its reader only because of a problem that is known.
func (n *planNode) checkUse(whole bool, found *problems) {
	before := found.count
	if n.planned {
		n.checkDiscards(found)
	}
	for output := range n.readers {
		whole = whole && (!n.planned || n.schemaOf(output) != nil)
	}
	if !whole || found.count > before {
		return
	}
	unread := n.planned && n.flow.Schema != nil && len(n.readers[""]) == 0 || !n.planned && len(n.readers)+len(n.Discard) == 0
	if unread && !n.isSink() && !n.kind.Terminal {
		found.addf(n.place(), "its rows go nowhere; add a sink with \"from: %s\"", n.Name)
	}
	for _, o := range n.operator.Outputs {
		if n.planned && !o.Optional && len(n.readers[o.Name]) == 0 && !slices.Contains(n.Discard, o.Name) {
			found.addf(n.place(), "the rows of output %q go nowhere; add a node with \"from: %s\", or drop them with \"discard: %s\" beside \"from\"",
				o.Name, n.Name+outputSeparator+o.Name, o.Name)
		}
	}
}

func (n *planNode) checkDiscards(found *problems) {
	for _, output := range n.Discard {
		switch at := n.place().in(keyDiscard, output); {
		case found.full():
			return
		case output == "" || n.schemaOf(output) == nil:
			found.addf(at, "discard: %w", n.noSuchOutput(output))
		case len(n.readers[output]) > 0:
			found.addf(at, "discard: node %q reads %q", n.readers[output][0].to.Name, output)
		}
	}
}
