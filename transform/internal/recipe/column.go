package recipe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/internal/yamltree"
	"github.com/windrowml/windrow/transform/internal/step"
)

// otherNames maps what scikit-learn and habit call the steps to what we do.
var otherNames = map[string]string{
	"passthrough": "number", "numeric": "number", "float": "number", "keep": "number", "onehot": "one_hot",
	"standardize": "scale", "standard_scale": "scale", "robust_scale": "scale: robust", "normalize": "scale",
	"log1p": "log", "quantile": "bins", "category": "ordinal", "categorical": "ordinal", "hashing": "hash",
	"datetime": "date", "timestamp": "date", "tfidf": "text", "ngrams": "text", "ignore": drop, "skip": drop,
}

// columnParser reads the steps of one column.
type columnParser struct {
	*parser
	name string
}

func (p columnParser) failf(line int, format string, args ...any) {
	if len(p.problems) < mostProblems {
		p.fail(line, fmt.Errorf("column %.60q: %w", p.name, fmt.Errorf(format, args...)))
	}
}

func (p columnParser) readChains(column yamltree.Item) (chains []Chain) {
	value, lists := column.Value, 0
	for _, item := range value.Items {
		if value.Shape == yamltree.List && item.Value.Shape == yamltree.List {
			lists++
		}
	}
	switch {
	case value.Shape == yamltree.Null:
		p.failf(column.Line, "no steps; write one, such as number, or drop")
	case isDrop(value) || value.Shape == yamltree.List && len(value.Items) == 1 && isDrop(value.Items[0].Value):
	case lists == 0:
		chains = append(chains, p.readChain(column))
	case lists < len(value.Items):
		p.failf(column.Line, "a mix of steps and chains; for several chains, put each in [ ]")
	case lists > maxChains:
		p.failf(column.Line, "more than %d chains", maxChains)
	default:
		for _, item := range value.Items {
			chains = append(chains, p.readChain(item))
		}
	}
	return chains
}

func isDrop(n *yamltree.Node) bool { return n.Shape == yamltree.Scalar && step.Fold(n.Text) == drop }

func (p columnParser) readChain(chain yamltree.Item) (steps Chain) {
	items, before := []yamltree.Item{chain}, len(p.problems)
	if chain.Value.Shape == yamltree.List {
		items = chain.Value.Items
	}
	for _, item := range items {
		switch item.Value.Shape {
		case yamltree.Scalar:
			steps = append(steps, p.readStep(yamltree.Item{Key: item.Value.Text, Line: item.Line, Value: &yamltree.Node{}}, steps))
		case yamltree.Map:
			for _, entry := range item.Value.Items {
				steps = append(steps, p.readStep(entry, steps))
			}
		default:
			p.failf(item.Line, "a step is a name, or a name with settings, as in scale: robust")
		}
	}
	if len(p.problems) == before && before < mostProblems {
		if err := steps.check(); err != nil {
			p.failf(chain.Line, "%w", err)
		}
	}
	return steps
}

func (p columnParser) readStep(item yamltree.Item, before Chain) Step {
	if len(p.problems) == mostProblems {
		return Step{}
	}
	name := step.Fold(item.Key)
	at := slices.IndexFunc(p.kinds, func(k *step.Kind) bool { return k.Name == name && k.Fit != nil })
	if at < 0 {
		p.failf(item.Line, "%s", p.explainUnknown(item.Key, before))
		return Step{}
	}
	s, problems := Step{Kind: p.kinds[at], Given: map[string][]string{}}, len(p.problems)
	switch {
	case item.Value.Shape == yamltree.Null:
	case len(s.Kind.Settings) == 0 && (item.Value.Shape != yamltree.Map || len(item.Value.Items) > 0):
		p.failf(item.Line, "%s has no settings", name)
	case item.Value.Shape == yamltree.Map:
		for _, setting := range item.Value.Items {
			p.readSetting(s, setting)
		}
	default:
		p.readSetting(s, yamltree.Item{Key: s.Kind.Settings[0].Name, Line: item.Line, Value: item.Value})
	}
	if len(p.problems) == problems && s.Kind.Check != nil {
		if err := s.Kind.Check(step.Settings{Declared: s.Kind.Settings, Given: s.Given}); err != nil {
			p.failf(item.Line, "%s: %w", name, err)
		}
	}
	return s
}

func (p columnParser) explainUnknown(word string, before Chain) string {
	name := step.Fold(word)
	if name == drop {
		return "drop stands alone, with no other step"
	}
	if n := len(before); n > 0 && before[n-1].Kind != nil && slices.Contains(settingNames(before[n-1].Kind), name) {
		return fmt.Sprintf("%s is a setting, and goes inside its step, as in %s: {%[1]s: ...}", name, before[n-1].Kind.Name)
	}
	var known []string
	for _, kind := range p.kinds {
		if kind.Fit != nil {
			known = append(known, kind.Name)
		}
	}
	known = append(known, drop)
	hint := suggest.Hint(word, known)
	if ours, ok := otherNames[name]; ok {
		hint = fmt.Sprintf("; did you mean %q?", ours)
	} else if strings.Contains(word, ":") {
		hint = "; put a space after the colon"
	} else if strings.Contains(word, ",") {
		hint = "; put a list of steps in [ ]"
	} else if hint == "" {
		hint = "; use " + strings.Join(known, ", ")
	}
	return fmt.Sprintf("unknown step %.40q%s", word, hint)
}

func settingNames(kind *step.Kind) (names []string) {
	for _, setting := range kind.Settings {
		names = append(names, setting.Name)
	}
	return names
}

func (p columnParser) readSetting(s Step, item yamltree.Item) {
	name, known := step.Fold(item.Key), settingNames(s.Kind)
	switch at := slices.Index(known, name); {
	case len(p.problems) == mostProblems:
	case at < 0:
		hint := suggest.Hint(item.Key, known)
		if hint == "" {
			hint = "; it has " + strings.Join(known, ", ")
		}
		p.failf(item.Line, "%s has no setting %.40q%s", s.Kind.Name, item.Key, hint)
	case s.Given[name] != nil:
		p.failf(item.Line, "%s: %s is given twice", s.Kind.Name, name)
	default:
		values, err := readValues(s.Kind.Settings[at], item.Value)
		if s.Given[name] = values; err != nil {
			p.failf(item.Line, "%s: %w", s.Kind.Name, err)
		}
	}
}
