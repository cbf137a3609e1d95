package jobtest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/connectors/kafka"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/internal/standin"
	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/pipeline"
	"github.com/windrowml/windrow/pipeline/table"
)

// step is one entry of given, for a source. Steps run one after the other.
type step struct {
	nodeRows
	batches    []standin.Batch // for Kafka
	turn, done chan struct{}
}

// lineUp makes the steps, which have no batches until the job is planned.
func (t *trial) lineUp(job *pipeline.Job) {
	isSource := map[string]bool{}
	for _, n := range job.Nodes {
		isSource[n.Name] = n.Kind == kafkaSource || n.Kind == fileSource
	}
	turn := make(chan struct{})
	close(turn)
	for _, rows := range t.given {
		if isSource[rows.node] {
			s := &step{nodeRows: rows, turn: turn, done: make(chan struct{})}
			t.steps, turn = append(t.steps, s), s.done
		}
	}
}

// play sends each of a node's steps in its turn.
func (t *trial) play(ctx context.Context, node string, send func(*step) error) error {
	for _, s := range t.steps {
		if s.node != node {
			continue
		}
		select {
		case <-s.turn:
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := send(s); err != nil {
			return err
		}
		close(s.done)
	}
	return nil
}

// standInSource keeps a source's planning, and has it read what is given.
func (t *trial) standInSource(kind pipeline.Kind) pipeline.Kind {
	plan := kind.PlanSource
	kind.PlanSource = func(ctx context.Context, cfg *pipeline.Config) (pipeline.SourcePlan, error) {
		p, err := plan(ctx, cfg)
		own := p.Open
		if member, ok := private.Of(cfg).Source.(standin.Source); ok {
			s := topicSource{t, cfg.Node(), member}
			t.topics[cfg.Node()] = &givenTopic{cfg: cfg, schema: p.Schema, name: firstTopic(cfg)}
			private.Of(cfg).Source, p.Open = nil, func(context.Context) (pipeline.Source, error) { return s, nil }
			return p, err
		}
		p.Open = func(ctx context.Context) (pipeline.Source, error) {
			s, err := own(ctx)
			return orderedSource{s, t, cfg.Node()}, err
		}
		return p, err
	}
	return kind
}

func firstTopic(cfg *pipeline.Config) string {
	return append(strings.Fields(strings.ReplaceAll(strings.Join(cfg.Strings("topics"), " "), ",", " ")), cfg.Node())[0]
}

// orderedSource reads a file in its turn.
type orderedSource struct {
	pipeline.Source
	trial *trial
	node  string
}

func (s orderedSource) Read(ctx context.Context, feed *pipeline.Feed) error {
	return s.trial.play(ctx, s.node, func(*step) error { return s.Source.Read(ctx, feed) })
}

type topicSource struct {
	trial  *trial
	node   string
	member standin.Source
}

func (s topicSource) NewDecoder() (pipeline.Decoder, error) { return s.member.NewStandInDecoder() }
func (s topicSource) Close() error                          { return nil }

func (s topicSource) Read(ctx context.Context, feed *pipeline.Feed) error {
	return s.trial.play(ctx, s.node, func(given *step) error {
		for _, batch := range given.batches {
			last := batch.Messages[len(batch.Messages)-1]
			if err := feed.Send(ctx, pipeline.Chunk{Partition: partitionOf(last), Next: last.Offset + 1, Data: batch}); err != nil {
				return err
			}
		}
		return nil
	})
}

// givenTopic is what planning found of a node that reads a topic.
type givenTopic struct {
	cfg     *pipeline.Config
	schema  *arrow.Schema
	name    string
	batches []standin.Batch // for a table
}

// standInTable is the table in a topic, filled with what is given.
func (t *trial) standInTable() table.Kind {
	kind := kafka.Table()
	plan := kind.Plan
	kind.Plan = func(ctx context.Context, cfg *pipeline.Config, needs table.Needs) (table.Plan, error) {
		p, err := plan(ctx, cfg, needs)
		follow := p.Follow
		t.topics[cfg.Node()] = &givenTopic{cfg: cfg, schema: p.Schema, name: cfg.String("name")}
		p.Follow = func(ctx context.Context, to table.Receiver) error {
			return follow(ctx, givenTable{to, t.topics[cfg.Node()].batches})
		}
		return p, err
	}
	return kind
}

type givenTable struct {
	table.Receiver
	batches []standin.Batch
}

func (g givenTable) Batches() []standin.Batch { return g.batches }

// produce makes the messages for every node that reads a topic, once planning has settled their columns.
func (t *trial) produce(ctx context.Context) error {
	p, steps := producer{next: map[pipeline.Partition]int64{}, now: firstTime}, t.steps
	for _, rows := range t.given {
		var into *[]standin.Batch
		if len(steps) > 0 && steps[0].node == rows.node {
			into, steps = &steps[0].batches, steps[1:]
		}
		topic := t.topics[rows.node]
		if topic == nil {
			continue
		} else if into == nil {
			into = &topic.batches
		}
		entries, err := t.entries(ctx, rows, topic.schema, topic.dates())
		if err != nil {
			return err
		}
		for i, e := range entries {
			if *into, err = p.add(*into, e, topic.name); err != nil {
				return t.badEntry(rows, i, e, err)
			}
		}
		t.doubtSpelling(rows, entries, topic.schema)
	}
	return nil
}

// doubtSpelling notes each key that looks like a column that its message lacks. The node would read a null in silence, and
// the case could pass for the wrong reason. It is no error, as a message may have keys that the job does not read.
func (t *trial) doubtSpelling(rows nodeRows, entries []entry, schema *arrow.Schema) {
	seen := map[string]bool{}
	for i, e := range entries {
		for _, m := range e.row {
			if seen[m.name] || schema.HasField(m.name) || slices.Contains(parts, m.name) {
				continue
			}
			seen[m.name] = true
			lacking := slices.Clone(parts)
			for _, f := range schema.Fields() {
				if _, has := e.row.get(f.Name); !has {
					lacking = append(lacking, f.Name)
				}
			}
			if hint := suggest.Hint(m.name, lacking); hint != "" && len(t.doubts) < maxDifferences {
				t.doubts = append(t.doubts, t.badEntry(rows, i, e, fmt.Errorf("%s does not read %q%s", rows.node, m.name, hint)).Error())
			}
		}
	}
}

func (g *givenTopic) dates() arrowio.DateOptions {
	dates := arrowio.DateOptions{Order: arrowio.DateOrder(g.cfg.String("date_order"))}
	if name := g.cfg.String("time_zone"); name != "" {
		dates.Zone, _ = scalar.LoadZone(name) // planning has checked it
	}
	return dates
}

func (c *Case) badEntry(rows nodeRows, index int, e entry, err error) error {
	file, line := c.place(rows, e)
	if line == 0 {
		err = fmt.Errorf("row %d: %w", index+1, err)
	}
	return &pipeline.JobError{Problems: []pipeline.Problem{{File: file, Line: line, Err: err}}}
}

func (c *Case) place(rows nodeRows, e entry) (file string, line int) {
	if rows.file != "" {
		return c.path(rows.file), e.line
	}
	return c.File, e.line
}
