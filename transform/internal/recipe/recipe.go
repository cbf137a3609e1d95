// Package recipe reads and prints the YAML that says which featurizers each column goes through.
//
// A column has one step, a list of steps that form a chain, or a list of such lists. A step is its name alone, or its
// name with the value of its first setting, or with a map of settings:
//
//	columns:
//	  id: drop
//	  age: [impute, scale: robust]
//	  amount:
//	    - [log, scale]
//	    - [bins: 10, one_hot: {min_count: 5}]
package recipe

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/transform/internal/step"
)

// Limits on what one column may ask for.
const (
	MaxSteps  = 8
	maxChains = 32
)

const (
	version = 1
	drop    = "drop"
	// These are settings of the recipe as a whole, which a step with a setting of the same name inherits.
	dateOrder = "date_order"
	timeZone  = "time_zone"
)

// Recipe is a checked recipe.
type Recipe struct {
	// Heading is printed as a comment at the top.
	Heading             string
	DateOrder, TimeZone string
	Columns             []Column
}

// Column is one entry of a recipe. With no chains, the column is dropped.
type Column struct {
	Name   string
	Chains []Chain
	// Reason is printed as a comment.
	Reason string
	// Line is 0 if the recipe was not read from a file.
	Line int
}

// Chain is steps in order. It is never empty.
type Chain []Step

// Step is a featurizer with the settings that the recipe gives it.
type Step struct {
	Kind  *step.Kind
	Given map[string][]string
}

// Reads says what the chain takes its raw column for. Imputing serves numbers and categories alike.
func (c Chain) Reads() step.Reads {
	if c[0].Kind.Name == "impute" && len(c) > 1 && c[1].Kind.Reads == step.Names {
		return step.Names
	}
	return c[0].Kind.Reads
}

// Settings returns a step's settings, with those that it inherits.
func (r *Recipe) Settings(s Step) step.Settings {
	given := map[string][]string{}
	if r.DateOrder != "" {
		given[dateOrder] = []string{r.DateOrder}
	}
	if r.TimeZone != "" {
		given[timeZone] = []string{r.TimeZone}
	}
	maps.Copy(given, s.Given)
	return step.Settings{Declared: s.Kind.Settings, Given: given}
}

// WithDates returns a copy that has the order and the zone, where those are not empty. A recipe's own zone stays, since
// times from one zone may well be wanted in another, but two orders for one file are a slip.
func (r *Recipe) WithDates(order, zone string) (*Recipe, error) {
	parsed, err := scalar.ParseOrder(order)
	if err != nil {
		return nil, err
	}
	if order = parsed.String(); order != "" && r.DateOrder != "" && order != r.DateOrder {
		return nil, fmt.Errorf("%s is %s, but the input is read as %s", dateOrder, r.DateOrder, order)
	}
	changed := *r
	changed.DateOrder, changed.TimeZone = cmp.Or(r.DateOrder, order), cmp.Or(r.TimeZone, zone)
	_, err = scalar.LoadZone(zone)
	return &changed, err
}

// At names the line of an error, unless that is 0.
func At(line int, err error) error {
	if line == 0 {
		return err
	}
	return fmt.Errorf("line %d: %w", line, err)
}

// check finds steps that cannot follow one another.
func (c Chain) check() error {
	if len(c) > MaxSteps {
		return fmt.Errorf("more than %d steps in a chain", MaxSteps)
	}
	encoder := ""
	for i, s := range c {
		reads, before := s.Kind.Reads, ""
		switch {
		case i == 0:
		case c[i-1].Kind.Last || reads != step.Numbers && reads != step.Names:
			before = c[i-1].Kind.Name
		case reads == step.Names:
			before = encoder
		}
		if before != "" {
			return fmt.Errorf("%s cannot follow %s; for both, write two chains: [[%[2]s], [%[1]s]]", s.Kind.Name, before)
		}
		if reads == step.Names {
			encoder = s.Kind.Name
		}
	}
	if len(c) == 0 {
		return errors.New("an empty list of steps; to leave the column out, write drop")
	}
	return nil
}
