// Package compat holds what Windrow has promised to the listings in the folder api. docs/compatibility.md has the rules.
//
// A listing is a sorted text file with one line for each [Fact]. A line that is no longer true is a break, and so is a new
// line that asks more of an old user. Any other new line must be recorded, which makes it a promise too. The test that
// applies this is TestCompatibility in cmd/windrow, where the commands and the kinds of node are put together.
package compat

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
)

// requiredSuffix ends the one kind of line that may go without a break.
const requiredSuffix = " is required"

// Fact is one thing that a user may rely on.
type Fact struct {
	Line string
	// Narrows is the line of what this fact makes demands on, such as a method's interface or a required key's node.
	// If that is recorded and this is not, its users would break.
	Narrows string
}

// facts collects a listing.
type facts []Fact

func (f *facts) add(format string, args ...any) string { return f.narrow("", format, args...) }

func (f *facts) narrow(other, format string, args ...any) string {
	line := fmt.Sprintf(format, args...)
	*f = append(*f, Fact{line, other})
	return line
}

// Check fails unless a listing has just these facts.
func Check(path string, present []Fact) error {
	changes, err := compare(path, present)
	if err == nil && len(changes) > 0 {
		err = fmt.Errorf("%s is behind; if these are meant to last for ever, run go test ./cmd/windrow -run Compatibility -record\n%s", path, strings.Join(changes, "\n"))
	}
	return err
}

// Record brings a listing up to date, or starts it. After a break it fails, and writes nothing.
func Record(path string, present []Fact) error {
	if _, err := compare(path, present); err != nil {
		return err
	}
	lines := slices.Sorted(maps.Keys(index(present)))
	return os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o666)
}

func index(present []Fact) map[string]Fact {
	byLine := make(map[string]Fact, len(present))
	for _, fact := range present {
		byLine[fact.Line] = fact
	}
	return byLine
}

// compare returns the changes that break nothing, or an error with those that do.
func compare(path string, present []Fact) (changes []string, err error) {
	if len(present) == 0 {
		return nil, fmt.Errorf("nothing was found for %s", path)
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var breaks []string
	now, recorded := index(present), map[string]bool{}
	for _, line := range strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
		recorded[line] = true
		if _, holds := now[line]; holds {
			continue
		}
		if strings.HasSuffix(line, requiredSuffix) {
			changes = append(changes, "- "+line)
		} else {
			breaks = append(breaks, "- "+line)
		}
	}
	for _, line := range slices.Sorted(maps.Keys(now)) {
		switch {
		case recorded[line]:
		case recorded[now[line].Narrows]:
			breaks = append(breaks, "+ "+line)
		default:
			changes = append(changes, "+ "+line)
		}
	}
	if len(breaks) == 0 {
		return changes, nil
	}
	message := fmt.Sprintf("this breaks what %s promises (see docs/compatibility.md):\n%s", path, strings.Join(breaks, "\n"))
	if len(changes) > 0 {
		message += "\nbeside these changes, which alone would break nothing:\n" + strings.Join(changes, "\n")
	}
	return nil, errors.New(message)
}
