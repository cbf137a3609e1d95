package table

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/internal/suggest"
)

// Task is what a model is to predict.
type Task string

// The tasks, by their names on the command line.
const (
	Binary     Task = "binary"
	Multiclass Task = "multiclass"
	Regression Task = "regression"
)

// ParseTask reads the value of --task. Empty text gives the empty task, which leaves the choice to [ReadLabel].
func ParseTask(text string) (Task, error) {
	names := []string{string(Binary), string(Multiclass), string(Regression)}
	if name := strings.ToLower(text); name == "" || slices.Contains(names, name) {
		return Task(name), nil
	}
	return "", fmt.Errorf("--task must be binary, multiclass or regression, not %q%s", text, suggest.Hint(text, names))
}

const (
	maxClasses = 1000
	// Whole numbers are taken for classes if there are at most so many, with so many rows for each.
	mostGuessedClasses, leastRowsPerClass = 20, 3
)

// Label is a table's label column.
type Label struct {
	Task Task
	// Values has each row's amount, or its class counted from 0.
	Values []float64
	// Classes names the classes, in ascending order. It is empty for regression.
	Classes []string
	// JSON has each class as the input gave it: a string, a number or a boolean.
	JSON []json.RawMessage
	// Warning, if not empty, is worth telling the user.
	Warning string
}

// ReadLabel reads a column of numbers, booleans or names. If task is empty, two values make it binary; names, or up to
// 20 whole numbers, multiclass; and other numbers regression.
func ReadLabel(table arrow.Record, name string, task Task) (*Label, error) {
	values, err := findColumn(table, name)
	if err != nil {
		return nil, err
	}
	l := &Label{Task: task}
	if err := l.read(values); err != nil {
		return nil, fmt.Errorf("label %q: %w", name, err)
	}
	return l, nil
}

// ReadNumbers reads a column that must have a finite number in every row, such as weights.
func ReadNumbers(table arrow.Record, name string) ([]float64, error) {
	values, err := findColumn(table, name)
	if err != nil {
		return nil, err
	}
	c, err := readCells(values)
	if err == nil {
		err = c.notNumbers()
	}
	if err != nil {
		return nil, fmt.Errorf("column %q: %w", name, err)
	}
	return c.numbers, nil
}

func findColumn(table arrow.Record, name string) (arrow.Array, error) {
	var names []string
	for i, field := range table.Schema().Fields() {
		if names = append(names, field.Name); field.Name == name {
			return table.Column(i), nil
		}
	}
	return nil, fmt.Errorf("no column %q%s", name, suggest.Hint(name, names))
}

// cells is a column with a value in every row.
type cells struct {
	values arrow.Array
	// numbers is NaN where text is no number. words counts those rows, of which firstWord is the first.
	numbers          []float64
	words, firstWord int
}

func readCells(values arrow.Array) (*cells, error) {
	text, number := cell.Text(values.DataType()), cell.Float(values.DataType())
	allNull := values.DataType().ID() == arrow.NULL
	if text == nil && number == nil && !allNull {
		return nil, fmt.Errorf("it has type %s, but must hold numbers, booleans or names", cell.TypeName(values.DataType()))
	}
	c := &cells{values: values, numbers: make([]float64, values.Len())}
	var gaps []int
	for row := range c.numbers {
		x, isWord := math.NaN(), false
		switch {
		case allNull || values.IsNull(row):
		case number != nil:
			x = number(values, row)
		default:
			trimmed := []byte(strings.TrimSpace(text(values, row)))
			if parsed, err := scalar.ParseFloat(trimmed); err == nil && !math.IsInf(parsed, 0) {
				x = parsed
			} else {
				isWord = len(trimmed) > 0
			}
		}
		switch c.numbers[row] = x; {
		case isWord:
			if c.words++; c.words == 1 {
				c.firstWord = row
			}
		case math.IsNaN(x):
			gaps = append(gaps, row)
		case math.Abs(x) > math.MaxFloat32:
			return nil, fmt.Errorf("row %d is infinite, or too large", row+1)
		}
	}
	if len(gaps) > 0 {
		return nil, fmt.Errorf("no value (empty, null or NaN) in %s, first in row %d; fill them in or leave those rows out",
			phrase.Counted(len(gaps), "row"), gaps[0]+1)
	}
	return c, nil
}

func (c *cells) notNumbers() error {
	if c.words > 0 {
		return fmt.Errorf("row %d is not a number", c.firstWord+1)
	}
	return nil
}

func (l *Label) read(values arrow.Array) error {
	c, err := readCells(values)
	if err != nil {
		return err
	}
	switch {
	case c.words > 0 && l.Task == Regression:
		return fmt.Errorf("%w, which regression needs", c.notNumbers())
	case c.words > 0 && l.Task == "" && c.words*10 < len(c.numbers):
		return fmt.Errorf("%w, as most are; mend it, or if these are the names of classes, give --task", c.notNumbers())
	case c.words > 0:
		l.readNames(c)
	default:
		l.readNumbers(c)
	}
	switch classes := len(l.Classes); {
	case !slices.ContainsFunc(l.Values, func(y float64) bool { return y != l.Values[0] }):
		return errors.New("every row has the same value, so there is nothing to learn")
	case l.Task == Binary && classes > 2:
		return fmt.Errorf("it has %s different values, but a binary task needs 2", phrase.Count(classes))
	case classes > maxClasses:
		return fmt.Errorf("it has %s different values, and a model can have up to %s classes", phrase.Count(classes), phrase.Count(maxClasses))
	case l.Task == "" && classes == 2:
		l.Task = Binary
	case l.Task == "":
		l.Task = Multiclass
	}
	return nil
}

func (l *Label) readNames(c *cells) {
	text, names := cell.Text(c.values.DataType()), make([]string, len(c.numbers))
	for row := range names {
		names[row] = strings.TrimSpace(text(c.values, row))
	}
	l.Classes, l.Values = classify(names)
	spellings := map[string]string{}
	for _, name := range l.Classes {
		l.JSON = append(l.JSON, quote(name))
		if other, ok := spellings[strings.ToLower(name)]; ok && len(name) > 1 {
			l.Warning = fmt.Sprintf("the labels %.40q and %.40q differ only in letter case, and are taken for two classes", other, name)
		}
		spellings[strings.ToLower(name)] = name
	}
}

func (l *Label) readNumbers(c *cells) {
	if l.Task == "" && !looksLikeClasses(c.numbers) {
		l.Task = Regression
	}
	if l.Task == Regression {
		l.Values = c.numbers
		return
	}
	var classes []float64
	classes, l.Values = classify(c.numbers)
	l.Classes, l.JSON = make([]string, len(classes)), make([]json.RawMessage, len(classes))
	for row, value := range l.Values {
		class := int(value)
		if l.JSON[class] != nil {
			continue
		}
		l.Classes[class] = string(arrowio.AppendText(nil, c.values, row))
		if l.JSON[class] = json.RawMessage(l.Classes[class]); cell.Text(c.values.DataType()) != nil {
			l.JSON[class] = quote(l.Classes[class])
		} else if c.values.DataType().ID() != arrow.BOOL && classes[class] == math.Trunc(classes[class]) && math.Abs(classes[class]) < 1<<53 {
			l.Classes[class] = strconv.FormatInt(int64(classes[class]), 10)
			l.JSON[class] = json.RawMessage(l.Classes[class])
		}
	}
	if l.Task == "" && len(classes) > 2 {
		l.Warning = fmt.Sprintf("the label's %d whole numbers are taken for classes; if they are amounts, give --task regression", len(classes))
	}
}

// quote leaves a name like <=50K readable, as json.Marshal does not.
func quote(name string) json.RawMessage {
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(name) // a string always encodes
	return bytes.TrimSpace(quoted.Bytes())
}

func looksLikeClasses(numbers []float64) bool {
	seen, whole := map[float64]bool{}, true
	for _, x := range numbers {
		if seen[x], whole = true, whole && x == math.Trunc(x); len(seen) > mostGuessedClasses {
			return false
		}
	}
	return len(seen) == 2 || whole && len(numbers) >= leastRowsPerClass*len(seen)
}

// classify returns the distinct values in order, and the place of each row's among them.
func classify[T cmp.Ordered](values []T) (classes []T, places []float64) {
	index := map[T]float64{}
	for _, value := range values {
		index[value] = 0
	}
	classes, places = slices.Sorted(maps.Keys(index)), make([]float64, len(values))
	for place, class := range classes {
		index[class] = float64(place)
	}
	for row, value := range values {
		places[row] = index[value]
	}
	return classes, places
}
