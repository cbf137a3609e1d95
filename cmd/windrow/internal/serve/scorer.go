package serve

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/internal/render"
	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/pipeline"
)

const (
	versionColumn = "model_version"
	// explainColumn marks the rows whose request wants an explanation, so that the others cost no SHAP values.
	explainColumn = "windrow_explain"
	// maxValues bounds a request's inputs and results together. Even an empty row takes room for each column.
	maxValues = 8 << 20
)

// scorer is the score node, with what clients may send to it and ask of it. Only the node's model ever changes.
type scorer struct {
	step *pipeline.Step
	// inputs have the model's types, and decoded those that they are read as.
	inputs, decoded *arrow.Schema
	// keys has the text before each input's value in a JSON row.
	keys  []string
	dates arrowio.DateOptions
	// results are the node's columns, and usual the places of those that a request gets unless it names some.
	results []arrow.Field
	usual   []int
	// widths is parallel to results.
	widths    []int
	versionAt int
	explains  bool
	maxRows   int
}

func (s *Server) openScorer(ctx context.Context, file *modelfile.File) (*scorer, error) {
	inputs, err := s.Model.inputs(file)
	if err != nil {
		return nil, err
	}
	emit := s.Model.emit()
	sc := &scorer{
		inputs: arrow.NewSchema(inputs, nil), decoded: decodedAs(file, inputs), keys: render.Keys(inputs), dates: s.Model.Dates,
		explains: slices.ContainsFunc(emit, explains),
	}
	if _, err := sc.newDecoder(); err != nil {
		return nil, err
	}
	schema := sc.decoded
	if sc.explains {
		schema = arrow.NewSchema(append(schema.Fields(), arrow.Field{Name: explainColumn, Type: arrow.FixedWidthTypes.Boolean}), nil)
	}
	if !isFile(s.Model.Path) { // the node reads a plain file itself, so that it misses no change since
		ctx = modelfile.WithLoaded(ctx, file)
	}
	sc.step, err = pipeline.OpenStep(observe.With(ctx, s.recorder), operators.ScoreKind(s.Model.Schemes...),
		pipeline.StepOptions{Settings: s.Model.settings(file), Schema: schema, Workers: s.Workers, Env: s.Env})
	if err != nil {
		return nil, err
	}
	sc.results = sc.step.Schema().Fields()
	sc.versionAt = sc.step.Schema().FieldIndices(versionColumn)[0]
	sc.widths = widthsOf(sc.results, file, s.Model.Reasons)
	rowValues := len(inputs)
	for i := range emit {
		sc.usual, rowValues = append(sc.usual, i), rowValues+sc.widths[i]
	}
	sc.maxRows = max(1, min(s.MaxRows, maxValues/max(1, rowValues)))
	return sc, nil
}

// decodedAs leaves numbers as text for a transform, which parses them by the rules that it was fitted with.
func decodedAs(file *modelfile.File, inputs []arrow.Field) *arrow.Schema {
	bundle, _ := file.Bundle()
	fields := slices.Clone(inputs)
	for i, field := range fields {
		if id := field.Type.ID(); bundle.Transform != nil && id != arrow.BOOL && id != arrow.TIMESTAMP && id != arrow.DATE32 {
			fields[i].Type = arrow.BinaryTypes.String
		}
	}
	return arrow.NewSchema(fields, nil)
}

// widthsOf returns about how many values a row has in each of the results.
func widthsOf(results []arrow.Field, file *modelfile.File, reasons int) (widths []int) {
	e := file.Ensemble()
	for _, result := range results {
		width := 1
		switch model.Output(result.Name) {
		case model.Prediction, model.Margin:
			width = e.NumOutputs()
		case model.Contributions:
			width = e.NumOutputs() * (e.NumFeatures() + 1)
		case model.Leaves:
			width = e.NumTrees()
		case model.Reasons, model.ReasonContributions:
			width = max(1, min(reasons, len(file.Inputs())))
		default:
		}
		widths = append(widths, width)
	}
	return widths
}

func (sc *scorer) replyValues(c *call) (values int) {
	for _, at := range c.outputs {
		values += c.rows * sc.widths[at]
	}
	return values
}

func (sc *scorer) newDecoder() (*arrowio.Decoder, error) {
	return arrowio.NewDecoder(arrowio.JSON, sc.decoded, arrowio.DecodeOptions{Dates: sc.dates})
}

// choose returns the places of the named results.
func (sc *scorer) choose(names []string) ([]int, error) {
	if len(names) == 0 {
		return sc.usual, nil
	}
	offered := namesOf(sc.results)
	var chosen []int
	for _, name := range names {
		switch at := slices.Index(offered, name); {
		case at < 0:
			hint := cmp.Or(suggest.Hint(name, offered), "; this server's --emit offers "+strings.Join(offered, ", "))
			return nil, badRequestf("no output %.80q%s", name, hint)
		case slices.Contains(chosen, at):
			return nil, badRequestf("output %q is asked for twice", name)
		default:
			chosen = append(chosen, at)
		}
	}
	return chosen, nil
}

func namesOf(fields []arrow.Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

// scored is a batch with its results, which are nil if it has no rows.
type scored struct {
	inputs, results arrow.Record
	// cells write each result as JSON.
	cells []render.Cell
}

// score takes a batch whose rows are those of the calls. The caller releases the results.
func (sc *scorer) score(in arrow.Record, calls []*call) (scored, error) {
	batch := scored{inputs: in}
	if sc.explains {
		in = sc.markExplained(in, calls)
		defer in.Release()
	}
	result, err := sc.step.Process(context.Background(), in)
	if len(result.Failed) > 0 { // the rows after it have moved up, and would go to the wrong calls
		result.Release()
		return batch, badValue(result.Failed[0].Row+1, "", result.Failed[0].Err)
	}
	if batch.results = result.Record; batch.results != nil {
		for _, column := range batch.results.Columns() {
			batch.cells = append(batch.cells, render.JSON(column))
		}
	}
	return batch, err
}

func (sc *scorer) markExplained(in arrow.Record, calls []*call) arrow.Record {
	builder := array.NewBooleanBuilder(memory.DefaultAllocator)
	defer builder.Release()
	for _, c := range calls {
		wanted := slices.ContainsFunc(c.outputs, func(at int) bool { return explains(sc.results[at].Name) })
		for range c.rows {
			builder.Append(wanted)
		}
	}
	marks := builder.NewArray()
	defer marks.Release()
	return array.NewRecord(sc.step.InputSchema(), append(slices.Clone(in.Columns()), marks), in.NumRows())
}
