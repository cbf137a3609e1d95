package recipe

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// commentColumn is the furthest right that comments are lined up.
const commentColumn = 56

// String returns YAML that [Parse] reads as the same recipe.
func (r *Recipe) String() string {
	var out strings.Builder
	for line := range strings.Lines(r.Heading) {
		fmt.Fprintf(&out, "# %s\n", strings.TrimSpace(line))
	}
	fmt.Fprintf(&out, "version: %d\n", version)
	if r.DateOrder != "" {
		fmt.Fprintf(&out, "%s: %s\n", dateOrder, r.DateOrder)
	}
	if r.TimeZone != "" {
		fmt.Fprintf(&out, "%s: %s\n", timeZone, quote(r.TimeZone))
	}
	out.WriteString("columns:\n")
	entries, width := make([]string, len(r.Columns)), 0
	for i, c := range r.Columns {
		entries[i] = c.String()
		first, _, _ := strings.Cut(entries[i], "\n")
		if n := utf8.RuneCountInString(first); n <= commentColumn {
			width = max(width, n)
		}
	}
	for i, c := range r.Columns {
		first, rest, _ := strings.Cut(entries[i], "\n")
		switch {
		case c.Reason == "":
			out.WriteString(entries[i])
		case utf8.RuneCountInString(first) > commentColumn:
			fmt.Fprintf(&out, "  # %s\n%s", c.Reason, entries[i])
		default:
			fmt.Fprintf(&out, "%-*s  # %s\n%s", width, first, c.Reason, rest)
		}
	}
	return out.String()
}

func (c Column) String() string {
	entry := "  " + quote(c.Name) + ":"
	switch {
	case len(c.Chains) == 0:
		entry += " " + drop
	case len(c.Chains) > 1:
		for _, chain := range c.Chains {
			entry += "\n    - " + chain.String()
		}
	case len(c.Chains[0]) == 1 && len(c.Chains[0][0].Given) == 0:
		entry += " " + c.Chains[0][0].String()
	default:
		entry += " " + c.Chains[0].String()
	}
	return entry + "\n"
}

func (c Chain) String() string {
	steps := make([]string, len(c))
	for i, s := range c {
		steps[i] = s.String()
	}
	return "[" + strings.Join(steps, ", ") + "]"
}

func (s Step) String() string {
	var settings []string
	for i, setting := range s.Kind.Settings {
		given, ok := s.Given[setting.Name]
		if !ok {
			continue
		}
		quoted := make([]string, len(given))
		for j, value := range given {
			quoted[j] = quote(value)
		}
		value := strings.Join(quoted, ", ")
		if setting.List {
			value = "[" + value + "]"
		}
		// "bins: 10" is plain enough, but "one_hot: 10" is not.
		if i == 0 && len(s.Given) == 1 && !strings.Contains(setting.Name, "_") {
			return s.Kind.Name + ": " + value
		}
		settings = append(settings, setting.Name+": "+value)
	}
	if len(settings) == 0 {
		return s.Kind.Name
	}
	return s.Kind.Name + ": {" + strings.Join(settings, ", ") + "}"
}

var plainText = regexp.MustCompile(`^([\pL_][\pL\pN_./]*([ -][\pL\pN_./]+)*|-?[0-9]+(\.[0-9]+)?)$`)

// quote relies on YAML's escapes being a superset of Go's.
func quote(text string) string {
	if plainText.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}
