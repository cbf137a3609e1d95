package operators

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/model"
)

// boundModel is a model that fits a node's input and output, and is compiled. It holds no device yet.
type boundModel struct {
	file    *modelfile.File
	binding *model.Binding
	device  devicePlan
}

func (b *boundModel) String() string {
	return describeModel(b.file) + "; kernel " + b.device.description
}

// unfit marks a fault that lies in the model, so that another try would not help.
type unfit struct{ error }

func (u unfit) Unwrap() error { return u.error }

func (s *scoring) outputs() []model.Output {
	var outputs []model.Output
	for _, name := range s.emit {
		if name != modelVersion {
			outputs = append(outputs, model.Output(name))
		}
	}
	return outputs
}

// settleResults takes each result's type from the setting types, or else from a model that is known, or else from what is usual.
func (s *scoring) settleResults() ([]arrow.Field, error) {
	declared, outputs := cmp.Or(s.cfg.Schema("types"), arrow.NewSchema(nil, nil)), s.outputs()
	for _, field := range declared.Fields() {
		if !slices.Contains(outputs, model.Output(field.Name)) {
			return nil, s.cfg.ErrorfAt("types", field.Name, "types: %q is not a model's result that emit lists", field.Name)
		}
	}
	results := make([]arrow.Field, len(outputs))
	for i, output := range outputs {
		field := arrow.Field{Name: string(output), Type: arrow.PrimitiveTypes.Float64, Nullable: true}
		switch given, isGiven := declared.FieldsByName(field.Name); {
		case isGiven:
			if field.Type = given[0].Type; !slices.Contains(resultTypes[output], column.TypeName(given[0])) {
				return nil, s.cfg.ErrorfAt("types", field.Name, "types: %s can only be one of %v", output, resultTypes[output])
			}
		case s.known != nil:
			fields, err := s.known.Fields(output)
			if err != nil {
				return nil, s.cfg.Errorf("emit", "%w", err)
			}
			field = fields[0]
			field.Nullable = field.Nullable || s.store.location != ""
		case output == model.Leaves:
			field.Type = arrow.ListOf(arrow.PrimitiveTypes.Int32)
		case output == model.Reasons:
			field.Type = arrow.ListOf(arrow.BinaryTypes.String)
		case output.Explains():
			if field.Type = arrow.ListOf(field.Type); output == model.Contributions && declaresLists(declared) {
				field.Type = arrow.ListOf(field.Type)
			}
		case output == model.Label:
			return nil, s.cfg.Errorf("emit", "emit: no model is at hand to tell the type of label; state it, as in types: {label: string}")
		}
		results[i] = field
	}
	return results, nil
}

// declaresLists reports whether the types are those of a model with several outputs.
func declaresLists(declared *arrow.Schema) bool {
	return slices.ContainsFunc(declared.Fields(), func(f arrow.Field) bool {
		return f.Type.ID() == arrow.LIST && (f.Name == string(model.Prediction) || f.Name == string(model.Margin))
	})
}

var resultTypes = map[model.Output][]string{
	model.Prediction:          {"float64", "list<float64>"},
	model.Margin:              {"float64", "list<float64>"},
	model.Label:               {"string", "bool", "int64", "float64", "int32"},
	model.Leaves:              {"list<int32>"},
	model.Contributions:       {"list<float64>", "list<list<float64>>"},
	model.Reasons:             {"list<string>"},
	model.ReasonContributions: {"list<float64>"},
}

// match checks that a model can read the node's input, and gives the planned types.
func (s *scoring) match(file *modelfile.File, options model.Options) (*model.Binding, error) {
	options.Outputs, options.Reasons, options.Direction = s.outputs(), s.cfg.Int(reasonsSetting), model.Direction(s.cfg.String(directionSetting))
	binding, err := matchColumns(s.in, func(schema *arrow.Schema) (*model.Binding, error) { return file.Bind(schema, options) })
	if err != nil {
		return nil, unfit{err}
	}
	for i, field := range binding.Fields() {
		if !arrow.TypeEqual(field.Type, s.results[i].Type) {
			return nil, unfit{fmt.Errorf("the model gives %s as %s, but the job was planned with %s; to use it, start the job with types: {%[1]s: %[2]s}",
				field.Name, column.TypeName(field), column.TypeName(s.results[i]))}
		}
	}
	return binding, nil
}

func (s *scoring) bind(file *modelfile.File, options model.Options) (*boundModel, error) {
	binding, err := s.match(file, options)
	if err != nil {
		return nil, err
	}
	device, err := planDevice(s.cfg, file.Ensemble())
	if err != nil {
		return nil, unfit{err}
	}
	return &boundModel{file, binding, device}, nil
}

// start does all the slow work for a model that arrives while the job runs.
func (s *scoring) start(file *modelfile.File, options model.Options, origin modelOrigin) (*runningModel, error) {
	bound, err := s.bind(file, options)
	if err != nil {
		return nil, err
	}
	logWarnings(s.cfg, bound.binding.Warnings())
	return s.run(bound, origin)
}

func (s *scoring) run(bound *boundModel, origin modelOrigin) (*runningModel, error) {
	scorer, err := bound.device.open()
	if err != nil {
		return nil, err
	}
	log, columns := s.cfg.Env().Logger, bound.binding.Columns()
	m := &runningModel{
		version: bound.file.Version, origin: origin, scores: s.findScores(bound.file), binding: bound.binding, scorer: scorer,
		counters: newInputCounters(s.cfg, s.in.Schema, columns),
		gaps:     &gapWatch{log: log, schema: s.in.Schema, empty: columns},
	}
	m.users.Store(1)
	return m, nil
}
