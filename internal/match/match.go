// Package match finds the columns that a model or a transform reads, and explains those that it cannot find.
// Readers and models must agree on which spellings of a name match, so both ask here.
package match

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/suggest"
)

// StandIn returns the name of input i when it has none.
func StandIn(i int) string { return "f" + strconv.Itoa(i) }

// StandInIndex returns i if the name is what XGBoost or LightGBM calls an input i that has none, and otherwise -1.
func StandInIndex(name string) int {
	digits, ok := strings.CutPrefix(name, "f")
	if !ok {
		digits, ok = strings.CutPrefix(name, "Column_")
	}
	if !ok || digits == "" || digits[0] < '1' && digits != "0" {
		return -1
	}
	if i, err := strconv.Atoi(digits); err == nil {
		return i
	}
	return -1
}

// Unnamed reports whether the names are only those that a library makes up.
func Unnamed(names []string) bool {
	for i, name := range names {
		if StandInIndex(name) != i {
			return false
		}
	}
	return true
}

// Inputs are what a model or a transform reads.
type Inputs struct {
	// Names are the reader's own. Listed is empty, or holds the user's column for each.
	Names, Listed []string
	// Reader, Noun and Setting are for messages: "model", "feature", and the setting that Listed came from.
	Reader, Noun, Setting string
	// Check, if set, may refuse the column that was found for an input.
	Check func(input, column int) error
}

// Find returns the index of the column for each input. The error lists the first few that do not match.
func (in Inputs) Find(schema *arrow.Schema) ([]int, error) {
	if err := in.checkList(); err != nil {
		return nil, err
	}
	const mostProblems = 5
	var problems []string
	var instead string
	f := in.newFinder(schema)
	columns := make([]int, len(in.Names))
	for i := range columns {
		var err error
		if columns[i], err = f.find(i); err == nil && in.Check != nil {
			err = in.Check(i, columns[i])
		}
		if err == nil {
			continue
		}
		if len(problems) == mostProblems {
			problems = append(problems, "and more")
			break
		}
		problems = append(problems, err.Error())
		if errors.Is(err, errNeeds) {
			instead = f.describeSpare()
		}
		if errors.Is(err, errCallThem) {
			break
		}
	}
	if len(problems) > 0 {
		return nil, errors.New(strings.Join(problems, "; ") + instead)
	}
	return columns, nil
}

func (in Inputs) checkList() error {
	if len(in.Listed) == 0 {
		return nil
	}
	if len(in.Listed) != len(in.Names) {
		return fmt.Errorf("%s lists %d columns, but the %s has %d %ss", in.Setting, len(in.Listed), in.Reader, len(in.Names), in.Noun)
	}
	if Unnamed(in.Names) {
		return nil
	}
	places := make(map[string]int, len(in.Names))
	for i, name := range in.Names {
		places[name] = i
	}
	// The reader's own names in another order are surely a slip, and would score wrongly in silence.
	for i, name := range in.Listed {
		if place, own := places[name]; own && name != in.Names[i] {
			return fmt.Errorf("%s lists %q in place %d, but the %s has it in place %d", in.Setting, name, i+1, in.Reader, place+1)
		}
	}
	return nil
}

// The ends of the two messages that [Inputs.Find] adds to, or stops at.
var (
	errNeeds    = errors.New("needs")
	errCallThem = errors.New("call the columns f0, f1, ..., or list them in order")
)

type finder struct {
	Inputs
	columns, wanted []string
	aliases         Index
	unnamed         bool
}

func (in Inputs) newFinder(schema *arrow.Schema) finder {
	f := finder{Inputs: in, wanted: in.Listed}
	if len(in.Listed) == 0 {
		f.wanted, f.unnamed = in.Names, Unnamed(in.Names)
	}
	for _, field := range schema.Fields() {
		f.columns = append(f.columns, field.Name)
	}
	f.aliases = NewIndex(f.columns, f.wanted)
	return f
}

func (f finder) find(input int) (int, error) {
	name := f.wanted[input]
	switch found := f.aliases.Find(name); {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return 0, fmt.Errorf("%d columns match the %s's %s %q", len(found), f.Reader, f.Noun, name)
	case f.unnamed:
		return 0, fmt.Errorf("no column %q; the %s has no %s names: %w under %s", name, f.Reader, f.Noun, errCallThem, f.Setting)
	}
	if hint := suggest.Hint(name, f.spare()); hint != "" {
		return 0, fmt.Errorf("no column %q, which the %s needs%s", name, f.Reader, hint)
	}
	return 0, fmt.Errorf("no column %q, which the %s %w", name, f.Reader, errNeeds)
}

// describeSpare shows what the input has instead, which gives away a wrong file, separator or nesting.
func (f finder) describeSpare() string {
	const most = 8
	switch spare := f.spare(); {
	case len(spare) == 0:
		return ""
	case len(spare) > most:
		return fmt.Sprintf("; the input's other columns are %.40q and %d more", spare[:most], len(spare)-most)
	default:
		return fmt.Sprintf("; the input's other columns are %.40q", spare)
	}
}

// spare lists the columns that no input is named after, which are those worth suggesting.
func (f finder) spare() []string {
	taken := make(map[string]bool, len(f.wanted))
	for _, name := range f.wanted {
		taken[name] = true
	}
	return slices.DeleteFunc(slices.Clone(f.columns), func(name string) bool { return taken[name] })
}
