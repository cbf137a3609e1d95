package operators

import (
	"context"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/keyhash"
	"github.com/windrowml/windrow/internal/render"
	"github.com/windrowml/windrow/internal/rows"
	"github.com/windrowml/windrow/pipeline"
)

// restOutput names the output of route and sample for the rows that they do not choose.
const restOutput = "rest"

// SampleKind declares the sample node, which passes on the rows of a fraction of the keys.
func SampleKind() pipeline.Kind {
	return pipeline.Kind{
		Name: "sample",
		Doc: `Passes on all the rows of a fraction of the keys, the same keys in every run, process and release. A larger
fraction includes every key of a smaller one. The other rows are dropped, unless a node reads them as ` + "`NODE.rest`" + `.
[jobs.md](jobs.md#sampling) defines the hash.`,
		Fields: []pipeline.Field{
			{Name: "key", Type: pipeline.TypeStrings, Required: true, Doc: "The column, or the columns, that make the key."},
			{Name: "fraction", Type: pipeline.TypeFloat, Required: true, Min: 0, Max: 1, Doc: "The share of keys in the sample."},
			{Name: "salt", Type: pipeline.TypeString, Doc: "Any text. Samples with different salts are independent."},
			{Name: "null_keys", Type: pipeline.TypeString, Default: "hash", Choices: []string{"hash", "keep", "drop"},
				Doc: "For a row with a null in its key: `hash` takes null as one more value, `keep` puts the row in the " +
					"sample, and `drop` leaves it out."},
			{Name: "complement", Type: pipeline.TypeBool, Default: false,
				Doc: "Pass on exactly the rows that would otherwise be left out, and the reverse."},
		},
		Examples: []string{
			"sample: {key: card, fraction: 0.01}",
			"sample: {key: [shop, customer], fraction: 0.2, salt: holdout, complement: true}",
		},
		Prepare: func(_ context.Context, cfg *pipeline.Config) (pipeline.Preparation, error) {
			wants := func(later []arrow.Field) []arrow.Field { return append(later, wantAnyType(cfg.Strings("key"))...) }
			return pipeline.Preparation{Wants: wants}, nil
		},
		PlanOperator: planSample,
	}
}

func planSample(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
	key, err := findKey(cfg, in.Schema)
	if err != nil {
		return pipeline.OperatorPlan{}, err
	}
	s := &sampling{
		key: key, fraction: cfg.Float("fraction"), salt: cfg.String("salt"), nullKeys: cfg.String("null_keys"),
		complement: cfg.Bool("complement"), mem: cfg.Env().Allocator,
	}
	for _, index := range key {
		s.nulls = append(s.nulls, cfg.Counter(in.Schema.Field(index).Name, pipeline.CauseNull))
	}
	return pipeline.OperatorPlan{
		Schema:  in.Schema,
		Outputs: []pipeline.Output{{Name: restOutput, Schema: in.Schema, Optional: true}},
		Open: processorFunc(func() pipeline.Processor {
			return &sampleProcessor{sampling: s, hasher: keyhash.New(s.salt)}
		}).open,
	}, nil
}

// sampling is what planning settled about a sample node.
type sampling struct {
	key            []int
	nulls          []*pipeline.Counter // parallel to key
	fraction       float64
	salt, nullKeys string
	complement     bool
	mem            memory.Allocator
}

type sampleProcessor struct {
	*sampling
	hasher       *keyhash.Hasher
	hashes       []float64
	chosen, rest []int32
}

func (p *sampleProcessor) Process(_ context.Context, in arrow.Record) (arrow.Record, error) {
	key := make([]arrow.Array, len(p.key))
	for i, index := range p.key {
		key[i] = in.Column(index)
	}
	p.hashes = p.hasher.Append(p.hashes[:0], key...)
	for i, part := range key {
		p.nulls[i].Add(p.placeNulls(part))
	}
	p.chosen, p.rest = p.chosen[:0], p.rest[:0]
	for row, u := range p.hashes {
		if u < p.fraction != p.complement {
			p.chosen = append(p.chosen, int32(row))
		} else {
			p.rest = append(p.rest, int32(row))
		}
	}
	return rows.Take(p.mem, in, p.chosen), nil
}

// placeNulls counts the nulls in a part of the key, and moves their hashes inside or outside of every fraction.
func (p *sampleProcessor) placeNulls(part arrow.Array) (count int) {
	if part.NullN() == 0 && part.DataType().ID() != arrow.DICTIONARY {
		return 0
	}
	for row := range p.hashes {
		if !render.IsNull(part, row) {
			continue
		}
		switch count++; p.nullKeys {
		case "keep":
			p.hashes[row] = -1
		case "drop":
			p.hashes[row] = 1
		}
	}
	return count
}

func (p *sampleProcessor) Origins() []int32 { return p.chosen }

func (p *sampleProcessor) Parts() []pipeline.Part { return []pipeline.Part{{Origins: p.rest}} }
