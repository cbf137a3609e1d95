package operators

import (
	"context"
	"errors"
	"path/filepath"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/internal/render"
	"github.com/windrowml/windrow/model/online"
	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/operators/internal/trainer"
	"github.com/windrowml/windrow/pipeline"
)

// trainOperator is a running train node.
type trainOperator struct {
	cfg             *pipeline.Config
	resumes         bool
	label           int
	null, malformed *pipeline.Counter
	causesLogged    sync.Map

	trainer *trainer.Trainer
	outbox  *trainer.Outbox // nil unless the node gathers
	started sync.Once
	ended   bool
	// endErr waits for Close, so that the job's other output is finished first.
	endErr error
}

func (o *trainOperator) open(ctx context.Context, p preparedTrain, schema *arrow.Schema, location storePlan) error {
	learner, err := online.New(schema, p.Config)
	if err != nil {
		return err
	}
	s := trainer.Settings{
		Poll: location.poll, Keep: o.cfg.Int("keep"), Manual: o.cfg.String("approval") == manual, Interval: o.cfg.Duration("interval"),
		Offsets: o.offsets, Resuming: o.resuming, Log: o.cfg.Env().Logger, Report: observe.From(ctx),
	}
	if p.imported != nil {
		s.Imported, s.ImportedName = p.imported.Model, filepath.Base(o.cfg.String("model"))
	}
	if o.outbox != nil {
		s.Gathered = &trainer.Gathered{Node: o.cfg.Node(), Schema: schema, Leads: o.cfg.Leads, Read: private.Of(o.cfg).Transactor.ReadGathered, Unusable: o.count}
		if store.IsDirectory(location.location) {
			s.Log.Warn("the store is a directory, so copies of the job that lack it get no models; a topic, as kafka://HOST:PORT/TOPIC, reaches all")
		}
	}
	if o.cfg.KeepsState() {
		if s.Directory, err = o.cfg.Directory(); err != nil {
			return err
		}
	}
	s.Store, err = location.open()
	o.trainer = trainer.New(learner, s)
	return err
}

func (o *trainOperator) offsets() (offsets []store.Offset) {
	for _, at := range o.cfg.Positions("") {
		if at.Next >= 0 {
			offsets = append(offsets, store.Offset{Source: at.Source, Stream: at.Partition.Stream, Partition: at.Partition.Index, Next: at.Next})
		}
	}
	return offsets
}

func (o *trainOperator) resuming() []pipeline.Position {
	if !o.resumes {
		return nil
	}
	return o.cfg.Positions("")
}

func (o *trainOperator) NewProcessor() (pipeline.Processor, error) {
	o.started.Do(o.trainer.Start) // state has been restored by now
	return &trainProcessor{node: o}, nil
}

func (o *trainOperator) Close() error {
	if o.trainer.Stop(); o.ended && o.outbox != nil { // only now are the last rows committed
		o.endErr = o.trainer.End(context.Background())
	}
	s := o.trainer.Stats()
	o.trainer.Log.Info("stopped learning", "rows", s.Rows, "malformed", s.Unusable, "kept", s.Kept, "set_aside", s.SetAside,
		"skipped", s.Skipped, "drifts", s.Drifts, "checkpoints", s.Checkpoints)
	return errors.Join(o.endErr, o.trainer.Store.Close())
}

func (o *trainOperator) SaveState(context.Context) ([]byte, error) { return o.trainer.Save() }
func (o *trainOperator) SyncState(context.Context) error           { return o.trainer.Sync() }
func (o *trainOperator) DropOldState(context.Context) error        { return o.trainer.DropOld() }

// Hand implements membership.Gatherer.
func (o *trainOperator) Hand(put func([]byte) error) error { return o.outbox.Hand(put) }

func (o *trainOperator) RestoreState(_ context.Context, state []byte) error {
	return o.trainer.Restore(state)
}

type trainProcessor struct {
	node     *trainOperator
	rejected []int32
}

func (p *trainProcessor) Process(_ context.Context, in arrow.Record) (arrow.Record, error) {
	o := p.node
	if p.rejected = p.rejected[:0]; o.outbox != nil {
		o.outbox.Add(in)
		for row := range int(in.NumRows()) { // only the learner can judge the others
			if render.IsNull(in.Column(o.label), row) {
				p.rejected = append(p.rejected, int32(row))
			}
		}
		return nil, nil
	}
	unusable, err := o.trainer.Add(in)
	for _, u := range unusable {
		p.rejected = append(p.rejected, int32(u.Row))
	}
	o.count(in, unusable)
	return nil, err
}

func (o *trainOperator) count(in arrow.Record, unusable []online.Unusable) {
	for _, u := range unusable {
		if in.Column(o.label).IsNull(u.Row) {
			o.null.Add(1)
		} else {
			o.malformed.Add(1)
		}
		if _, logged := o.causesLogged.LoadOrStore(u.Cause, true); !logged {
			o.trainer.Log.Warn("leaving out a row, and any more like it", "cause", u.Cause)
		}
	}
}

func (p *trainProcessor) Parts() []pipeline.Part { return []pipeline.Part{{Origins: p.rejected}} }

// Emit is called once, when the job ends.
func (p *trainProcessor) Emit(ctx context.Context, at pipeline.Moment) (arrow.Record, bool, error) {
	p.rejected = nil
	o := p.node
	o.trainer.Stop()
	if o.ended = at == pipeline.End; o.ended && o.outbox == nil {
		o.endErr = o.trainer.End(ctx)
	}
	return nil, false, nil
}
