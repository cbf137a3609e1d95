package compat

import (
	"fmt"
	"go/constant"
	"go/types"
	"iter"
	"maps"
	"slices"
	"strings"
)

// goAPI lists declarations. Each line starts with the name that it is about, so that a type's lines sort together.
type goAPI struct {
	facts
	tree   *Tree
	opaque []string
	seen   map[*types.TypeName]bool
}

// GoAPI lists all that another module can use: what the public packages export, and the members of any other type of
// the tree that can be reached from there. The types of an opaque package are only named.
func (t *Tree) GoAPI(opaque ...string) ([]Fact, error) {
	api := &goAPI{tree: t, opaque: opaque, seen: map[*types.TypeName]bool{}}
	for _, importPath := range slices.Sorted(maps.Keys(t.sources)) {
		if !t.isPublic(importPath) {
			continue
		}
		pkg, err := t.Import(importPath)
		if err != nil {
			return nil, err
		}
		api.add("%s package %s", t.short(importPath), pkg.Name())
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				api.declare(object)
			}
		}
	}
	for _, fact := range api.facts {
		if strings.Contains(fact.Line, "invalid type") || strings.HasSuffix(fact.Line, "= unknown") {
			return nil, fmt.Errorf("cannot work out %q: it does not compile, or takes a value or a generic type from a dependency", fact.Line)
		}
	}
	return api.facts, nil
}

func (a *goAPI) name(object types.Object) string {
	if object.Pkg() == nil {
		return object.Name()
	}
	return a.tree.short(object.Pkg().Path()) + "." + object.Name()
}

func (a *goAPI) declare(object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		value := object.Val().ExactString()
		if object.Val().Kind() == constant.Float {
			nearest, _ := constant.Float64Val(object.Val())
			value = fmt.Sprint(nearest)
		}
		a.add("%s const %s = %s", a.name(object), a.spell(object.Type()), value)
	case *types.Var:
		a.add("%s var %s", a.name(object), a.spell(object.Type()))
	case *types.Func:
		a.add("%s func%s", a.name(object), a.signature(object.Signature()))
	case *types.TypeName:
		a.declareType(object)
	}
}

func (a *goAPI) declareType(object *types.TypeName) {
	if a.seen[object] {
		return
	}
	a.seen[object] = true
	name := a.name(object)
	named, ok := object.Type().(*types.Named)
	if !ok {
		a.add("%s type = %s", name, a.spell(object.Type()))
		return
	}
	head := name + " type" + a.typeParameters(named.TypeParams())
	switch shape := named.Underlying().(type) {
	case *types.Interface:
		a.declareInterface(head, name, shape)
		return
	case *types.Struct:
		a.add("%s struct", head)
		a.declareFields(name, named, shape, map[*types.Struct]bool{})
	default:
		a.add("%s %s", head, a.spell(shape))
	}
	onValue := types.NewMethodSet(named)
	for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if m := method.Obj().(*types.Func); m.Exported() {
			kind := "method"
			if onValue.Lookup(m.Pkg(), m.Name()) == nil {
				kind = "pointer method"
			}
			a.add("%s.%s %s%s", name, m.Name(), kind, a.signature(m.Signature()))
		}
	}
}

// declareInterface makes a new method a break, unless an unexported one keeps others from implementing the interface.
func (a *goAPI) declareInterface(head, name string, shape *types.Interface) {
	var implemented string
	if slices.ContainsFunc(slices.Collect(shape.Methods()), func(m *types.Func) bool { return !m.Exported() }) {
		a.add("%s sealed interface", head)
	} else {
		implemented = a.add("%s interface", head)
	}
	for m := range shape.Methods() {
		if m.Exported() {
			a.narrow(implemented, "%s.%s method%s", name, m.Name(), a.signature(m.Signature()))
		}
	}
	for embedded := range shape.EmbeddedTypes() {
		// A stand-in has no methods to list, and nor has a union.
		if inner, ok := embedded.Underlying().(*types.Interface); !ok || inner.NumMethods() == 0 {
			a.narrow(implemented, "%s embeds %s", name, a.spell(embedded))
		}
	}
}

// declareFields includes those that are promoted, which a literal cannot name.
func (a *goAPI) declareFields(name string, outer types.Type, shape *types.Struct, visited map[*types.Struct]bool) {
	visited[shape] = true
	for field := range shape.Fields() {
		if found, depth, _ := types.LookupFieldOrMethod(outer, true, nil, field.Name()); field.Exported() && found == field {
			kind := "field"
			if len(depth) > 1 {
				kind = "promoted field"
			} else if field.Embedded() {
				kind = "embedded field"
			}
			a.add("%s.%s %s %s", name, field.Name(), kind, a.spell(field.Type()))
		}
		inner := field.Type()
		if pointer, ok := inner.(*types.Pointer); ok {
			inner = pointer.Elem()
		}
		if inner, ok := inner.Underlying().(*types.Struct); ok && field.Embedded() && !visited[inner] {
			a.declareFields(name, outer, inner, visited)
		}
	}
}

// spell writes a type without the names of parameters, and declares the tree's own types that it meets.
func (a *goAPI) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if pkg := t.Obj().Pkg(); pkg != nil && a.tree.sources[pkg.Path()] != nil && !slices.Contains(a.opaque, a.tree.short(pkg.Path())) {
			a.declareType(t.Obj())
		}
		if t.TypeArgs().Len() == 0 {
			return a.name(t.Obj())
		}
		return a.name(t.Obj()) + "[" + join(t.TypeArgs().Types(), a.spell) + "]"
	case *types.Pointer:
		return "*" + a.spell(t.Elem())
	case *types.Slice:
		return "[]" + a.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), a.spell(t.Elem()))
	case *types.Map:
		return "map[" + a.spell(t.Key()) + "]" + a.spell(t.Elem())
	case *types.Chan:
		return map[types.ChanDir]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + a.spell(t.Elem())
	case *types.Signature:
		return "func" + a.signature(t)
	case *types.Basic:
		return types.Typ[t.Kind()].String() // byte and uint8 are one type
	case *types.Interface:
		if t.Empty() {
			return "any"
		}
	}
	return types.TypeString(t, func(pkg *types.Package) string { return a.tree.short(pkg.Path()) })
}

func (a *goAPI) signature(s *types.Signature) string {
	text := a.typeParameters(s.TypeParams()) + "(" + join(s.Params().Variables(), func(v *types.Var) string {
		if s.Variadic() && v == s.Params().At(s.Params().Len()-1) {
			return "..." + strings.TrimPrefix(a.spell(v.Type()), "[]")
		}
		return a.spell(v.Type())
	}) + ")"
	results := join(s.Results().Variables(), func(v *types.Var) string { return a.spell(v.Type()) })
	if s.Results().Len() > 1 {
		results = "(" + results + ")"
	}
	return strings.TrimSpace(text + " " + results)
}

func (a *goAPI) typeParameters(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	return "[" + join(list.TypeParams(), func(p *types.TypeParam) string { return p.Obj().Name() + " " + a.spell(p.Constraint()) }) + "]"
}

func join[T any](items iter.Seq[T], spell func(T) string) string {
	var spelt []string
	for item := range items {
		spelt = append(spelt, spell(item))
	}
	return strings.Join(spelt, ", ")
}
