package compat

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	sectionLine = regexp.MustCompile(`^## (\w+?)s?$`)
	kindLine    = regexp.MustCompile("^### `(\\w+)`$")
	settingRow  = regexp.MustCompile("^\\| `([\\w.]+)` \\| (.+?) \\| (.*?) \\| (.*) \\|$")
	// These are the sentences that the reference adds to a setting's own text.
	choicesText = regexp.MustCompile("(?:One|Any) of `([^`]*(?:`, `[^`]*)*)`\\.$")
	boundsText  = regexp.MustCompile(`(?:From \S+ to|At least|At most) \S+\.$`)
)

const (
	settingsHead = "| setting | type | default | meaning |"
	secretText   = " Secret: never printed."
)

// JobKeys lists the kinds of node and their settings, from the reference that a pipeline.Registry writes.
func JobKeys(reference string) ([]Fact, error) {
	var f facts
	var role, owner string
	var inSettings bool
	lineOf := map[string]string{}
	for line := range strings.SplitSeq(reference, "\n") {
		if m := sectionLine.FindStringSubmatch(line); m != nil {
			if role = strings.ToLower(m[1]); role == "job" {
				owner, lineOf[role] = role, f.add("job is the file")
			}
		} else if m := kindLine.FindStringSubmatch(line); m != nil {
			owner, lineOf[m[1]] = m[1], f.add("%s is a kind of %s", m[1], role)
		}
		if !inSettings || !strings.HasPrefix(line, "|") {
			inSettings = line == settingsHead
			continue
		}
		if m := settingRow.FindStringSubmatch(line); m != nil {
			key := owner + "." + m[1]
			lineOf[key] = f.addSetting(key, lineOf[key[:strings.LastIndex(key, ".")]], m[2], m[3], strings.TrimSuffix(m[4], secretText))
		} else if !strings.HasPrefix(line, "| ---") {
			return nil, fmt.Errorf("cannot read this row of the reference: %s", line)
		}
	}
	return f, nil
}

func (f *facts) addSetting(key, parent, kind, fallback, meaning string) (line string) {
	if fallback == "" || fallback == "required" {
		line = f.add("%s is %s", key, kind)
	} else {
		line = f.add("%s is %s, by default %s", key, kind, strings.Trim(fallback, "`"))
	}
	if fallback == "required" {
		f.narrow(parent, "%s%s", key, requiredSuffix)
	}
	if m := choicesText.FindStringSubmatch(meaning); m != nil {
		f.narrow(line, "%s has choices", key)
		for choice := range strings.SplitSeq(m[1], "`, `") {
			f.add("%s takes %s", key, choice)
		}
	} else if bounds := boundsText.FindString(meaning); bounds != "" {
		f.narrow(line, "%s is %s", key, strings.ToLower(bounds[:1])+strings.TrimSuffix(bounds[1:], "."))
	}
	return line
}

// Setting lists one of a trainer's settings, which `--set` and the train node take.
func Setting(trainer, name, fallback string, aliases []string) []Fact {
	var f facts
	f.add("%s %s is by default %q", trainer, name, fallback)
	for _, alias := range aliases {
		f.add("%s %s is also called %s", trainer, name, alias)
	}
	return f
}
