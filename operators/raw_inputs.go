package operators

import (
	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/hint"
	"github.com/windrowml/windrow/pipeline"
	"github.com/windrowml/windrow/transform"
)

// rawWants returns what a transform wants of a source that infers types, given the columns that it reads. It parses
// numbers and dates itself, but where it also passes one on, 42 must not turn into "42".
func rawWants(cfg *pipeline.Config, inputs []arrow.Field) []arrow.Field {
	for i, input := range inputs {
		switch id := input.Type.ID(); {
		case id == arrow.STRING:
		case id == arrow.DATE32 || id == arrow.TIMESTAMP: // categories, which only the source can bring to one spelling
		case id != arrow.BOOL && cfg.IsSet("keep"): // a kept column is wanted again, which makes this an open want
			inputs[i] = hint.Unparsed(input.Name)
		default:
			inputs[i] = hint.Open(input.Name)
		}
	}
	return inputs
}

// renamed gives the inputs the names that the user has listed. A list of another length has a sparse column or is
// wrong, so its columns are asked for with no type.
func renamed(inputs []arrow.Field, listed []string) []arrow.Field {
	if len(listed) == 0 {
		return inputs
	}
	wants := make([]arrow.Field, len(listed))
	for i, name := range listed {
		if wants[i] = hint.Open(name); len(listed) == len(inputs) {
			wants[i] = arrow.Field{Name: name, Type: inputs[i].Type, Nullable: true}
		}
	}
	return wants
}

// inputCounters holds the counters of each column that is read.
type inputCounters []struct{ null, unseen, unparsable, empty, needsOrder *pipeline.Counter }

const causeNeedsOrder pipeline.Cause = "needs_date_order"

func newInputCounters(cfg *pipeline.Config, schema *arrow.Schema, columns []int) inputCounters {
	counters := make(inputCounters, len(columns))
	seen := map[int]bool{}
	for i, index := range columns {
		if seen[index] { // a cell counts once
			continue
		}
		c, name := &counters[i], schema.Field(index).Name
		c.null, c.unseen = cfg.Counter(name, pipeline.CauseNull), cfg.Counter(name, pipeline.CauseUnseen)
		c.unparsable, c.empty = cfg.Counter(name, pipeline.CauseUnparsable), cfg.Counter(name, pipeline.CauseEmpty)
		c.needsOrder = cfg.Counter(name, causeNeedsOrder)
		seen[index] = true
	}
	return counters
}

func (counters inputCounters) add(counts []transform.Counts) {
	for i, n := range counts {
		if c := &counters[i]; c.null != nil {
			c.null.Add(n.Null)
			c.unseen.Add(n.Unseen)
			c.unparsable.Add(n.Unparsable - n.NeedsOrder)
			c.needsOrder.Add(n.NeedsOrder)
			c.empty.Add(n.Empty)
		}
	}
}

func logWarnings(cfg *pipeline.Config, warnings []string) {
	for _, warning := range warnings {
		cfg.Env().Logger.Warn(warning)
	}
}
