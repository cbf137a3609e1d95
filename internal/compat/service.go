package compat

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	variableName      = regexp.MustCompile(`^WINDROW_[A-Z_]+$`)
	metricConstructor = regexp.MustCompile(`^New(Counter|Gauge|Histogram|Summary)(Vec|Func)?$`)
)

// service lists what a command declares in its calls and literals.
type service struct {
	facts
	// ranges has the texts that each loop variable takes, if it runs over a literal.
	ranges map[string][]string
}

// Service lists a command's HTTP routes, metrics and environment variables. They are read from its source, since a
// running process shows only the metrics that have a value, and only its own routes.
func (t *Tree) Service(command string) ([]Fact, error) {
	s := &service{}
	var failures []error
	for _, file := range t.linked(t.module+"/"+command, map[string]bool{}) {
		s.ranges = map[string][]string{}
		ast.Inspect(file, func(node ast.Node) bool {
			if !s.visit(node, file.Name.Name) {
				failures = append(failures, fmt.Errorf("%s: cannot list this; write its name as a literal", t.files.Position(node.Pos())))
			}
			return true
		})
	}
	return s.facts, errors.Join(failures...)
}

// linked returns the files of a package and of those in the tree that it needs.
func (t *Tree) linked(importPath string, seen map[string]bool) (files []*ast.File) {
	if seen[importPath] {
		return nil
	}
	seen[importPath] = true
	for _, file := range t.sources[importPath] {
		files = append(files, file)
		for _, spec := range file.Imports {
			files = append(files, t.linked(strings.Trim(spec.Path.Value, `"`), seen)...)
		}
	}
	return files
}

// visit reports false for a route or a metric that it cannot name.
func (s *service) visit(node ast.Node, pkg string) bool {
	switch node := node.(type) {
	case *ast.BasicLit:
		if texts := s.texts(node); len(texts) == 1 && variableName.MatchString(texts[0]) {
			s.add("variable %s", texts[0])
		}
	case *ast.RangeStmt:
		if list, ok := node.X.(*ast.CompositeLit); ok {
			variable := node.Value
			if _, isMap := list.Type.(*ast.MapType); isMap {
				variable = node.Key
			}
			s.ranges[lastName(variable)] = s.texts(list)
		}
	case *ast.CallExpr:
		switch called := lastName(node.Fun); {
		case pkg == "httpserver" || len(node.Args) == 0 || lastName(node.Args[0]) == "ctx": // log handlers have a Handle too
		case called == "Handle" || called == "HandleOpen":
			return s.addRoutes(node.Args[0], called == "HandleOpen")
		case called == "declare" && pkg == "operate": // kind, name, help, labels...
			return s.addMetric(lastName(node.Args[0]), "windrow_", node.Args[1], node.Args[3:])
		case metricConstructor.MatchString(called):
			return s.addConstructed(metricConstructor.FindStringSubmatch(called), node.Args)
		}
	}
	return true
}

// addRoutes leaves out patterns with no method, which only explain a mistake, and what the live page loads for itself.
func (s *service) addRoutes(pattern ast.Expr, open bool) bool {
	patterns := s.texts(pattern)
	for _, p := range patterns {
		if _, path, hasMethod := strings.Cut(p, " "); hasMethod && !strings.HasPrefix(path, "/page/") {
			if s.add("route %s", p); open {
				s.add("route %s needs no token", p)
			}
		}
	}
	return patterns != nil
}

// addConstructed reads a call such as prometheus.NewCounterVec(prometheus.CounterOpts{Name: ...}, labels).
func (s *service) addConstructed(constructor []string, args []ast.Expr) bool {
	var name ast.Expr
	var labels []ast.Expr
	if constructor[2] == "Vec" {
		labels = append(labels, args[1])
	}
	options, ok := args[0].(*ast.CompositeLit)
	if !ok {
		return false
	}
	for _, element := range options.Elts {
		switch option, ok := element.(*ast.KeyValueExpr); {
		case !ok:
		case lastName(option.Key) == "Name":
			name = option.Value
		case lastName(option.Key) == "ConstLabels":
			labels = append(labels, option.Value)
		}
	}
	return s.addMetric(strings.ToLower(constructor[1]), "", name, labels)
}

// addMetric has the labels in its one line, as a new one would change what a query returns.
func (s *service) addMetric(kind, prefix string, name ast.Expr, labels []ast.Expr) bool {
	names, labelNames := s.texts(name), s.texts(&ast.CompositeLit{Elts: labels})
	if len(names) != 1 || len(labelNames) < len(labels) {
		return false
	}
	slices.Sort(labelNames)
	s.add("metric %s%s{%s} is a %s", prefix, names[0], strings.Join(labelNames, ","), kind)
	return true
}

// texts returns the strings that an expression stands for, the elements of a list or the keys of a map, or else nil.
func (s *service) texts(expression ast.Expr) (texts []string) {
	switch e := expression.(type) {
	case *ast.BasicLit:
		if text, err := strconv.Unquote(e.Value); err == nil && e.Kind == token.STRING {
			return []string{text}
		}
	case *ast.Ident:
		return s.ranges[e.Name]
	case *ast.KeyValueExpr:
		return s.texts(e.Key)
	case *ast.CompositeLit:
		for _, element := range e.Elts {
			found := s.texts(element)
			if found == nil {
				return nil
			}
			texts = append(texts, found...)
		}
	case *ast.BinaryExpr:
		for _, left := range s.texts(e.X) {
			for _, right := range s.texts(e.Y) {
				texts = append(texts, left+right)
			}
		}
	}
	return texts
}

func lastName(expression ast.Expr) string {
	switch e := expression.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	}
	return ""
}
