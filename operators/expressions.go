package operators

import (
	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/operators/internal/expression"
	"github.com/windrowml/windrow/pipeline"
)

// readExpressionOptions reads dateFields, and has programs count their bad values in the node's counters.
func readExpressionOptions(cfg *pipeline.Config) (expression.Options, error) {
	dates, err := readDates(cfg)
	return expression.Options{DateOrder: dates.DateOrder, Zone: dates.Zone, Counter: expressionCounter(cfg)}, err
}

func expressionCounter(cfg *pipeline.Config) func(column, cause string) func(int) {
	return func(column, cause string) func(int) { return cfg.Counter(column, pipeline.Cause(cause)).Add }
}

// compileCondition returns an error that the caller has yet to place in the job file.
func compileCondition(source string, in pipeline.Input, options expression.Options) (*expression.Program, error) {
	return matchColumns(in, func(schema *arrow.Schema) (*expression.Program, error) {
		return expression.CompileCondition(source, schema, options)
	})
}

// nullCounters counts the nulls in the input columns that a node's expressions read, once for each column.
type nullCounters map[int]*pipeline.Counter

func (c nullCounters) watch(cfg *pipeline.Config, schema *arrow.Schema, columns ...int) {
	for _, index := range columns {
		c[index] = cfg.Counter(schema.Field(index).Name, pipeline.CauseNull)
	}
}

func (c nullCounters) observe(in arrow.Record) {
	for index, counter := range c {
		counter.Add(in.Column(index).NullN())
	}
}
