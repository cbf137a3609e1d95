// Package dlr reads the DataTransform metadata of AWS Neo's DLR runtime, and does what it describes.
//
// A bad cell gives a fallback value and is counted. Bad metadata or a bad shape is an error that names the place.
// docs/dlr.md has the rules, which depart from DLR's where it reads a prefix, drops a word or consults the clock.
package dlr

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/transform/internal/vocab"
)

// The types of transform.
const (
	Float       = "Float"
	Categorical = "CategoricalString"
	DateTime    = "DateTime"
	Text        = "Text"
)

// MaxColumns limits the width of a table.
const MaxColumns = 100_000

// Metadata is a checked DataTransform. It is immutable.
type Metadata struct {
	Transforms []Transform
	Outputs    map[int]*Labels
	// Warnings tells of the parts that can have no effect.
	Warnings []string
}

// Transform is one entry of ColumnTransform.
type Transform struct {
	Type string
	// Place is the entry's path in the metadata.
	Place string
	// Maps has an entry for each column of a CategoricalString.
	Maps []Map
	// Columns is a DateTime's DateCol, or a Text's one TextCol.
	Columns      []int
	NaNOnInvalid bool
	Words        []string
}

// Map numbers the categories of one column. An empty one marks a column of numbers.
type Map struct {
	Keys []string `json:"keys,omitempty"`
	// Values keeps the metadata's digits, since JSON has no other way to write what overflows.
	Values []json.Number `json:"values,omitempty"`
}

// Parse reads the JSON of a model's metadata.
func Parse(data []byte) (*Metadata, error) {
	root, err := parse(data)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(root) {
		at := 0
		for r, size := utf8.DecodeRune(root); r != utf8.RuneError || size > 1; r, size = utf8.DecodeRune(root[at:]) {
			at += size
		}
		return nil, fmt.Errorf("%s: not UTF-8; save the file in that encoding", position(root, at))
	}
	if err := root.need(object, "the metadata"); err != nil {
		return nil, err
	}
	top := root.get("DataTransform")
	if err := top.need(object, "DataTransform"); err != nil {
		return nil, fmt.Errorf("%w%s", err, root.nearMiss("DataTransform"))
	}
	m := &Metadata{Outputs: map[int]*Labels{}}
	input, err := m.optional(top, "DataTransform", "Input", object)
	if err != nil {
		return nil, err
	}
	entries, err := m.optional(input, "Input", "ColumnTransform", list)
	if err != nil {
		return nil, err
	}
	for i, entry := range entries.items() {
		t := Transform{Place: fmt.Sprintf("ColumnTransform[%d]", i)}
		if err := m.readTransform(&t, entry); err != nil {
			return nil, err
		}
		m.Transforms = append(m.Transforms, t)
	}
	outputs, err := m.optional(top, "DataTransform", "Output", object)
	if err != nil {
		return nil, err
	}
	for key, output := range outputs.members() {
		m.readOutput(key, output)
	}
	return m, nil
}

// nearMiss returns the end of a message about a missing member, if the object has a key much like it.
func (v value) nearMiss(name string) string {
	for key := range v.members() {
		if _, near := suggest.Closest(key, []string{name}); near {
			return fmt.Sprintf("; is %q meant to be %q?", key, name)
		}
	}
	return ""
}

// optional returns a member that may be absent or null.
func (m *Metadata) optional(parent value, place, name string, k kind) (value, error) {
	member := parent.get(name)
	if member.kind() != absent && member.kind() != null {
		return member, member.need(k, place+"."+name)
	}
	m.warnIfMisspelt(parent, place, name)
	return nil, nil
}

// warnIfMisspelt is for an absent member. Unknown keys are allowed, so a slip would otherwise pass unseen.
func (m *Metadata) warnIfMisspelt(parent value, place, name string) {
	if hint := parent.nearMiss(name); hint != "" {
		m.warnf("%s has no %s%s", place, name, hint)
	}
}

func (m *Metadata) warnf(format string, args ...any) {
	const most = 100
	if len(m.Warnings) < most {
		m.Warnings = append(m.Warnings, fmt.Sprintf(format, args...))
	}
}

func required(parent value, place, name string, k kind) (value, error) {
	member := parent.get(name)
	if member == nil {
		return nil, fmt.Errorf("%s.%s is missing%s", place, name, parent.nearMiss(name))
	}
	return member, member.need(k, place+"."+name)
}

func (m *Metadata) readTransform(t *Transform, entry value) error {
	if err := entry.need(object, t.Place); err != nil {
		return err
	}
	name, err := required(entry, t.Place, "Type", text)
	if err != nil {
		return err
	}
	switch t.Type = string(name.unquote()); t.Type {
	case Float:
		return nil
	case Categorical:
		return t.readMaps(entry)
	case DateTime:
		return m.readDates(t, entry)
	case Text:
		return m.readWords(t, entry)
	}
	return fmt.Errorf("%s.Type is %.60q, not Float, CategoricalString, DateTime or Text%s",
		t.Place, t.Type, suggest.Hint(t.Type, []string{Float, Categorical, DateTime, Text}))
}

func (t *Transform) readMaps(entry value) error {
	maps, err := required(entry, t.Place, "Map", list)
	if err != nil {
		return err
	}
	for i, members := range maps.items() {
		place := fmt.Sprintf("%s.Map[%d]", t.Place, i)
		if err := members.need(object, place); err != nil {
			return err
		}
		if i == MaxColumns {
			return fmt.Errorf("%s.Map is over the limit of %d columns", t.Place, MaxColumns)
		}
		var m Map
		places := map[string]int{}
		for key, code := range members.members() {
			if code.kind() != number {
				return code.need(number, fmt.Sprintf("%s[%.60q]", place, key))
			}
			if at, repeated := places[key]; repeated {
				m.Values[at] = json.Number(code)
				continue
			}
			places[key] = len(m.Keys)
			m.Keys, m.Values = append(m.Keys, key), append(m.Values, json.Number(code))
		}
		t.Maps = append(t.Maps, m)
	}
	return nil
}

func (m *Metadata) readDates(t *Transform, entry value) error {
	indexes, err := required(entry, t.Place, "DateCol", list)
	if err != nil {
		return err
	}
	for i, index := range indexes.items() {
		if err := t.addColumn(index, fmt.Sprintf("%s.DateCol[%d]", t.Place, i)); err != nil {
			return err
		}
	}
	switch rule := entry.get("OnInvalid"); {
	case rule == nil:
		m.warnIfMisspelt(entry, t.Place, "OnInvalid")
	case rule.kind() == text && string(rule.unquote()) == "NaN":
		t.NaNOnInvalid = true
	default:
		return fmt.Errorf(`%s.OnInvalid must be "NaN", or be left out`, t.Place)
	}
	return nil
}

func (t *Transform) addColumn(index value, place string) error {
	if err := index.need(number, place); err != nil {
		return err
	}
	f := index.float()
	if f < 0 || f >= MaxColumns || f != math.Trunc(f) {
		return fmt.Errorf("%s is %.30s, but a column index is a whole number from 0 to %d", place, index, MaxColumns-1)
	}
	t.Columns = append(t.Columns, int(f))
	return nil
}

func (m *Metadata) readWords(t *Transform, entry value) error {
	index, err := required(entry, t.Place, "TextCol", number)
	if err == nil {
		err = t.addColumn(index, t.Place+".TextCol")
	}
	if err != nil {
		return err
	}
	words, err := required(entry, t.Place, "Vocabularies", list)
	if err != nil {
		return err
	}
	table := vocab.NewTable()
	var idle []string
	for i, item := range words.items() {
		if item.kind() != text {
			return item.need(text, fmt.Sprintf("%s.Vocabularies[%d]", t.Place, i))
		}
		word := item.unquote()
		if first := int(table.Add(word)); first != i {
			return fmt.Errorf("%s.Vocabularies[%d] repeats %.60q, which is also word %d", t.Place, i, word, first)
		}
		if !isToken(word) {
			idle = append(idle, fmt.Sprintf("%.60q", word))
		}
	}
	if t.Words = table.Terms(); len(idle) > 0 {
		m.warnf("%s.Vocabularies: %s can never match, as a token is a run of a-z and 0-9", t.Place, someOf(idle))
	}
	return nil
}

// someOf lists the first few items.
func someOf(items []string) string {
	const most = 10
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
