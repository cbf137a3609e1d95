package serve

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/arrowio"
)

// plainRequest is JSON objects, in an array or one after the other. Its reply has the same form.
type plainRequest struct {
	*scorer
	body []byte
}

func parsePlain(sc *scorer, r *http.Request, c *call) (err error) {
	body := c.body.Bytes()
	if len(trimStart(body)) == 0 {
		return badRequestf("the body is empty; send a JSON object with the model's columns, or an array of them")
	}
	if c.rows = bytes.Count(body, []byte("{")); c.rows > sc.maxRows {
		c.rows = rowsBegun(body)
	}
	c.request, c.outputs = &plainRequest{sc, body}, sc.usual
	if r.URL.RawQuery == "" {
		return nil
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil || len(query) > 1 || !query.Has("emit") {
		return badRequestf("the only parameter is emit, as in ?emit=prediction,model_version")
	}
	c.outputs, err = sc.choose(strings.Split(strings.Join(query["emit"], ","), ","))
	return err
}

// rowsBegun counts the rows that start in text, which may be cut anywhere. An empty array counts as one.
func rowsBegun(text []byte) (rows int) {
	inArray := false
	for at, depth := range outsideStrings(text) {
		switch c := text[at]; {
		case depth == 0 && (c == '{' || c == '['):
			rows, inArray = rows+1, c == '['
		case depth == 1 && c == ',' && inArray:
			rows++
		}
	}
	return rows
}

func (p *plainRequest) decode(d *arrowio.Decoder) error {
	_, err := d.Append(p.body)
	if bad, ok := errors.AsType[*arrowio.DecodeError](err); ok {
		return badValue(max(1, rowsBegun(p.body[:bad.Offset])), bad.Column, fmt.Errorf("%w (at byte %d)", bad.Cause, bad.Offset))
	}
	return err
}

func (p *plainRequest) answer(c *call, batch *scored) error {
	if c.rows > 0 && isBlank(batch.inputs, c.first, c.rows) && p.hasOnlyStrangeKeys() {
		names := namesOf(p.inputs.Fields())
		return badRequestf("row 1 has none of the model's columns, such as %q", names[:min(3, len(names))])
	}
	isArray := trimStart(p.body)[0] == '['
	dst, separator := c.reply, byte('\n')
	if isArray {
		dst, separator = append(dst, '['), ','
	}
	for row := c.first; row < c.first+c.rows; row++ {
		if row > c.first {
			dst = append(dst, separator)
		}
		before := `{"`
		for _, at := range c.outputs {
			dst = append(append(append(dst, before...), p.results[at].Name...), `":`...)
			dst, before = batch.cells[at](dst, row), `,"`
		}
		dst = append(dst, '}')
	}
	if isArray {
		dst = append(dst, ']')
	}
	c.reply = append(dst, '\n')
	return nil
}

// isBlank reports whether some rows have no value at all.
func isBlank(batch arrow.Record, first, rows int) bool {
	for _, column := range batch.Columns() {
		for row := range rows {
			if column.IsValid(first + row) {
				return false
			}
		}
	}
	return true
}

// hasOnlyStrangeKeys tells a body that was meant for another model or protocol, such as {"instances": [...]}, from a row
// whose values are all missing. Scoring it would give a plausible number that means nothing.
func (p *plainRequest) hasOnlyStrangeKeys() bool {
	var first map[string]json.RawMessage
	if json.NewDecoder(bytes.NewReader(p.body[bytes.IndexByte(p.body, '{'):])).Decode(&first) != nil || len(first) == 0 {
		return false
	}
	return !slices.ContainsFunc(p.inputs.Fields(), func(input arrow.Field) bool {
		parent, _, _ := strings.Cut(input.Name, ".")
		return first[input.Name] != nil || first[parent] != nil
	})
}
