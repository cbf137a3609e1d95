package operators

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/model/drift"
	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/operators/internal/monitor"
	"github.com/windrowml/windrow/pipeline"
)

// MonitorKind declares the monitor node, which reports on the quality of predictions and on drift.
// The schemes are those of the stores that it can read, beside directories.
func MonitorKind(schemes ...store.Scheme) pipeline.Kind {
	storeSettings := storeFields(false, "Where to find each version's task, classes and training profile.")
	poll := &storeSettings[slices.IndexFunc(storeSettings, func(f pipeline.Field) bool { return f.Name == "poll" })]
	poll.Default, poll.Doc = "30s", "How long to wait before asking again, if the store has failed to answer for a version."
	return pipeline.Kind{
		Name: "monitor",
		Doc: `Reads scored rows, and gives a stream of reports on each model version: metrics over its last labelled rows, changes
in its error, and how far each feature has moved from training. [monitoring.md](monitoring.md) describes the reports.`,
		Fields: slices.Concat([]pipeline.Field{
			{Name: "label", Type: pipeline.TypeString, Doc: "The column with the true value. Without it, only features are watched."},
		}, storeSettings, []pipeline.Field{
			{Name: "model", Type: pipeline.TypeInputFile, Doc: "The file that `score` reads, in place of a store or beside one."},
			{Name: "features", Type: pipeline.TypeStrings,
				Doc: "As for `score`. With no store and no model, the columns to watch."},
			{Name: "prefix", Type: pipeline.TypeString, Doc: "As for `score`."},
			{Name: "task", Type: pipeline.TypeString,
				Choices: []string{string(monitor.Binary), string(monitor.Multiclass), string(monitor.Regression)},
				Doc:     "What the predictions are of. By default the model tells."},
			{Name: "classes", Type: pipeline.TypeStrings,
				Doc: "The labels of classes 0, 1, ... By default they are the bundle's, or else those numbers."},
			{Name: "metrics", Type: pipeline.TypeStrings, Doc: "Such as `auc` or `recall_at_fpr@0.001`. By default, those that suit the model."},
			{Name: "window", Type: pipeline.TypeInt, Default: 10_000, Min: 10, Max: 1_000_000,
				Doc: "How many of a version's last rows are measured."},
			{Name: "every", Type: pipeline.TypeInt, Default: 10_000, Min: 0, Doc: "The rows between reports, or 0 for none by rows."},
			{Name: "interval", Type: pipeline.TypeDuration, Default: "1m", Min: "0s", Doc: "The time between reports, or `0s` for none by time."},
			{Name: "delta", Type: pipeline.TypeFloat, Default: drift.DefaultDelta, Min: 1e-12, Max: 0.5,
				Doc: "ADWIN's confidence. A lower one gives fewer false alarms, and later true ones."},
			{Name: "psi_threshold", Type: pipeline.TypeFloat, Default: 0.25, Min: 0.001, Doc: "The PSI from which a feature has drifted."},
			{Name: "versions", Type: pipeline.TypeInt, Default: 16, Min: 2, Max: 1000,
				Doc: "How many versions are tracked at once. The one that was seen longest ago makes way."},
		}),
		Examples: []string{
			"monitor: {store: models/fraud, label: fraud}",
			"monitor: {model: models/income.windrow, interval: 10s}",
			"monitor:\n  label: price\n  task: regression\n  features: [area, city]\n  window: 2000\n  every: 500",
		},
		Prepare: prepareMonitor,
		PlanOperator: func(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
			return planMonitor(cfg, in, schemes)
		},
	}
}

func planMonitor(cfg *pipeline.Config, in pipeline.Input, schemes []store.Scheme) (pipeline.OperatorPlan, error) {
	models, storeErr := planModelFinder(cfg, in, schemes)
	settings, err := readMonitorSettings(cfg, in.Schema, models.file)
	if err = errors.Join(storeErr, err, checkFairRows(cfg, in)); err != nil {
		return pipeline.OperatorPlan{}, err
	}
	invalid := cfg.Counter(cfg.String("label"), "invalid")
	return pipeline.OperatorPlan{
		Schema: monitor.Schema, EmitEvery: cfg.Duration("interval"), Detail: describeMonitor(settings),
		Open: func(ctx context.Context) (pipeline.Operator, error) {
			o := &monitorOperator{models: models, mem: cfg.Env().Allocator, invalid: invalid, report: observe.From(ctx)}
			o.report.Monitor()
			if err := o.models.open(); err != nil {
				return nil, err
			}
			o.monitor = monitor.New(settings)
			if cfg.IsSet("store") || cfg.IsSet("model") {
				o.monitor.Find = o.models.find
			}
			return o, nil
		},
	}, nil
}

func describeMonitor(s monitor.Settings) string {
	what := "features"
	if s.Label >= 0 {
		what = "quality and drift"
	}
	if len(s.Roles) > 1 {
		what += ", in shadow too,"
	}
	return fmt.Sprintf("%s over each version's last %d rows", what, s.Window)
}

// monitorOperator is its own processor, as all workers feed one monitor.
type monitorOperator struct {
	mem     memory.Allocator
	invalid *pipeline.Counter
	report  *observe.Reporter

	mu      sync.Mutex
	monitor *monitor.Monitor
	models  modelFinder
}

func (o *monitorOperator) NewProcessor() (pipeline.Processor, error) { return o, nil }

func (o *monitorOperator) Close() error { return o.models.close() }

func (o *monitorOperator) Process(ctx context.Context, in arrow.Record) (arrow.Record, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	before := o.monitor.Invalid
	reports := o.monitor.Observe(ctx, in)
	o.invalid.Add(int(o.monitor.Invalid - before))
	return o.publish(reports), nil
}

func (o *monitorOperator) Emit(_ context.Context, at pipeline.Moment) (arrow.Record, bool, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	report := o.monitor.End
	if at == pipeline.Tick {
		report = o.monitor.Tick
	}
	return o.publish(report()), false, nil
}

func (o *monitorOperator) publish(reports []monitor.Report) arrow.Record {
	monitor.Show(o.report, reports)
	return monitor.NewRecord(o.mem, reports, time.Now())
}

func (o *monitorOperator) SaveState(context.Context) ([]byte, error) { return o.monitor.Save() }

func (o *monitorOperator) RestoreState(_ context.Context, state []byte) error {
	return o.monitor.Restore(state)
}
