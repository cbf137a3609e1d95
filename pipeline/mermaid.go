package pipeline

import (
	"fmt"
	"strings"
	"unicode"
)

// mermaidShapes enclose a node's label.
var mermaidShapes = map[Role]string{RoleSource: `(["%s"])`, RoleOperator: `["%s"]`, RoleSink: `[/"%s"/]`}

// Mermaid returns the graph as a Mermaid flowchart. It has the nodes' names and kinds, and none of their settings.
func (p *Plan) Mermaid() string {
	var b strings.Builder
	b.WriteString("flowchart LR\n")
	for _, n := range p.nodes {
		fmt.Fprintf(&b, "  n%d"+mermaidShapes[n.kind.role()]+"\n", n.index, mermaidText(n.Name)+"<br>"+mermaidText(n.Kind))
	}
	for _, n := range p.nodes {
		for _, e := range n.inputs {
			arrow, label := "-->", e.output
			if e.deadLetters {
				arrow, label = "-.->", "dead letters"
			} else if e.setting != "" {
				label = strings.TrimSpace(label + " as " + e.setting)
			}
			if label != "" {
				arrow += `|"` + mermaidText(label) + `"|`
			}
			fmt.Fprintf(&b, "  n%d %s n%d\n", e.from.index, arrow, n.index)
		}
	}
	return b.String()
}

// mermaidText writes as a number whatever Mermaid, its Markdown or HTML could take for syntax.
func mermaidText(text string) string {
	var b strings.Builder
	runes := []rune(text)
	isPlain := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	for i, r := range runes {
		// Mermaid finds "direction TB" anywhere in a line.
		joins := strings.ContainsRune("_- ", r) && isPlain(i-1) && isPlain(i+1) && !strings.HasSuffix(b.String(), "direction")
		switch {
		case isPlain(i) || joins:
			b.WriteRune(r)
		case unicode.IsPrint(r):
			fmt.Fprintf(&b, "#%d;", r)
		default:
			b.WriteRune(unicode.ReplacementChar)
		}
	}
	return b.String()
}
