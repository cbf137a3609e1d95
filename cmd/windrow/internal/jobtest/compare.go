package jobtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/cmd/windrow/internal/lines"
	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/pipeline"
)

const (
	// maxDifferences is how many are listed for one node.
	maxDifferences = 10
	// maxShown is the most bytes of a value or a row in a difference.
	maxShown = 300
)

// comparison holds what one node gave against what is expected of it.
type comparison struct {
	*Case
	expected nodeRows
	schema   *arrow.Schema
	ignored  []string
}

// differences compares in order. Where the counts differ it passes over the rows that match at the end too, so that one
// row too many is reported as that.
func (c comparison) differences(want []entry, got []row) (found []string) {
	count := 0
	add := func(file string, line int, format string, args ...any) {
		if count++; count <= maxDifferences {
			found = append(found, pipeline.Problem{File: file, Line: line, Err: fmt.Errorf("%s: %w", c.expected.node, fmt.Errorf(format, args...))}.Error())
		}
	}
	if len(got) != len(want) {
		add(c.File, c.expected.line, "got %s, want %d", phrase.Counted(len(got), "row"), len(want))
		for len(got) > 0 && len(want) > 0 && c.ofRow(want[len(want)-1].row, got[len(got)-1]) == nil {
			want, got = want[:len(want)-1], got[:len(got)-1]
		}
	}
	for i := range max(len(want), len(got)) {
		if i >= len(want) {
			add(c.File, c.expected.line, "row %d is extra: %s", i+1, shown(got[i].without(c.ignored).json()))
			continue
		}
		file, line := c.place(c.expected, want[i])
		if i >= len(got) {
			add(file, line, "row %d is missing: %s", i+1, shown(want[i].row.json()))
			continue
		}
		for _, difference := range c.ofRow(want[i].row, got[i]) {
			add(file, line, "row %d: %s", i+1, difference)
		}
	}
	if count > maxDifferences {
		found = append(found, fmt.Sprintf("%s: and %s more", c.expected.node, phrase.Count(count-maxDifferences)))
	}
	return found
}

// ofRow compares the columns that are named. A file must name them all, and only there is any ignored.
func (c comparison) ofRow(want, got row) (found []string) {
	isFile := c.expected.file != ""
	if isFile {
		want = want.without(c.ignored)
	}
	for _, w := range want {
		value, ok := got.get(w.name)
		if !ok {
			var names []string
			for _, g := range got {
				names = append(names, g.name)
			}
			found = append(found, fmt.Sprintf("no column %q%s", w.name, hintOrList(w.name, names)))
		} else if !c.isSame(w.value, value, c.typeOf(w.name)) {
			found = append(found, fmt.Sprintf("%s is %s, want %s", phrase.Text(w.name), shown(value), shown(w.value)))
		}
	}
	for _, g := range got.without(c.ignored) {
		if _, named := want.get(g.name); !named && isFile {
			found = append(found, fmt.Sprintf("%s is %s, and the file lacks it; add it there, or under ignore", phrase.Text(g.name), shown(g.value)))
		}
	}
	return found
}

func shown(value []byte) string {
	if len(value) > maxShown {
		value = append(bytes.ToValidUTF8(value[:maxShown], nil), "..."...)
	}
	return phrase.Text(string(value))
}

// typeOf gives the parts of a message the null type, as they are only text.
func (c comparison) typeOf(name string) arrow.DataType {
	if fields, ok := c.schema.FieldsByName(name); ok {
		return fields[0].Type
	}
	return arrow.Null
}

func (c comparison) isSame(want, got json.RawMessage, t arrow.DataType) bool {
	if bytes.Equal(want, got) {
		return true
	} else if string(want) == null || string(got) == null {
		return false
	}
	switch t = cell.ValueType(t); {
	case got[0] == '[':
		return c.isSameList(lines.Unquoted(want), got, t) // in CSV it is text
	case got[0] == '{':
		return c.isSameObject(rowOfJSON(lines.Unquoted(want)), rowOfJSON(got), t)
	case t.ID() == arrow.NULL:
		return bytes.Equal(lines.Unquoted(want), lines.Unquoted(got))
	case isNumber(want) && isNumber(got):
		return c.isSameNumber(string(want), string(got), arrow.IsFloating(t.ID()))
	case want[0] != '"' || got[0] != '"':
		return false
	case t.ID() == arrow.TIMESTAMP || t.ID() == arrow.DATE32 || t.ID() == arrow.DATE64:
		if w, err := timeOf(lines.Unquoted(want)); err == nil {
			g, err := timeOf(lines.Unquoted(got))
			return err == nil && w.Equal(g)
		}
	}
	return bytes.Equal(lines.Unquoted(want), lines.Unquoted(got))
}

func (c comparison) isSameList(want, got []byte, t arrow.DataType) bool {
	var w, g []json.RawMessage
	if list, ok := t.(arrow.ListLikeType); ok {
		t = list.Elem()
	}
	return json.Unmarshal(want, &w) == nil && json.Unmarshal(got, &g) == nil &&
		slices.EqualFunc(w, g, func(w, g json.RawMessage) bool { return c.isSame(w, g, t) })
}

func (c comparison) isSameObject(want, got row, t arrow.DataType) bool {
	return want != nil && len(want) == len(got) && !slices.ContainsFunc(got, func(g member) bool {
		inner := t
		switch t := t.(type) {
		case *arrow.MapType:
			inner = t.ItemType()
		case *arrow.StructType:
			if f, ok := t.FieldByName(g.name); ok {
				inner = f.Type
			}
		}
		w, ok := want.get(g.name)
		return !ok || !c.isSame(w, g.value, inner)
	})
}

// isSameNumber allows no tolerance but to floats, or the ids of large numbers would pass for each other.
func (c comparison) isSameNumber(want, got string, isFloat bool) bool {
	w, wantErr := strconv.ParseFloat(want, 64)
	g, _ := strconv.ParseFloat(got, 64)
	if isFloat || wantErr != nil || w != g {
		return isFloat && wantErr == nil && math.Abs(g-w) <= c.tolerance*max(1, math.Abs(w))
	}
	const precision = 512 // bits, beyond those of the widest decimal
	exactWant, _, wantErr := big.ParseFloat(want, 10, precision, big.ToNearestEven)
	exactGot, _, gotErr := big.ParseFloat(got, 10, precision, big.ToNearestEven)
	return wantErr == nil && gotErr == nil && exactWant.Cmp(exactGot) == 0
}
