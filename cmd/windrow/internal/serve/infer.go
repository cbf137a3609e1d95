package serve

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strconv"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/suggest"
)

// jsonLengthHeader marks a body in which binary tensors follow the JSON.
const jsonLengthHeader = "Inference-Header-Content-Length"

// inferBody is the JSON of an inference request. The parameters are those of the binary tensor extension.
type inferBody struct {
	ID         *string `json:"id"`
	Parameters struct {
		Binary bool `json:"binary_data_output"`
	} `json:"parameters"`
	Inputs  []tensor `json:"inputs"`
	Outputs []struct {
		Name       string `json:"name"`
		Parameters struct {
			Binary         *bool `json:"binary_data"`
			Classification int   `json:"classification"`
		} `json:"parameters"`
	} `json:"outputs"`
}

// inferRequest is an inference request whose tensors have been matched to the model's columns.
type inferRequest struct {
	*scorer
	inferBody
	// model and version are from the path. The version may be empty.
	model, version string
	// sources has the tensor for each column. A matrix is the source of all.
	sources []*tensor
	rows    int
}

func (s *Server) parseInfer(sc *scorer, r *http.Request, c *call) error {
	if err := s.checkName(r); err != nil {
		return err
	}
	request := &inferRequest{scorer: sc, model: s.Name, version: r.PathValue("version")}
	text, binary := c.body.Bytes(), []byte(nil)
	if header := r.Header.Get(jsonLengthHeader); header != "" {
		length, err := strconv.Atoi(header)
		if err != nil || length <= 0 || length > len(text) {
			return badRequestf("%s must be the length of the JSON at the start of the body", jsonLengthHeader)
		}
		text, binary = text[:length], text[length:]
	}
	if err := request.read(text, binary); err != nil {
		return err
	}
	if err := request.match(); err != nil {
		return err
	}
	var names []string
	for _, output := range request.Outputs {
		if names = append(names, output.Name); output.Parameters.Classification != 0 {
			return badRequestf("the classification extension is not supported; ask for the output label")
		}
	}
	var err error
	c.outputs, err = sc.choose(names)
	c.request, c.rows = request, request.rows
	return err
}

func (q *inferRequest) read(text, binary []byte) error {
	text, err := standardJSON(trimStart(text))
	if err != nil {
		return err
	}
	err = json.Unmarshal(text, &q.inferBody)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return badRequestf("the body must be a JSON object with inputs")
		}
		return badRequestf("%s: expected %s, but got %.40s", wrong.Field, jsonKinds[wrong.Type.Kind()], wrong.Value)
	}
	if err != nil {
		return badRequestf("invalid JSON: %v", err)
	}
	if len(q.Inputs) == 0 {
		return badRequestf("the request has no inputs; for rows as plain JSON, use POST /score")
	}
	for i := range q.Inputs {
		if binary, err = q.Inputs[i].take(binary); err != nil {
			return badRequestf("input %.80q: %v", q.Inputs[i].Name, err)
		}
	}
	if len(binary) > 0 {
		return badRequestf("%d bytes at the end of the body belong to no input", len(binary))
	}
	return nil
}

var jsonKinds = map[reflect.Kind]string{
	reflect.String: "a string", reflect.Bool: "true or false", reflect.Int: "a whole number", reflect.Slice: "an array", reflect.Struct: "an object",
}

// pythonWords are what Python writes for numbers that JSON lacks, with standard JSON that a tensor reads the same.
var pythonWords = map[byte][2]string{'N': {"NaN", "null"}, 'I': {"Infinity", "1e999"}}

// standardJSON rewrites [pythonWords], and refuses text that would take far more memory to parse than to send.
func standardJSON(text []byte) ([]byte, error) {
	const maxObjects = 3 * column.MaxColumns
	var rewritten []byte
	done, objects := 0, 0
	for at, depth := range outsideStrings(text) {
		switch c := text[at]; {
		case depth > column.MaxDepth:
			return nil, badRequestf("JSON nested over %d levels deep", column.MaxDepth)
		case c == '{' || c == ',' && depth == 2:
			if objects++; objects > maxObjects {
				return nil, refusef(http.StatusRequestEntityTooLarge, "too many tensors; the limit is %d", column.MaxColumns)
			}
		case c == 'N' || c == 'I':
			if word := pythonWords[c]; at >= done && bytes.HasPrefix(text[at:], []byte(word[0])) {
				rewritten, done = append(append(rewritten, text[done:at]...), word[1]...), at+len(word[0])
			}
		}
	}
	if done == 0 {
		return text, nil
	}
	return append(rewritten, text[done:]...), nil
}

// match finds each column's tensor, and the number of rows.
func (q *inferRequest) match() error {
	columns := q.inputs.NumFields()
	q.sources = make([]*tensor, columns)
	if only := &q.Inputs[0]; len(q.Inputs) == 1 && (!q.inputs.HasField(only.Name) || len(only.Shape) == 2 && only.Shape[1] > 1) {
		if len(only.Shape) == 1 && columns > 1 { // one row
			only.Shape = []int{1, only.Shape[0]}
		}
		if only.width() != columns {
			return badRequestf("input %.80q has %d values a row, but the model reads %d columns; send one tensor of shape [N,%[3]d], or one for each column",
				only.Name, only.width(), columns)
		}
		for i := range q.sources {
			q.sources[i] = only
		}
		q.rows = only.Shape[0]
		return only.checkCount()
	}
	return q.matchByName()
}

func (q *inferRequest) matchByName() error {
	var unread []string
	for i := range q.Inputs {
		t := &q.Inputs[i]
		switch at := q.inputs.FieldIndices(t.Name); {
		case at == nil:
			unread = append(unread, t.Name)
			continue
		case q.sources[at[0]] != nil:
			return badRequestf("input %q is given twice", t.Name)
		case t.width() != 1:
			return badRequestf("input %q is one column, so its shape must be [N] or [N,1], not %v", t.Name, t.Shape)
		case q.rows > 0 && t.Shape[0] != q.rows:
			return badRequestf("input %q has %d rows, but those before it have %d", t.Name, t.Shape[0], q.rows)
		default:
			q.sources[at[0]], q.rows = t, t.Shape[0]
		}
		if err := t.checkCount(); err != nil {
			return err
		}
	}
	for i, source := range q.sources {
		if name := q.inputs.Field(i).Name; source == nil {
			if near, ok := suggest.Closest(name, unread); ok {
				return badRequestf("input %q is missing; is %.80q meant for it?", name, near)
			}
			return badRequestf("input %q is missing; for a value that is not known, send null or NaN", name)
		}
	}
	return nil
}

// decode rewrites the tensors as JSON objects, a row at a time.
func (q *inferRequest) decode(d *arrowio.Decoder) (err error) {
	var object []byte
	for row := 1; row <= q.rows; row++ {
		object = append(object[:0], '{')
		for i, source := range q.sources {
			if object, err = source.appendNext(append(object, q.keys[i]...)); err != nil {
				return badValue(row, q.inputs.Field(i).Name, err)
			}
		}
		object = append(object, '}')
		if _, err := d.Append(object); err != nil {
			if bad, ok := errors.AsType[*arrowio.DecodeError](err); ok {
				return badValue(row, bad.Column, bad.Cause)
			}
			return err
		}
	}
	return nil
}
