package operators

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/boost/metric"
	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/hint"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/drift"
	"github.com/windrowml/windrow/operators/internal/monitor"
	"github.com/windrowml/windrow/pipeline"
)

// monitoredColumns returns the names of the prediction and the version, for the live model and then for the shadow.
func monitoredColumns(cfg *pipeline.Config) (live, shadow [2]string) {
	for i, name := range []string{string(model.Prediction), modelVersion} {
		live[i], shadow[i] = cfg.String("prefix")+name, cfg.String("prefix")+shadowPrefix+name
	}
	return live, shadow
}

func prepareMonitor(ctx context.Context, cfg *pipeline.Config) (pipeline.Preparation, error) {
	var file *modelfile.File
	names := cfg.Strings("features")
	if cfg.IsSet("model") {
		var err error
		if file, err = modelfile.Load(ctx, modelfile.Settings{Path: cfg.String("model")}); err != nil {
			return pipeline.Preparation{}, cfg.Errorf("model", "%w", err)
		}
	}
	if cfg.String("label") != "" {
		names = append(names, cfg.String("label"))
	}
	return pipeline.Preparation{Value: file, Wants: func([]arrow.Field) (wants []arrow.Field) {
		for _, name := range names {
			wants = append(wants, hint.Open(name))
		}
		live, shadow := monitoredColumns(cfg)
		for _, name := range []string{live[1], shadow[1]} { // a version may happen to be all digits
			wants = append(wants, arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true})
		}
		return wants
	}}, nil
}

// readMonitorSettings takes the model file, or nil.
func readMonitorSettings(cfg *pipeline.Config, schema *arrow.Schema, file *modelfile.File) (s monitor.Settings, err error) {
	s = monitor.Settings{
		Schema: schema, Label: -1, Task: monitor.Task(cfg.String("task")), Classes: cfg.Strings("classes"), Features: cfg.Strings("features"),
		Window: cfg.Int("window"), Every: cfg.Int("every"), Versions: cfg.Int("versions"),
		Delta: cfg.Float("delta"), Threshold: cfg.Float("psi_threshold"), RetryAfter: cfg.Duration("poll"), Log: cfg.Env().Logger,
	}
	hasModels := file != nil || cfg.IsSet("store")
	if label := cfg.String("label"); label != "" {
		if s.Label, err = cfg.Column("label", schema, label); err != nil {
			return s, err
		}
		if t := cell.ValueType(schema.Field(s.Label).Type); cell.Float(t) == nil && cell.Text(t) == nil && t.ID() != arrow.NULL {
			return s, cfg.Errorf("label", "column %q has type %s, but a label is a number, a boolean or a name", label, cell.TypeName(t))
		}
	} else if !hasModels && len(s.Features) == 0 {
		return s, cfg.Errorf("label", "there is nothing to monitor; set label, or store, model or features")
	}
	if s.Roles, err = readRoles(cfg, schema, s.Label >= 0); err != nil {
		return s, err
	}
	task := s.Task
	if file != nil {
		s.Version, task = file.Version, cmp.Or(task, monitor.TaskOf(file.Model))
	}
	if task = cmp.Or(task, s.EvidentTask()); task == "" && s.Label >= 0 && !hasModels {
		return s, cfg.Errorf("task", "the columns do not tell what is predicted; set task to binary or regression, or set store or model")
	}
	s.Metrics, err = readMetrics(cfg, task)
	return s, errors.Join(err, checkClasses(cfg, task), checkWatched(cfg, schema, file))
}

func readRoles(cfg *pipeline.Config, schema *arrow.Schema, hasLabel bool) ([]monitor.Role, error) {
	live, shadow := monitoredColumns(cfg)
	switch {
	case hasLabel && !schema.HasField(live[0]):
		return nil, cfg.Errorf("label", "no column %q to hold the label against; put a score node before this one, with the same prefix", live[0])
	case cfg.IsSet("store") && !schema.HasField(live[1]):
		return nil, cfg.Errorf("store", "no column %q to tell the store's versions apart; add model_version to the score node's emit", live[1])
	}
	roles := []monitor.Role{{Name: monitor.Live}}
	if schema.HasField(shadow[0]) && schema.HasField(shadow[1]) {
		roles = append(roles, monitor.Role{Name: "shadow"})
	}
	var errs []error
	find := func(name, wanted string, suits func(arrow.DataType) bool) int {
		if !schema.HasField(name) {
			return -1
		}
		index, err := cfg.Column("prefix", schema, name)
		if t := schema.Field(index).Type; err == nil && !suits(t) {
			err = cfg.Errorf("prefix", "column %q has type %s, but must hold %s", name, cell.TypeName(t), wanted)
		}
		errs = append(errs, err)
		return index
	}
	for i, names := range [][2]string{live, shadow}[:len(roles)] {
		roles[i].Prediction = find(names[0], "numbers, or lists of them", monitor.HoldsPredictions)
		roles[i].Version = find(names[1], "text", func(t arrow.DataType) bool { return cell.Text(cell.ValueType(t)) != nil })
	}
	return roles, errors.Join(errs...)
}

// readMetrics takes the empty task if only the store will tell.
func readMetrics(cfg *pipeline.Config, task monitor.Task) (metrics []metric.Metric, err error) {
	for _, name := range cfg.Strings("metrics") {
		m, err := metric.Parse(name)
		switch {
		case err != nil:
			return nil, cfg.ErrorfAt("metrics", name, "metrics: %w", err)
		case cfg.String("label") == "":
			return nil, cfg.Errorf("metrics", "metrics need a label")
		case task == monitor.Regression && m.Classification():
			return nil, cfg.ErrorfAt("metrics", name, "metrics: %v is for classes, but the task is regression", m)
		case task == monitor.Multiclass && !m.Classification():
			return nil, cfg.ErrorfAt("metrics", name, "metrics: %v is for numbers, but the task is multiclass", m)
		}
		metrics = append(metrics, m)
	}
	return metrics, nil
}

func checkClasses(cfg *pipeline.Config, task monitor.Task) error {
	classes := cfg.Strings("classes")
	switch {
	case len(classes) == 0:
	case task == monitor.Regression:
		return cfg.Errorf("classes", "classes: the task is regression, which has none")
	case len(classes) == 1 || task == monitor.Binary && len(classes) > 2:
		return cfg.Errorf("classes", "classes: list one label for each class, not %d", len(classes))
	case len(slices.Compact(slices.Sorted(slices.Values(classes)))) < len(classes):
		return cfg.Errorf("classes", "classes: a label is listed twice")
	}
	return nil
}

// checkWatched finds what would leave the listed features unwatched, or the node with nothing to do.
func checkWatched(cfg *pipeline.Config, schema *arrow.Schema, file *modelfile.File) error {
	listed := cfg.Strings("features")
	for i, name := range listed {
		index, err := cfg.Column("features", schema, name)
		if err != nil {
			return err
		}
		if t := schema.Field(index).Type; file == nil && !cfg.IsSet("store") && drift.KindOf(t) == "" {
			return cfg.ErrorfAt("features", name, "column %q has type %s, but only numbers, text and dates can be watched", name, cell.TypeName(t))
		} else if slices.Contains(listed[:i], name) && file == nil {
			return cfg.ErrorfAt("features", name, "features: %q is listed twice", name)
		}
	}
	if file != nil && len(listed) > 0 {
		if _, err := file.Bind(schema, model.Options{Features: listed}); err != nil {
			return cfg.Errorf("features", "%w", err)
		}
	}
	return nil
}
