package train

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/internal/trees/split"
)

// Direction is a feature's monotone constraint.
type Direction int8

// The ways in which a margin may move as a feature grows.
const (
	Decreasing Direction = -1
	Free       Direction = 0
	Increasing Direction = 1
)

// Monotone says which features the margins may only rise or fall with. Others are free.
type Monotone struct {
	// InOrder starts at feature 0, and may end early.
	InOrder []Direction
	// ByName overrides InOrder.
	ByName map[string]Direction
}

// String returns the constraints as [Config.Set] reads them.
func (m Monotone) String() string {
	var parts []string
	for _, d := range m.InOrder {
		parts = append(parts, fmt.Sprint(d))
	}
	for _, name := range slices.Sorted(maps.Keys(m.ByName)) {
		quote := ""
		if strings.Contains(name, ",") || name != strings.TrimSpace(name) {
			quote = `"`
		}
		parts = append(parts, fmt.Sprintf("%s%s%[1]s:%[3]d", quote, name, m.ByName[name]))
	}
	return "(" + strings.Join(parts, ",") + ")"
}

// monotonePart ends at a comma, unless that is within a quoted name.
var monotonePart = regexp.MustCompile(`\s*("[^"]*"|'[^']*')?[^,]*`)

// parseMonotone reads a list or a mapping, bare or as Python, JSON and XGBoost write them.
func parseMonotone(text string) (m Monotone, err error) {
	for _, pair := range []string{"()", "[]", "{}"} {
		if strings.HasPrefix(text, pair[:1]) && strings.HasSuffix(text, pair[1:]) {
			text = strings.TrimSpace(text[1 : len(text)-1])
		}
	}
	if text == "" {
		return m, nil
	}
	for _, part := range monotonePart.FindAllString(strings.TrimSuffix(text, ","), -1) {
		colon := strings.LastIndexAny(part, ":=")
		d, err := strconv.ParseInt(strings.TrimSpace(part[colon+1:]), 10, 8)
		if err != nil {
			return m, err
		}
		if colon < 0 {
			m.InOrder = append(m.InOrder, Direction(d))
			continue
		}
		if m.ByName == nil {
			m.ByName = map[string]Direction{}
		}
		name := strings.Trim(strings.TrimSpace(part[:colon]), `"'`)
		if earlier, ok := m.ByName[name]; name == "" || ok && earlier != Direction(d) {
			return m, errors.New("a name is empty or has two directions")
		}
		m.ByName[name] = Direction(d)
	}
	return m, nil
}

func (m Monotone) valid() bool {
	all := slices.AppendSeq(slices.Clone(m.InOrder), maps.Values(m.ByName))
	return !slices.ContainsFunc(all, func(d Direction) bool { return d < Decreasing || d > Increasing })
}

// resolve returns the direction of each feature.
func (m Monotone) resolve(data *boost.Dataset) ([]split.Direction, error) {
	directions := make([]split.Direction, data.NumFeatures())
	if len(m.InOrder) > len(directions) {
		return nil, fmt.Errorf("it lists %d features, but there are only %d", len(m.InOrder), len(directions))
	}
	for feature, d := range m.InOrder {
		directions[feature] = split.Direction(d)
	}
	for _, name := range slices.Sorted(maps.Keys(m.ByName)) {
		feature := slices.IndexFunc(data.Features, func(f boost.Feature) bool { return f.Name == name })
		if feature < 0 {
			var names []string
			for _, f := range data.Features {
				names = append(names, f.Name)
			}
			return nil, fmt.Errorf("there is no feature %.60q%s", name, suggest.Hint(name, names))
		}
		directions[feature] = split.Direction(m.ByName[name])
	}
	for _, feature := range data.Categorical {
		if directions[feature] != split.Free {
			return nil, fmt.Errorf("%s is categorical, and so has no order", describe(data, feature))
		}
	}
	return directions, nil
}
