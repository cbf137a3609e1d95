package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/featurecolumn"
	"github.com/windrowml/windrow/internal/match"
)

// layout divides a bare model's features among columns, of which a sparse one holds many. It has an entry for each column.
type layout struct {
	// names are the model's, and listed is empty or holds the user's.
	names, listed []string
	// firsts has the column's first feature, and widths its number of sparse features, which is 0 for a plain column.
	firsts, widths []int
}

// featureField is a column that a transform node wrote.
type featureField struct {
	name string
	featurecolumn.Info
}

func layOut(schema *arrow.Schema, names, listed []string) (layout, error) {
	var made []featureField
	for _, field := range schema.Fields() {
		if info, ok := featurecolumn.Describe(field); ok {
			made = append(made, featureField{field.Name, info})
		} else if err := featurecolumn.CheckVersion(field); err != nil {
			return layout{}, err
		}
	}
	if len(listed) == 0 && len(made) > 0 && match.Unnamed(names) {
		var err error
		if listed, err = inTransformOrder(made, len(names)); err != nil {
			return layout{}, err
		}
	}
	if len(listed) > 0 {
		return layOutList(made, names, listed)
	}
	return layOutByName(made, names)
}

// inTransformOrder lists the columns for a model without names, which takes a transform's features as they come.
func inTransformOrder(made []featureField, features int) ([]string, error) {
	const advice = "list the model's columns in order under features"
	own := slices.DeleteFunc(slices.Clone(made), func(f featureField) bool { return f.Total != features })
	if len(own) == 0 {
		return nil, fmt.Errorf("the model has %d features and no names for them, but the transform before it gives %d; %s", features, made[0].Total, advice)
	}
	slices.SortStableFunc(own, func(a, b featureField) int { return cmp.Compare(a.First, b.First) })
	var listed []string
	next, tiled := 0, true
	for _, f := range own {
		tiled = tiled && f.First == next
		listed, next = append(listed, f.name), next+max(1, f.Width)
	}
	if !tiled || next != features {
		return nil, fmt.Errorf("the model has no feature names, and the input does not hold each feature of one transform once; %s", advice)
	}
	return listed, nil
}

func layOutList(made []featureField, names, listed []string) (layout, error) {
	widths := map[string]int{}
	for _, f := range made {
		widths[f.name] = f.Width
	}
	l, next := layout{listed: listed}, 0
	for _, column := range listed {
		if next < len(names) {
			l.add(names[next], next, widths[column])
		}
		next += max(1, widths[column])
	}
	switch {
	case next == len(names):
		if match.Unnamed(names) {
			l.names = listed // f0, f1, ... would no longer count up
		}
		return l, nil
	case next == len(listed):
		return layout{}, fmt.Errorf("features lists %d columns, but the model has %d features", len(listed), len(names))
	}
	return layout{}, fmt.Errorf("features lists columns that hold %d features, but the model has %d", next, len(names))
}

// layOutByName prefers a transform's feature, even under a prefix, to the raw column that it is named after.
func layOutByName(made []featureField, names []string) (layout, error) {
	starting := map[string]featureField{}
	for _, f := range made {
		starting[featurecolumn.Respell(f.Name)] = f
	}
	for _, f := range made {
		starting[f.Name] = f
	}
	var l layout
	for next := 0; next < len(names); {
		f, isMade := starting[names[next]]
		if !isMade {
			f.name = names[next]
		} else if f.Width > len(names)-next || f.Names != featurecolumn.DigestFeatures(names[next:][:f.Width]) {
			return layout{}, fmt.Errorf("column %q holds other features than the model takes from %q on; was the transform fitted again?", f.name, names[next])
		}
		l.add(f.name, next, f.Width)
		next += max(1, f.Width)
	}
	return l, nil
}

func (l *layout) add(name string, first, width int) {
	l.names, l.firsts, l.widths = append(l.names, name), append(l.firsts, first), append(l.widths, width)
}
