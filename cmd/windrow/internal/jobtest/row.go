package jobtest

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/windrowml/windrow/internal/render"
	"github.com/windrowml/windrow/internal/yamltree"
)

// In a row, these names stand for the parts of its message.
const (
	partKey, partHeaders, partTime = "$key", "$headers", "$time"
	partTopic, partPartition       = "$topic", "$partition"
	partValue, partValueBase64     = "$value", "$value_base64"
)

var parts = []string{partKey, partHeaders, partTime, partTopic, partPartition, partValue, partValueBase64}

const null = "null"

// row is a JSON object that keeps its order.
type row []member

type member struct {
	name  string
	value json.RawMessage
}

// entry is one item of a list, or one record of a file.
type entry struct {
	line int    // or 0 where there are no lines
	row  row    // nil unless it is one
	raw  []byte // as it was written, if that is known
}

func (r row) get(name string) (json.RawMessage, bool) {
	if i := slices.IndexFunc(r, func(m member) bool { return m.name == name }); i >= 0 {
		return r[i].value, true
	}
	return nil, false
}

func (r row) without(names []string) row {
	return slices.DeleteFunc(slices.Clone(r), func(m member) bool { return slices.Contains(names, m.name) })
}

func (r row) json() []byte {
	text := []byte{'{'}
	for i, c := range r {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(render.AppendJSONString(text, c.name), ':'), c.value...)
	}
	return append(text, '}')
}

// rowOfJSON returns nil for anything but one object.
func rowOfJSON(text []byte) row {
	decoder, r := json.NewDecoder(bytes.NewReader(text)), row{}
	if open, _ := decoder.Token(); open != json.Delim('{') || !json.Valid(text) {
		return nil
	}
	for decoder.More() {
		name, _ := decoder.Token()
		c := member{name: name.(string)}
		_ = decoder.Decode(&c.value) // the text is valid
		r = append(r, c)
	}
	return r
}

func rowOfYAML(mapping *yamltree.Node) row {
	r := row{}
	for _, item := range mapping.Items {
		r = append(r, member{item.Key, jsonOfYAML(item.Value)})
	}
	return r
}

// yamlWords are the plain scalars that JSON, or Windrow's JSON, spells otherwise.
var yamlWords = map[string]string{"true": "true", "false": "false", ".nan": `"NaN"`, ".inf": `"Inf"`, "-.inf": `"-Inf"`}

// jsonOfYAML takes a plain scalar for a number only as JSON would, so 007 is text.
func jsonOfYAML(n *yamltree.Node) []byte {
	switch n.Shape {
	case yamltree.Null:
		return []byte(null)
	case yamltree.Map:
		return rowOfYAML(n).json()
	case yamltree.List:
		items := make([][]byte, len(n.Items))
		for i, item := range n.Items {
			items[i] = jsonOfYAML(item.Value)
		}
		return slices.Concat([]byte("["), bytes.Join(items, []byte(",")), []byte("]"))
	}
	if word, ok := yamlWords[strings.ToLower(n.Text)]; ok && !n.Quoted {
		return []byte(word)
	}
	if !n.Quoted && isNumber([]byte(n.Text)) {
		return []byte(n.Text)
	}
	return render.AppendJSONString(nil, n.Text)
}

func isNumber(value []byte) bool {
	return len(value) > 0 && (value[0] == '-' || value[0] >= '0' && value[0] <= '9') && json.Valid(value)
}
