package online

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/zeebo/xxh3"

	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/model"
)

// stateVersion is that of the head, and of the parts that it names.
const stateVersion = 1

// State is all that a learner knows. Work under way is not part of it, and is due again after [Learner.Restore].
type State struct {
	// Head is a few kilobytes, and names the parts.
	Head []byte
	// Parts are the window's segments, the models, and a byte for each row.
	Parts []Part
}

// Part is immutable. Its Name is a hash of its content, fit for a file, so one that is already stored can be passed over.
type Part struct {
	Name string
	// Bytes may be called at any later time, on any goroutine.
	Bytes func() ([]byte, error)
}

// head is stored as JSON.
type head struct {
	Version    int              `json:"version"`
	Label      string           `json:"label"`
	Intake     intake           `json:"intake"`
	Progress   progress         `json:"progress"`
	Losses     []byte           `json:"losses"`
	Requested  bool             `json:"requested,omitempty"`
	Window     span             `json:"window"`
	Segments   []storedSegment  `json:"segments"`
	Surprises  *storedSurprises `json:"surprises,omitempty"`
	Serving    *storedModel     `json:"serving,omitempty"`
	Challenger *storedModel     `json:"challenger,omitempty"`
}

type storedSegment struct {
	Part  string `json:"part"`
	First int64  `json:"first"`
	Bytes int64  `json:"bytes"`
}

type storedSurprises struct {
	Part  string `json:"part"`
	First int64  `json:"first"`
}

type storedModel struct {
	Part string `json:"part"`
	Seen int64  `json:"seen"`
}

func nameOf(data []byte) string {
	sum := xxh3.Hash128(data).Bytes()
	return hex.EncodeToString(sum[:])
}

// add lists a part. One that has no name yet is encoded at once, to give it one.
func (s *State) add(name *string, encode func() ([]byte, error)) error {
	if *name == "" {
		data, err := encode()
		if err != nil {
			return err
		}
		*name, encode = nameOf(data), func() ([]byte, error) { return data, nil }
	}
	if !slices.ContainsFunc(s.Parts, func(p Part) bool { return p.Name == *name }) {
		s.Parts = append(s.Parts, Part{*name, encode})
	}
	return nil
}

func (l *learner) state() (s State, err error) {
	h := head{
		Version: stateVersion, Label: l.config.Label, Intake: l.intake, Progress: l.progress,
		Requested: l.requested || l.busy != nil && l.busy.requested, Window: span{l.window.start, l.window.end},
	}
	for _, seg := range l.window.segments {
		if err := s.add(&seg.name, seg.encode); err != nil {
			return State{}, err
		}
		h.Segments = append(h.Segments, storedSegment{seg.name, seg.first, seg.bytes})
	}
	if known := l.surprises.of255; len(known) > 0 {
		if err := s.add(&l.surprises.name, func() ([]byte, error) { return known, nil }); err != nil {
			return State{}, err
		}
		h.Surprises = &storedSurprises{l.surprises.name, l.surprises.first}
	}
	var errServing, errChallenger, errLosses error
	h.Serving, errServing = l.serving.store(&s)
	h.Challenger, errChallenger = l.challenger.store(&s)
	h.Losses, errLosses = l.losses.MarshalBinary()
	s.Head, err = json.Marshal(h)
	return s, errors.Join(errServing, errChallenger, errLosses, err)
}

func (h *held) store(s *State) (*storedModel, error) {
	if h == nil {
		return nil, nil
	}
	err := s.add(&h.name, h.MarshalBinary)
	return &storedModel{h.name, h.seen}, err
}

// is reports whether a model is the held one, perhaps loaded again.
func (h *held) is(m *model.Model) (bool, error) {
	if h.Model == m {
		return true, nil
	}
	own, _ := originOf(h.Model)
	if theirs, _ := originOf(m); own != theirs || h.Ensemble().NumTrees() != m.Ensemble().NumTrees() {
		return false, nil
	}
	other := held{Model: m}
	_, errOwn := h.store(&State{})
	_, errOther := other.store(&State{})
	return h.name == other.name, errors.Join(errOwn, errOther)
}

// encode writes an Arrow IPC stream of one record, whose last three columns are the labels and the weights.
func (s *segment) encode() ([]byte, error) {
	numbers, weights, classes := array.NewFloat64Builder(memory.DefaultAllocator), array.NewFloat64Builder(memory.DefaultAllocator), array.NewInt32Builder(memory.DefaultAllocator)
	numbers.AppendValues(s.numbers, nil)
	weights.AppendValues(s.weights, nil)
	classes.AppendValues(s.classes, nil)
	schema := storedSchema(s.record.Schema())
	columns := slices.Concat(s.record.Columns(), []arrow.Array{numbers.NewArray(), weights.NewArray(), classes.NewArray()})
	var data bytes.Buffer
	writer := ipc.NewWriter(&data, ipc.WithSchema(schema))
	err := errors.Join(writer.Write(array.NewRecord(schema, columns, s.rows())), writer.Close())
	return data.Bytes(), err
}

func storedSchema(schema *arrow.Schema) *arrow.Schema {
	types := arrow.PrimitiveTypes
	return arrow.NewSchema(append(schema.Fields(),
		arrow.Field{Name: "#number", Type: types.Float64}, arrow.Field{Name: "#weight", Type: types.Float64}, arrow.Field{Name: "#class", Type: types.Int32}), nil)
}

// decodeSegment takes the columns of schema by name, so the window survives the loss or the moving of one.
func decodeSegment(data []byte, schema *arrow.Schema) (*segment, error) {
	reader, err := ipc.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	stored, err := reader.Read()
	if err != nil {
		return nil, err
	}
	var columns []arrow.Array
	for _, field := range storedSchema(schema).Fields() {
		found := stored.Schema().FieldIndices(field.Name)
		if len(found) == 0 || !arrow.TypeEqual(stored.Column(found[0]).DataType(), field.Type) {
			return nil, fmt.Errorf("%w: its rows have no column %q of type %s", ErrOtherRows, field.Name, field.Type)
		}
		columns = append(columns, stored.Column(found[0]))
	}
	own := columns[schema.NumFields():]
	return &segment{
		record:  array.NewRecord(schema, columns[:schema.NumFields()], stored.NumRows()),
		numbers: own[0].(*array.Float64).Float64Values(), weights: own[1].(*array.Float64).Float64Values(), classes: own[2].(*array.Int32).Int32Values(),
	}, nil
}

// ErrOtherRows is the cause when a state is sound, but its label, task or columns are not the learner's.
var ErrOtherRows = errors.New("the state was saved for other rows")

func (l *learner) restore(saved []byte, load func(name string) ([]byte, error)) error {
	var h head
	switch err := json.Unmarshal(saved, &h); {
	case h.Version > stateVersion:
		return fmt.Errorf("the learner's state has format %d, which needs a newer version of Windrow", h.Version)
	case err != nil || h.Version < 1:
		return errors.New("the learner's state is damaged")
	case h.Label != l.config.Label:
		return fmt.Errorf("%w: its label is %q", ErrOtherRows, h.Label)
	}
	var err error
	if h.Intake.Classes, err = h.Intake.Classes.resume(l.Classes); err != nil {
		return fmt.Errorf("%w: %w", ErrOtherRows, err)
	}
	checked := func(name string) ([]byte, error) {
		data, err := load(name)
		if err == nil && nameOf(data) != name {
			err = fmt.Errorf("part %s of the learner's state is damaged", name)
		}
		return data, err
	}
	w := window{start: h.Window.From, end: h.Window.To}
	for _, stored := range h.Segments {
		data, err := checked(stored.Part)
		if err != nil {
			return err
		}
		s, err := decodeSegment(data, l.schema)
		if err != nil {
			return err
		}
		if s.first, s.bytes = stored.First, stored.Bytes; h.Intake.Classes.Task != Regression && int(slices.Max(s.classes)) >= len(h.Intake.Classes.List) {
			return errors.New("the learner's state is damaged")
		}
		w.segments = append(w.segments, s)
	}
	if stored := h.Surprises; stored != nil {
		data, err := checked(stored.Part)
		if err != nil {
			return err
		}
		h.Progress.surprises = surprises{first: stored.First, of255: slices.Clip(data)}
	}
	var errServing, errChallenger error
	h.Progress.serving, errServing = h.Serving.load(checked, l.schema)
	h.Progress.challenger, errChallenger = h.Challenger.load(checked, l.schema)
	if err := errors.Join(errServing, errChallenger, h.Progress.losses.UnmarshalBinary(h.Losses)); err != nil {
		return err
	}
	l.intake, l.window, l.progress, l.requested, l.busy = h.Intake, w, h.Progress, h.Requested, nil
	return nil
}

func (s *storedModel) load(load func(string) ([]byte, error), schema *arrow.Schema) (*held, error) {
	if s == nil {
		return nil, nil
	}
	data, err := load(s.Part)
	if err != nil {
		return nil, err
	}
	m, err := model.Parse(data, format.Options{})
	if err != nil {
		return nil, err
	}
	if _, err := m.Bind(schema, model.Options{}); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrOtherRows, err)
	}
	return (&held{Model: m, seen: s.Seen}).compileOnUse(), nil
}
