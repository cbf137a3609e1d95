package dlr

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
)

// Labels maps the classes of one model output to compact JSON values.
type Labels struct {
	Classes map[int64]json.RawMessage
	Unseen  json.RawMessage
}

// readOutput notes the labels of an output that has some. Any other passes through.
func (m *Metadata) readOutput(key string, output value) {
	place := fmt.Sprintf("Output[%.60q]", key)
	index, ok := decimalKey(key)
	if !ok || index < 0 || index > math.MaxInt32 {
		m.warnf("%s is ignored: it is not the number of an output", place)
		return
	}
	delete(m.Outputs, int(index))
	classes := output.get(Categorical)
	if classes.kind() != object {
		m.warnf("%s has no %s object, so that output passes through%s", place, Categorical, output.nearMiss(Categorical))
		return
	}
	labels := &Labels{Classes: map[int64]json.RawMessage{}, Unseen: json.RawMessage(`"<unseen_label>"`)}
	if unseen := output.get("UnseenLabel"); unseen != nil {
		labels.Unseen = unseen.compact()
	} else {
		m.warnIfMisspelt(output, place, "UnseenLabel")
	}
	var idle []string
	for key, label := range classes.members() {
		if class, ok := decimalKey(key); ok {
			labels.Classes[class] = label.compact()
		} else {
			idle = append(idle, fmt.Sprintf("%.60q", key))
		}
	}
	if len(idle) > 0 {
		m.warnf("%s.%s: %s can never match, as a class is looked up as a plain integer", place, Categorical, someOf(idle))
	}
	m.Outputs[int(index)] = labels
}

// decimalKey reads a key that some integer is written as, which 01 and +1 are not.
func decimalKey(key string) (int64, bool) {
	n, err := strconv.ParseInt(key, 10, 64)
	return n, err == nil && strconv.FormatInt(n, 10) == key
}

// compact writes a value again with no white space and no needless escapes. Numbers keep their digits.
func (v value) compact() json.RawMessage {
	var decoded any
	var out bytes.Buffer
	decoder, encoder := json.NewDecoder(bytes.NewReader(v)), json.NewEncoder(&out)
	decoder.UseNumber()
	encoder.SetEscapeHTML(false)
	_ = decoder.Decode(&decoded) // neither call can fail on a valid value
	_ = encoder.Encode(decoded)
	return bytes.TrimSpace(out.Bytes())
}

// Class returns the label of an integer output.
func (l *Labels) Class(class int64) json.RawMessage {
	if label, ok := l.Classes[class]; ok {
		return label
	}
	return l.Unseen
}

// Probability returns the label of a float output: that of class 1 above one half, and otherwise that of class 0.
func (l *Labels) Probability(p float32) json.RawMessage {
	switch {
	case p > 0.5:
		return l.Class(1)
	case p <= 0.5:
		return l.Class(0)
	}
	return l.Unseen
}

// MapJSON labels a JSON array of predictions, in one or two dimensions. They are probabilities if any is not a whole
// number. Nil Labels pass the array through.
func (l *Labels) MapJSON(data []byte) ([]byte, error) {
	root, err := parse(data)
	if err == nil {
		err = root.need(list, "the top value")
	}
	if err != nil {
		return nil, err
	}
	if l == nil {
		return root.compact(), nil
	}
	var p predictions
	if err := p.read(root); err != nil {
		return nil, err
	}
	var out []byte
	if p.nested {
		out = append(out, '[')
	}
	for row := range p.rows {
		out = append(Comma(out, row), '[')
		for i, f := range p.values[row*p.width:][:p.width] {
			out = append(Comma(out, i), l.label(f, p.fractional)...)
		}
		out = append(out, ']')
	}
	if p.nested {
		out = append(out, ']')
	}
	return out, nil
}

func (l *Labels) label(f float64, probability bool) json.RawMessage {
	switch {
	case probability:
		return l.Probability(float32(f))
	case math.Abs(f) < 1<<53:
		return l.Class(int64(f))
	}
	return l.Unseen
}

// predictions is a model's output. One of a single dimension is one row.
type predictions struct {
	values             []float64
	rows, width        int
	nested, fractional bool
}

func (p *predictions) read(root value) (err error) {
	if p.nested = trimSpace(root[1:])[0] == '['; !p.nested {
		err = p.readRow(root)
		p.rows, p.width = 1, len(p.values)
		return err
	}
	if p.rows, p.width, err = shapeOf(root); err != nil {
		return err
	}
	for i, row := range root.items() {
		if err := p.readRow(row); err != nil {
			return fmt.Errorf("[%d]%w", i, err)
		}
	}
	return nil
}

func (p *predictions) readRow(row value) error {
	for i, cell := range row.items() {
		if !p.add(cell) {
			return fmt.Errorf("[%d] is %s, but predictions are numbers, in one or two dimensions", i, cell.kind())
		}
	}
	return nil
}

// add takes a number, or one of the ways in which JSON writers spell those that JSON lacks.
func (p *predictions) add(cell value) bool {
	f, ok := math.NaN(), cell.kind() == null
	switch cell.kind() {
	case number:
		f, ok = cell.float(), true
	case text:
		f, ok = parseNumber(cell.unquote())
		ok = ok && (math.IsNaN(f) || math.IsInf(f, 0))
	}
	// A gap says nothing of the type: one null must not turn classes into probabilities.
	p.values, p.fractional = append(p.values, f), p.fractional || math.Abs(f-math.Trunc(f)) > 0 || math.IsInf(f, 0)
	return ok
}
