package pipeline

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// WriteReference writes Markdown for the job's own keys and every kind, in sections that start at "##".
func (r *Registry) WriteReference(w io.Writer) error {
	var b strings.Builder
	b.WriteString("## Job\n")
	writeFieldTable(&b, jobFields)
	for _, section := range []struct {
		title string
		role  Role
	}{{"Sources", RoleSource}, {"Operators", RoleOperator}, {"Sinks", RoleSink}} {
		names := slices.DeleteFunc(r.names(), func(name string) bool { return r.kinds[name].role() != section.role })
		if len(names) > 0 {
			fmt.Fprintf(&b, "\n## %s\n", section.title)
		}
		for _, name := range names {
			writeKind(&b, r.kinds[name])
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func writeKind(b *strings.Builder, k *Kind) {
	fmt.Fprintf(b, "\n### `%s`\n\n%s\n", k.Name, strings.TrimSpace(k.Doc))
	writeFieldTable(b, k.Fields)
	for _, example := range k.Examples {
		fmt.Fprintf(b, "\n```yaml\n%s\n```\n", strings.TrimSpace(example))
	}
}

func writeFieldTable(b *strings.Builder, fields []Field) {
	if len(fields) > 0 {
		b.WriteString("\n| setting | type | default | meaning |\n| --- | --- | --- | --- |\n")
		writeFieldRows(b, "", fields)
	}
}

var tableCell = strings.NewReplacer("|", `\|`, "\n", " ")

func writeFieldRows(b *strings.Builder, prefix string, fields []Field) {
	for _, f := range fields {
		fmt.Fprintf(b, "| `%s%s` | %s | %s | %s |\n",
			prefix, f.Name, f.Type, tableCell.Replace(f.describeDefault()), tableCell.Replace(f.describeMeaning()))
		writeFieldRows(b, prefix+f.Name+".", f.Fields)
	}
}

func (f Field) describeDefault() string {
	switch {
	case f.Required:
		return "required"
	case f.Default == nil:
		return ""
	case f.Type == TypeStrings:
		list, _ := toStrings(f.Default)
		return "`" + describeValue(list) + "`"
	}
	return "`" + describeValue(f.Default) + "`"
}

func (f Field) describeMeaning() string {
	text := f.Doc
	switch {
	case len(f.Choices) > 0 && f.Type == TypeStrings:
		text += " Any of `" + strings.Join(f.Choices, "`, `") + "`."
	case len(f.Choices) > 0:
		text += " One of `" + strings.Join(f.Choices, "`, `") + "`."
	case f.Min != nil && f.Max != nil:
		text += fmt.Sprintf(" From %v to %v.", f.Min, f.Max)
	case f.Min != nil:
		text += fmt.Sprintf(" At least %v.", f.Min)
	case f.Max != nil:
		text += fmt.Sprintf(" At most %v.", f.Max)
	}
	if f.Secret {
		text += " Secret: never printed."
	}
	return strings.TrimSpace(text)
}
