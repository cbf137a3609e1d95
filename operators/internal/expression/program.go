package expression

import (
	"cmp"
	"slices"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/expr-lang/expr/ast"

	"github.com/windrowml/windrow/internal/scalar"
)

// Options adjusts a program. The zero value reads times in UTC and counts nothing.
type Options struct {
	// DateOrder says how to read text like 03/04/2020.
	DateOrder scalar.Order
	// Zone is that of times which state none, and the one in which hours and days are told.
	Zone *time.Location
	// Counter is called while compiling. It returns the function that any worker then calls with a batch's number of
	// values from that column that failed for that cause.
	Counter func(column, cause string) func(n int)
}

// Program is a checked expression. It never changes, so workers share it.
type Program struct {
	nodes     []*node
	result    *node
	blockRows int
	columns   []int
	copies    *arrow.Field // if the expression is no more than this column
	counters  map[string]*[causeCount]func(int)
}

// Compile checks an expression whose values are to be a column. Its errors name the place in the source.
func Compile(source string, schema *arrow.Schema, options Options) (*Program, error) {
	return compile(source, schema, options, func(c *compiler, root ast.Node, p *Program) {
		if path := p.result.path; len(path) == 1 && len(c.nodes) == 1 {
			p.copies = new(schema.Field(path[0]))
			return
		}
		c.at = root
		p.result = c.storable(p.result)
	})
}

// CompileCondition checks an expression for [Evaluator.Select].
func CompileCondition(source string, schema *arrow.Schema, options Options) (*Program, error) {
	return compile(source, schema, options, func(c *compiler, root ast.Node, p *Program) {
		p.result = c.isTrue(c.condition(root))
	})
}

func compile(source string, schema *arrow.Schema, options Options, finish func(*compiler, ast.Node, *Program)) (p *Program, err error) {
	root, err := parse(source)
	if err != nil {
		return nil, err
	}
	options.Zone = cmp.Or(options.Zone, time.UTC)
	c := &compiler{Options: options, source: source, schema: schema, compiled: map[ast.Node]*node{}, loaded: map[string]*node{}}
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *placedError:
			p, err = nil, failure
		default:
			panic(failure)
		}
	}()
	p = &Program{result: c.compile(root)}
	finish(c, root, p)
	p.result = c.inScope(p.result)
	p.nodes, p.counters = neededFor(p.result, c.nodes), map[string]*[causeCount]func(int){}
	p.blockRows = maxBlockRows
	for _, n := range c.nodes {
		if n.scope != nil {
			p.blockRows = min(maxBlockRows, 1+maxBlockItems/max(1, c.longestList))
		}
		if n.path != nil && !slices.Contains(p.columns, n.path[0]) {
			p.columns = append(p.columns, n.path[0])
		}
		if options.Counter != nil && p.counters[n.origin] == nil {
			p.counters[n.origin] = new([causeCount]func(int))
			for why, name := range causeNames {
				p.counters[n.origin][why] = options.Counter(cmp.Or(n.origin, "(constant)"), name)
			}
		}
	}
	return p, nil
}

// Field describes the column of results.
func (p *Program) Field(name string) arrow.Field {
	if p.copies != nil {
		field := *p.copies
		field.Name = name
		return field
	}
	return arrow.Field{Name: name, Type: p.result.arrowType(), Nullable: true}
}

// Columns returns the indexes of the columns that the program reads, in the order in which it names them.
func (p *Program) Columns() []int { return slices.Clone(p.columns) }

// storable checks that a column can hold the values.
func (c *compiler) storable(n *node) *node {
	switch element := n.element(); {
	case element.kind == nullKind:
		c.fail("nothing tells the type of this column; write float(nil) or string(nil) for one that is always null")
	case element.kind == durationKind:
		c.fail("a column cannot hold a duration; take its seconds(), minutes(), hours() or days()")
	case n.arrowType() == nil:
		c.fail("a column cannot be computed from values of type %s", n.valueType)
	case element.kind == timeKind && n.kind == listKind:
		return c.mapItems(n, c.storable)
	case n.kind == timeKind:
		return c.apply(n.valueType, try1(fitsTimestamp(n.form)).kernel, n)
	}
	return n
}
