// Package shardtest has the smallest node with state by key, for the tests of the engine and of its changelog.
package shardtest

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/pipeline"
)

// Cycle is the count at which a key is deleted, and so starts again from 0.
const Cycle = 7

// Hook is called at the steps "open", "open kept", "load", "loaded", "changes", "tick" and "close". Its error is the step's.
type Hook func(step string, shard int32) error

// Kinds returns "tally", which appends the column "count": the number of earlier rows with the same key, modulo [Cycle].
// "tally_both" counts the rows of its input "other" too, and gives none for them. The hook may be nil.
func Kinds(hook Hook) []pipeline.Kind {
	if hook == nil {
		hook = func(string, int32) error { return nil }
	}
	fields := []pipeline.Field{{Name: "key", Type: pipeline.TypeString, Default: "key"}, {Name: "tick", Type: pipeline.TypeDuration}}
	plan := func(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
		key := cfg.String("key")
		schema := arrow.NewSchema(append(in.Schema.Fields(), arrow.Field{Name: "count", Type: arrow.PrimitiveTypes.Int64}), nil)
		return pipeline.OperatorPlan{
			Schema: schema, Keys: map[string][]string{"": {key}, "other": {key}}, EmitEvery: cfg.Duration("tick"),
			Open: func(context.Context) (pipeline.Operator, error) {
				return &tally{cfg: cfg, schema: schema, hook: hook}, nil
			},
		}, nil
	}
	return []pipeline.Kind{
		{Name: "tally", Doc: "Counts rows by key.", Fields: fields, PlanOperator: plan},
		{Name: "tally_both", Doc: "Counts the rows of two inputs by key.", PlanOperator: plan,
			Fields: append(fields, pipeline.Field{Name: "other", Type: pipeline.TypeInput})},
	}
}

// tally is the operator, and a copy of it is a processor.
type tally struct {
	cfg    *pipeline.Config
	schema *arrow.Schema
	hook   Hook
	shard  *shard
}

func (t *tally) NewProcessor() (pipeline.Processor, error) { return new(*t), nil }
func (t *tally) Close() error                              { return nil }
func (t *tally) Enter(turn pipeline.Turn)                  { t.shard = turn.Shard.(*shard) }

func (t *tally) Process(_ context.Context, in arrow.Record) (arrow.Record, error) {
	b := array.NewInt64Builder(t.cfg.Env().Allocator)
	defer b.Release()
	keys := in.Column(in.Schema().FieldIndices(t.cfg.String("key"))[0])
	for row := range keys.Len() {
		b.Append(t.shard.count(keys.ValueStr(row)))
	}
	counts := b.NewArray()
	defer counts.Release()
	return array.NewRecord(t.schema, append(in.Columns()[:in.NumCols():in.NumCols()], counts), in.NumRows()), nil
}

func (t *tally) Join(ctx context.Context, in pipeline.Arrival) (arrow.Record, error) {
	if other := in.Inputs[1].Record; other != nil {
		keys := other.Column(other.Schema().FieldIndices(t.cfg.String("key"))[0])
		for row := range keys.Len() {
			t.shard.count(keys.ValueStr(row))
		}
	}
	if in.Inputs[0].Record == nil {
		return nil, nil
	}
	return t.Process(ctx, in.Inputs[0].Record)
}

func (t *tally) Emit(context.Context, pipeline.Moment) (arrow.Record, bool, error) {
	return nil, false, t.hook("tick", t.shard.Index)
}

func (t *tally) OpenShard(_ context.Context, info pipeline.ShardInfo) (pipeline.Shard, error) {
	s := &shard{ShardInfo: info, hook: t.hook, counts: map[string]int64{}, changed: map[string]bool{}}
	if !info.Kept {
		return s, t.hook("open", info.Index)
	}
	data, err := os.ReadFile(s.path())
	if err = errors.Join(err, json.Unmarshal(data, &s.counts)); err != nil {
		return nil, err
	}
	return s, t.hook("open kept", info.Index)
}

// shard locks only against other batches, so that the race detector checks the engine's promises about the rest.
type shard struct {
	pipeline.ShardInfo
	hook    Hook
	mu      sync.Mutex
	counts  map[string]int64
	changed map[string]bool
}

func (s *shard) count(key string) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	key = strings.Clone(key) // it points into the batch
	earlier := s.counts[key]
	if s.counts[key], s.changed[key] = earlier+1, true; earlier+1 == Cycle {
		delete(s.counts, key)
	}
	return earlier
}

func (s *shard) Load(key, value []byte) (err error) {
	if delete(s.counts, string(key)); value != nil {
		s.counts[string(key)], err = strconv.ParseInt(string(value), 10, 64)
	}
	return errors.Join(err, s.hook("load", s.Index))
}

func (s *shard) Changes(all bool, put func(key, value []byte) error) error {
	for key := range s.counts {
		if all {
			s.changed[key] = true
		}
	}
	for key := range s.changed {
		var value []byte
		if count, ok := s.counts[key]; ok {
			value = strconv.AppendInt(nil, count, 10)
		}
		if err := put([]byte(key), value); err != nil {
			return err
		}
	}
	clear(s.changed)
	return s.hook("changes", s.Index)
}

func (s *shard) Keep() error {
	data, err := json.Marshal(s.counts)
	return errors.Join(err, os.WriteFile(s.path(), data, 0o600))
}

func (s *shard) path() string  { return filepath.Join(s.Dir, "counts") }
func (s *shard) Loaded() error { return s.hook("loaded", s.Index) }
func (s *shard) Close() error  { return s.hook("close", s.Index) }
