package operators

import (
	"context"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/featurecolumn"
	"github.com/windrowml/windrow/pipeline"
	"github.com/windrowml/windrow/transform"
)

// featureFields returns a field for each dense feature and each sparse block, in order.
func featureFields(t *transform.Transform) ([]arrow.Field, error) {
	blocks, err := emptyBlocks(t)
	if err != nil {
		return nil, err
	}
	var fields []arrow.Field
	taken, inputs := map[string]bool{}, t.Inputs()
	add := func(base string, info featurecolumn.Info) {
		name := base
		for n := 2; taken[name]; n++ {
			name = base + "_" + strconv.Itoa(n)
		}
		first := t.Feature(info.First)
		info.Total, info.Name, info.Input = t.Width(), first.Name, inputs[first.Input].Name
		for i := 1; i < info.Width && info.Input != ""; i++ {
			if t.Feature(info.First+i).Input != first.Input {
				info.Input = ""
			}
		}
		fields, taken[name] = append(fields, featurecolumn.Field(name, info)), true
	}
	groups, first := t.Groups(), 0
	for _, block := range blocks {
		for first >= groups[0].First+groups[0].Width {
			groups = groups[1:]
		}
		names := make([]string, block.Width)
		for i := range names {
			feature := t.Feature(first + i)
			if names[i] = feature.Name; block.Starts == nil {
				add(feature.Name, featurecolumn.Info{First: first + i, Categories: featurecolumn.Digest(feature.Categories)})
			}
		}
		if block.Starts != nil {
			add(groups[0].Name, featurecolumn.Info{
				First: first, Width: block.Width, Names: featurecolumn.DigestFeatures(names),
				ZerosAreValues: featurecolumn.ZerosAreValues(groups[0].Kind),
			})
		}
		first += block.Width
	}
	return fields, nil
}

// emptyBlocks returns the blocks of a batch of no rows, which every batch has.
func emptyBlocks(t *transform.Transform) ([]transform.Block, error) {
	inputs := t.Inputs()
	columns := make([]int, len(inputs))
	for i := range inputs {
		inputs[i].Type, columns[i] = arrow.Null, i
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(inputs, nil))
	defer builder.Release()
	empty := builder.NewRecord()
	defer empty.Release()
	binding, err := t.Bind(empty.Schema(), columns)
	if err != nil {
		return nil, err
	}
	matrix, err := binding.NewApplier().Apply(empty)
	if err != nil {
		return nil, err
	}
	return matrix.Blocks, nil
}

type transformOperator struct {
	appending
	binding  *transform.Binding
	mem      memory.Allocator
	gaps     *gapWatch
	counters inputCounters
}

func (o *transformOperator) NewProcessor() (pipeline.Processor, error) {
	return &transformProcessor{o, o.binding.NewApplier()}, nil
}

func (o *transformOperator) Close() error {
	o.gaps.finish()
	return nil
}

type transformProcessor struct {
	*transformOperator
	applier *transform.Applier
}

func (p *transformProcessor) Process(_ context.Context, in arrow.Record) (arrow.Record, error) {
	matrix, err := p.applier.Apply(in)
	if err != nil {
		return nil, err
	}
	p.gaps.observe(in)
	p.counters.add(p.applier.Counts())
	added := make([]arrow.Array, 0, p.schema.NumFields()-len(p.kept))
	for _, block := range matrix.Blocks {
		if block.Starts != nil {
			added = append(added, featurecolumn.NewSparse(p.mem, block.Starts, block.Indexes, block.Values))
			continue
		}
		for i := range block.Width {
			added = append(added, featurecolumn.NewDense(p.mem, block.Dense[i*matrix.Rows:][:matrix.Rows]))
		}
	}
	return p.record(in, added), nil
}
