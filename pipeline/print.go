package pipeline

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/arrowio"
)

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
		n.print(&b)
	}
	return b.String()
}

func (n *planNode) print(b *strings.Builder) {
	fmt.Fprintf(b, "\n%s: %s", n.Name, n.Kind)
	separator := " <- "
	for i, up := range n.upstream() {
		if b.WriteString(separator); i >= len(n.inputs) {
			b.WriteString("dead letters of ")
		}
		b.WriteString(up.Name)
		separator = ", "
	}
	b.WriteString("\n")
	for _, line := range n.cfg.describe() {
		fmt.Fprintf(b, "  %s\n", line)
	}
	if detail := cmp.Or(n.source.Detail, n.operator.Detail, n.sink.Detail); detail != "" {
		fmt.Fprintf(b, "  # %s\n", detail)
	}
	if !n.isSink() {
		fmt.Fprintf(b, "  -> %s\n", describeSchema(n.flow.Schema))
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
		columns[i] = describeValue(f.Name) + ": " + arrowio.TypeName(f)
	}
	return "{" + strings.Join(columns, ", ") + "}"
}
