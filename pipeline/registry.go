package pipeline

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/windrowml/windrow/internal/yamltree"
)

// Registry holds the kinds of node that jobs may use. Fill it before sharing it between goroutines.
type Registry struct {
	kinds map[string]*Kind
}

// NewRegistry returns an empty registry.
func NewRegistry() *Registry { return &Registry{kinds: map[string]*Kind{}} }

// Add checks the declarations, their defaults and their examples, and adds them.
func (r *Registry) Add(kinds ...Kind) error {
	for _, kind := range kinds {
		if _, taken := r.kinds[kind.Name]; taken {
			return fmt.Errorf("node kind %q is already registered", kind.Name)
		}
		if kind.PlanSource != nil {
			kind.Fields = append(slices.Clone(kind.Fields), onErrorField)
		}
		if err := kind.check(); err != nil {
			return fmt.Errorf("node kind %q: %w", kind.Name, err)
		}
		r.kinds[kind.Name] = &kind
	}
	return nil
}

// Kinds returns the declarations as they were added, in order of name, for a registry that changes some of them.
func (r *Registry) Kinds() []Kind {
	var kinds []Kind
	for _, name := range r.names() {
		kind := *r.kinds[name]
		kind.Fields = slices.DeleteFunc(slices.Clone(kind.Fields), func(f Field) bool { return f.Type == typeErrorPolicy })
		kinds = append(kinds, kind)
	}
	return kinds
}

func (r *Registry) names() []string { return slices.Sorted(maps.Keys(r.kinds)) }

func (k *Kind) check() error {
	if k.Name == "" || slices.Contains(nodeKeys, k.Name) {
		return errors.New("needs another name")
	}
	planners := []bool{k.PlanSource != nil, k.PlanOperator != nil, k.PlanSink != nil}
	if len(slices.DeleteFunc(planners, func(set bool) bool { return !set })) != 1 {
		return errors.New("needs exactly one of PlanSource, PlanOperator and PlanSink")
	}
	if err := checkFields(k.Fields); err != nil {
		return err
	}
	if k.PlanOperator == nil && slices.ContainsFunc(k.Fields, Field.isInput) {
		return errors.New("only an operator has further inputs")
	}
	for i, example := range k.Examples {
		if err := k.checkExample(example); err != nil {
			return fmt.Errorf("example %d: %w", i+1, err)
		}
	}
	return nil
}

func checkFields(fields []Field) error {
	seen := map[string]bool{}
	for _, f := range fields {
		if f.Name == "" || seen[f.Name] {
			return fmt.Errorf("setting %q needs a name of its own", f.Name)
		}
		seen[f.Name] = true
		if err := f.check(); err != nil {
			return fmt.Errorf("setting %q: %w", f.Name, err)
		}
	}
	return nil
}

func (f Field) check() error {
	_, scalar := scalarTypes[f.Type]
	if !scalar && !slices.Contains([]Type{TypeStrings, TypeStringMap, TypeSchema, TypeObject, TypeInput, typeErrorPolicy}, f.Type) {
		return fmt.Errorf("unknown type %q", f.Type)
	}
	if len(f.Choices) > 0 && f.Type != TypeString && f.Type != TypeStrings {
		return errors.New("only strings have choices")
	}
	if slices.ContainsFunc(f.Fields, Field.isInput) {
		return errors.New("an input cannot be inside an object")
	}
	for _, bound := range []any{f.Min, f.Max} {
		if bound == nil {
			continue
		}
		if !slices.Contains([]Type{TypeInt, TypeFloat, TypeDuration, TypeSize}, f.Type) {
			return errors.New("only numbers, durations and sizes have bounds")
		}
		if _, err := convertScalar(Field{Type: f.Type}, bound); err != nil {
			return fmt.Errorf("a bound %w", err)
		}
	}
	if err := checkFields(f.Fields); err != nil || f.Default == nil {
		return err
	}
	if f.Required {
		return errors.New("is required and has a default")
	}
	found := &problems{origin: &origin{}}
	checkSettings([]Field{f}, nil, &scope{}, nil, found)
	if len(found.list) > 0 {
		return fmt.Errorf("default of %w", found.list[0].Err)
	}
	return nil
}

func (k *Kind) checkExample(example string) error {
	// A variable with no default gets a value that most types accept.
	lookupEnv := func(name string) (string, bool) {
		if strings.Contains(example, "${"+name+"}") {
			return "1", true
		}
		return "", false
	}
	body, faults := yamltree.Parse([]byte(example), lookupEnv)
	if len(faults) > 0 {
		return errors.New(faults[0].Message)
	}
	found := &problems{origin: &origin{}}
	node := parseNode("", body, found)
	if node.Kind != "" && node.Kind != k.Name {
		return fmt.Errorf("shows a %s", node.Kind)
	}
	checkSettings(k.Fields, node.Settings, &scope{}, nil, found)
	if len(found.list) > 0 {
		return found.list[0].Err
	}
	return nil
}
