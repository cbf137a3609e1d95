package recipe

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/internal/yamltree"
	"github.com/windrowml/windrow/transform/internal/step"
)

const mostProblems = 10

var orderSetting = step.Setting{Name: dateOrder, Choices: []string{"dmy", "mdy"}}

// Parse reads a recipe that may name the given kinds. The error lists the first few problems, each on a line.
func Parse(data []byte, kinds []*step.Kind) (*Recipe, error) {
	root, faults := yamltree.ParseLiteral(data)
	p := parser{kinds: kinds}
	for _, fault := range faults {
		p.fail(fault.Line, errors.New(fault.Message))
	}
	if len(faults) == 0 {
		p.readRoot(root)
	}
	if len(p.problems) > 0 {
		return nil, errors.Join(p.problems...)
	}
	return &p.recipe, nil
}

type parser struct {
	kinds    []*step.Kind
	recipe   Recipe
	problems []error
}

func (p *parser) fail(line int, err error) {
	if len(p.problems) < mostProblems {
		p.problems = append(p.problems, At(line, err))
	}
}

func (p *parser) readRoot(root *yamltree.Node) {
	if root.Shape != yamltree.Map {
		p.fail(0, errors.New(`not a recipe, which has the key "columns"; "windrow recipe suggest" writes one`))
		return
	}
	for _, item := range root.Items {
		if step.Fold(item.Key) != "version" {
			continue
		}
		// Nothing else in a newer recipe can be judged.
		if n, err := strconv.Atoi(item.Value.Text); err != nil || n != version {
			p.fail(item.Line, fmt.Errorf("version is %.20q, but this release reads recipes of version %d", item.Value.Text, version))
			return
		}
	}
	seen := map[string]bool{}
	for _, item := range root.Items {
		key := step.Fold(item.Key)
		switch {
		case seen[key]:
			p.fail(item.Line, fmt.Errorf("%s is given twice", key))
		case key == "version":
		case key == dateOrder:
			if values, err := readValues(orderSetting, item.Value); err != nil {
				p.fail(item.Line, err)
			} else {
				p.recipe.DateOrder = values[0]
			}
		case key == timeZone:
			p.readZone(item)
		case key == "columns":
			p.readColumns(item)
		default:
			hint := suggest.Hint(item.Key, []string{"version", dateOrder, timeZone, "columns"})
			if hint == "" {
				hint = `; a column goes under "columns", indented`
			}
			p.fail(item.Line, fmt.Errorf("unknown key %.40q%s", item.Key, hint))
		}
		seen[key] = true
	}
	if len(p.problems) == 0 && !slices.ContainsFunc(p.recipe.Columns, func(c Column) bool { return len(c.Chains) > 0 }) {
		p.fail(0, errors.New(`the recipe uses no column; list each under "columns" with its steps, as in "age: number"`))
	}
}

func (p *parser) readZone(item yamltree.Item) {
	values, err := readValues(step.Setting{Name: timeZone}, item.Value)
	if err == nil {
		p.recipe.TimeZone = values[0]
		_, err = scalar.LoadZone(values[0])
	}
	if err != nil {
		p.fail(item.Line, err)
	}
}

func (p *parser) readColumns(columns yamltree.Item) {
	if columns.Value.Shape != yamltree.Map {
		p.fail(columns.Line, errors.New(`columns takes a line for each column, as in "age: number", with no dash`))
		return
	}
	for _, item := range columns.Value.Items {
		c := columnParser{parser: p, name: item.Key}
		p.recipe.Columns = append(p.recipe.Columns, Column{Name: item.Key, Line: item.Line, Chains: c.readChains(item)})
	}
}

func readValues(setting step.Setting, value *yamltree.Node) ([]string, error) {
	items, values := []yamltree.Item{{Value: value}}, []string{}
	if setting.List && value.Shape == yamltree.List {
		items = value.Items
	}
	for _, item := range items {
		if item.Value.Shape != yamltree.Scalar {
			if setting.List {
				return nil, fmt.Errorf("%s takes a list of plain values", setting.Name)
			}
			return nil, fmt.Errorf("%s takes one value", setting.Name)
		}
		text, err := setting.Read(item.Value.Text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", setting.Name, err)
		}
		values = append(values, text)
	}
	return values, nil
}
