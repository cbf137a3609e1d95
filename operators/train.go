package operators

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/internal/render"
	"github.com/windrowml/windrow/model/online"
	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/operators/internal/rowcodec"
	"github.com/windrowml/windrow/operators/internal/trainer"
	"github.com/windrowml/windrow/pipeline"
)

// TrainKind declares the train node, which learns from labelled rows and publishes to a model store.
// The schemes are those of the stores that it can write, beside directories.
func TrainKind(schemes ...store.Scheme) pipeline.Kind {
	return pipeline.Kind{
		Name: "train",
		Doc: `Learns from labelled rows in the background, and publishes a model when cross-validation shows that it beats the one
that serves. [learning.md](learning.md#the-train-node) has the rules. It passes no rows on, but those whose label is missing or
does not suit the task can be read as ` + "`NODE.malformed_labels`" + `.`,
		Fields: slices.Concat([]pipeline.Field{
			{Name: "label", Type: pipeline.TypeString, Required: true, Doc: "The column to predict."},
		}, storeFields(true, "Where to publish, and to find the model that serves."), []pipeline.Field{
			{Name: "task", Type: pipeline.TypeString, Choices: []string{string(online.Binary), string(online.Multiclass), string(online.Regression)},
				Doc: "By default that of the serving model, or else a guess from the first labels."},
			{Name: "classes", Type: pipeline.TypeStrings,
				Doc: "The labels of classes 0, 1, ... By default they are the serving model's, or else in ascending order."},
			{Name: "model", Type: pipeline.TypeInputFile,
				Doc: "A model to start from. It is published as the first version, unless one serves already."},
			{Name: "features", Type: pipeline.TypeStrings,
				Doc: "The columns to learn from. By default, all but the label, ids and the results of `score`. For a `model` without feature names, its features in order."},
			{Name: "ignore", Type: pipeline.TypeStrings, Doc: "Further columns not to learn from."},
			{Name: "recipe", Type: pipeline.TypeInputFile,
				Doc: "A [recipe](features.md) of features. By default the serving model's features are kept, or else chosen automatically."},
		}, dateFields, []pipeline.Field{
			{Name: "settings", Type: pipeline.TypeStringMap,
				Doc: "The [learner's settings](learning.md), and those of its trees or linear model, as `--set` takes them. `nthread` is 1 unless it is given."},
			{Name: "interval", Type: pipeline.TypeDuration, Default: "10m", Min: "0s",
				Doc: "The longest time between checkpoints while rows come, or `0s` for none by time."},
			{Name: "approval", Type: pipeline.TypeString, Default: auto, Choices: []string{auto, manual},
				Doc: "With `manual`, a model that wins serves only after `windrow model promote`."},
			{Name: "gather", Type: pipeline.TypeBool, Default: false,
				Doc: "Lets the job have [several copies](scaling.md#training): one of them trains, on the rows of all. Without it, a second copy is refused."},
			{Name: "keep", Type: pipeline.TypeInt, Default: store.DefaultKeep, Min: 0,
				Doc: "How many versions of each sort the store retains, or 0 for all."},
			{Name: "device", Type: pipeline.TypeString, Default: auto, Choices: []string{auto, cpu, cuda},
				Doc: "Where to grow trees, in the [CUDA build](gpu.md). The model is the same."},
			{Name: "gpu", Type: pipeline.TypeInt, Default: 0, Min: 0, Doc: "The index of the GPU, among those that are visible."},
		}),
		Examples: []string{
			"train: {store: models/fraud, label: fraud, task: binary}",
			"train:\n  store: kafka://localhost:9092/price-models\n  label: price\n  model: models/price.json\n  ignore: [listed_at]\n" +
				"  approval: manual\n  settings: {max_depth: 4, window_rows: 200000}",
		},
		Terminal: true,
		Prepare:  prepareTrain,
		PlanOperator: func(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
			return planTrain(cfg, in, schemes)
		},
	}
}

const manual = "manual"

const trainsAlone = `would train in each on a part of the rows; stop every copy, and give the node "gather: true" and a store that all can read`

func planTrain(cfg *pipeline.Config, in pipeline.Input, schemes []store.Scheme) (pipeline.OperatorPlan, error) {
	p := in.Prepared.(preparedTrain)
	location, storeErr := planStore(cfg, schemes)
	if err := errors.Join(storeErr, p.settle(cfg, in), checkFairRows(cfg, in)); err != nil {
		return pipeline.OperatorPlan{}, err
	}
	o := &trainOperator{cfg: cfg, resumes: in.Resumes, null: cfg.Counter(p.Label, pipeline.CauseNull), malformed: cfg.Counter(p.Label, "malformed")}
	o.label = in.Schema.FieldIndices(p.Label)[0]
	schema, alone := in.Schema, trainsAlone
	if cfg.Bool("gather") {
		var err error
		if schema, err = rowcodec.Schema(in.Schema); err != nil {
			return pipeline.OperatorPlan{}, cfg.Errorf("gather", "gather: %w; drop it with select", err)
		}
		o.outbox, alone = trainer.NewOutbox(schema), ""
		private.Of(cfg).Gathers = true
	}
	return pipeline.OperatorPlan{
		Alone:   alone,
		Outputs: []pipeline.Output{{Name: "malformed_labels", Schema: in.Schema, Optional: true}},
		Detail:  p.describe(in.Schema),
		Open: func(ctx context.Context) (pipeline.Operator, error) {
			if err := o.open(ctx, p, schema, location); err != nil {
				return nil, err
			}
			return o, nil
		},
	}, nil
}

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
