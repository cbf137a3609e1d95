package pipeline

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/span"
)

// NodeInfo describes one node of a plan.
type NodeInfo struct {
	Name, Kind string
	Role       Role
	// Detail is what the node says of itself in one line, such as its model and kernel. It may be empty.
	Detail string
	// WritesStdout says that the node has [Env.Stdout] to itself.
	WritesStdout bool
}

// Nodes lists the nodes, each after its inputs.
func (p *Plan) Nodes() []NodeInfo {
	nodes := make([]NodeInfo, len(p.nodes))
	for i, n := range p.nodes {
		nodes[i] = NodeInfo{Name: n.Name, Kind: n.Kind, Role: n.kind.role(), Detail: n.detail(), WritesStdout: n.writesStdout}
	}
	return nodes
}

func (n *planNode) detail() string { return cmp.Or(n.source.Detail, n.operator.Detail, n.sink.Detail) }

// String prints the nodes with the settings that the job gave them, their details and their columns. Secrets are hidden.
func (p *Plan) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "job %s\n  workers: %d\n  checkpoints: ", cmp.Or(p.name, "(unnamed)"), p.workers)
	if p.commitAtEnd {
		b.WriteString("at the end only")
	} else {
		fmt.Fprintf(&b, "every %s", p.interval)
	}
	if p.stateDir != "" {
		fmt.Fprintf(&b, ", saved in %s", p.stateDir)
	}
	b.WriteString("\n")
	for _, n := range p.nodes {
		n.print(&b, p.describeDelivery(n))
	}
	return b.String()
}

func (n *planNode) print(b *strings.Builder, delivery string) {
	fmt.Fprintf(b, "\n%s: %s", n.Name, n.Kind)
	separator := " <- "
	for _, e := range n.inputs {
		if e.setting != "" {
			continue // it is among the settings
		}
		if b.WriteString(separator); e.deadLetters {
			b.WriteString("dead letters of ")
		}
		b.WriteString(e.name())
		separator = ", "
	}
	b.WriteString("\n")
	for _, line := range n.cfg.describe() {
		fmt.Fprintf(b, "  %s\n", line)
	}
	for _, remark := range []string{n.detail(), delivery} {
		if remark != "" {
			fmt.Fprintf(b, "  # %s\n", remark)
		}
	}
	last := n.flow.Schema
	if !n.isSink() && last != nil {
		fmt.Fprintf(b, "  -> %s\n", describeSchema(last))
	}
	for _, o := range n.operator.Outputs {
		fmt.Fprintf(b, "  %s%s -> ", outputSeparator, describeValue(o.Name))
		switch {
		case len(n.readers[o.Name]) == 0:
			b.WriteString("discarded\n")
		case last != nil && schemaDifference(last, o.Schema) == "":
			b.WriteString("the same columns\n")
		default:
			last = o.Schema
			fmt.Fprintf(b, "%s\n", describeSchema(last))
		}
	}
}

// describe lists the settings that the job gave. Schemas are left to the node's columns.
func (c *Config) describe() []string {
	var lines []string
	for _, f := range c.fields {
		if !c.set[f.Name] || f.Type == TypeSchema {
			continue
		}
		text := "(hidden)"
		if !f.Secret {
			text = describeValue(c.values[f.Name])
		}
		lines = append(lines, f.Name+": "+text)
	}
	return lines
}

var plainText = regexp.MustCompile(`^[\pL\pN_./][\pL\pN_./:@\\-]*$`)

func describeValue(value any) string {
	var items []string
	switch v := value.(type) {
	case string:
		if plainText.MatchString(v) {
			return v
		}
		return quote(v)
	case []string:
		for _, item := range v {
			items = append(items, describeValue(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case stringMap:
		for i, key := range v.keys {
			items = append(items, describeValue(key)+": "+describeValue(v.values[i]))
		}
	case time.Duration:
		return span.Format(v)
	case *Config:
		items = v.describe()
	default:
		return fmt.Sprint(value)
	}
	return "{" + strings.Join(items, ", ") + "}"
}

func describeSchema(schema *arrow.Schema) string {
	columns := make([]string, schema.NumFields())
	for i, f := range schema.Fields() {
		columns[i] = describeValue(f.Name) + ": " + column.TypeName(f)
	}
	return "{" + strings.Join(columns, ", ") + "}"
}
