package serve

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/conformance"
	"github.com/windrowml/windrow/internal/testenv"
)

// exchange is a paragraph of a transcript: a line of method, path and body, and then the status and the reply.
type exchange struct{ method, path, body, want string }

func readTranscript(t testing.TB, name string) (exchanges []exchange) {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	for paragraph := range strings.SplitSeq(strings.ReplaceAll(string(text), "$VERSION", versionOf(tinyText(t))), "\n\n") {
		request, want, _ := strings.Cut(strings.TrimSpace(paragraph), "\n")
		words := append(strings.SplitN(request, " ", 3), "")
		exchanges = append(exchanges, exchange{words[0], words[1], words[2], want})
	}
	return exchanges
}

func TestTranscripts(t *testing.T) {
	o := tinyOptions(t)
	o.Model.Reasons, o.MaxRows = 2, 4
	c := start(t, o)
	for _, name := range []string{"plain.txt", "metadata.txt", "infer.txt"} {
		for _, e := range readTranscript(t, name) {
			got, _ := c.send(e.method, e.path, strings.NewReader(e.body))
			assert.Equal(t, e.want, got, "%s: %s %s", name, e.path, e.body)
		}
	}
}

// binaryInputs is laid out as tritonclient does it.
const binaryInputs = `{"inputs":[{"name":"size","shape":[2],"datatype":"FP32","parameters":{"binary_data_size":8}},` +
	`{"name":"colour","shape":[2],"datatype":"BYTES","parameters":{"binary_data_size":11}}],"parameters":{"binary_data_output":true},` +
	`"outputs":[{"name":"prediction"},{"name":"leaves","parameters":{"binary_data":false}}]}`

// binaryData is NaN and 1, and then "red" and "".
const binaryData = "\x00\x00\xc0\x7f\x00\x00\x80\x3f" + "\x03\x00\x00\x00red\x00\x00\x00\x00"

func TestBinaryTensors(t *testing.T) {
	c, length := start(t, tinyOptions(t, "leaves")), strconv.Itoa(len(binaryInputs))
	got, header := c.send(http.MethodPost, "/v2/models/tiny/infer", strings.NewReader(binaryInputs+binaryData), jsonLengthHeader, length)
	text := `{"model_name":"tiny","model_version":"` + versionOf(tinyText(t)) + `","outputs":[` +
		`{"name":"prediction","datatype":"FP64","shape":[2],"parameters":{"binary_data_size":16}},` +
		`{"name":"leaves","datatype":"INT32","shape":[2,2],"data":[1,0,0,1]}]}` + "\n"
	assert.Equal(t, "200 "+text+"\x00\x00\x00\x00\x00\x00\x36\x40\x00\x00\x00\x00\x00\x00\x26\x40", got)
	assert.Equal(t, strconv.Itoa(len(text)), header.Get(jsonLengthHeader))

	for data, want := range map[string]string{
		binaryData[:18]:  "binary_data_size is 11, but 10 bytes are left",
		binaryData + "x": "1 bytes at the end of the body belong to no input",
		strings.Replace(binaryData, "\x03", "\xff", 1): "ends in the middle of a value",
		strings.Replace(binaryData, "\x03", "\x07", 1): "needs 2 values, but there are 1",
		strings.Replace(binaryData, "r", "\xff", 1):    `row 1, column \"colour\": text is not valid UTF-8`,
	} {
		assert.Contains(t, c.post("/v2/models/tiny/infer", binaryInputs+data, jsonLengthHeader, length), want)
	}
	assert.Contains(t, c.post("/v2/models/tiny/infer", binaryInputs, jsonLengthHeader, "9999"), "must be the length of the JSON")
}

func TestBinaryValues(t *testing.T) {
	for _, c := range [][3]string{
		{"INT8", "\xfe", "-2"}, {"INT32", "\x00\x00\x00\x80", "-2147483648"}, {"UINT16", "\xff\xff", "65535"},
		{"UINT64", strings.Repeat("\xff", 8), "18446744073709551615"}, {"BOOL", "\x01", "true"},
		{"FP16", "\x00\xc1", "-2.5"}, {"FP16", "\x00\x02", "0.000030517578125"}, {"FP16", "\x00\xfc", "-Infinity"}, {"FP16", "\x00\x7e", "null"},
		{"FP32", "\xcd\xcc\xcc\x3d", "0.10000000149011612"}, {"FP64", "\x00\x00\x00\x00\x80\x84\x2e\x41", "1000000"},
	} {
		got, err := (&tensor{datatype: datatypes[c[0]], rest: []byte(c[1])}).appendBinary(nil)
		require.NoError(t, err)
		assert.Equal(t, c[2], string(got), c[0])
	}
}

func TestListsAreFlattenedAndPadded(t *testing.T) {
	words, flags := arrow.ListOf(arrow.BinaryTypes.String), arrow.FixedWidthTypes.Boolean
	for _, c := range []struct {
		arrow.DataType
		rows, shape, text, binary string
	}{
		{words, `[["not", "this", "row"], ["a"], []]`, "[2 1]", `"a",""`, "\x01\x00\x00\x00a\x00\x00\x00\x00"},
		{arrow.ListOf(arrow.ListOf(arrow.PrimitiveTypes.Int32)), `[[], [[1], [2]], [[3]]]`, "[2 2 1]", "1,2,3,0", "\x01\x00\x00\x00\x02\x00\x00\x00\x03\x00\x00\x00\x00\x00\x00\x00"},
		{flags, `[null, true, false]`, "[2]", "true,false", "\x01\x00"},
		{flags, `[true, true, null]`, "[2]", "true,null", ""},
	} {
		result, _, err := array.FromJSON(memory.DefaultAllocator, c.DataType, strings.NewReader(c.rows))
		require.NoError(t, err)
		out := flatten(result, 1, 2)
		assert.Equal(t, c.shape, fmt.Sprint(out.shape))
		assert.Equal(t, c.text, string(out.appendJSON(nil)))
		if assert.Equal(t, c.binary == "", out.hasNull()); c.binary != "" {
			assert.Equal(t, c.binary, string(out.appendBinary(nil)))
		}
	}
}

// asTensors returns JSON lines as one tensor for each column.
func asTensors(t *testing.T, lines string, inputs []arrow.Field) string {
	columns, rows := map[string][]json.RawMessage{}, 0
	for line := range strings.Lines(lines) {
		var row map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(line), &row))
		for _, input := range inputs {
			columns[input.Name] = append(columns[input.Name], row[input.Name])
		}
		rows++
	}
	var tensors []any
	for _, input := range inputs {
		tensors = append(tensors, map[string]any{"name": input.Name, "datatype": datatypeOf(input.Type), "shape": []int{rows}, "data": columns[input.Name]})
	}
	body, err := json.Marshal(map[string]any{"inputs": tensors})
	require.NoError(t, err)
	return string(body)
}

// numbersIn appends the numbers of a JSON value, in order.
func numbersIn(numbers []float64, value any) []float64 {
	switch value := value.(type) {
	case float64:
		return append(numbers, value)
	case []any:
		for _, item := range value {
			numbers = numbersIn(numbers, item)
		}
		return numbers
	}
	return append(numbers, math.NaN())
}

func TestBothProtocolsGiveTheTrainingLibrariesNumbers(t *testing.T) {
	checked := 0
	for _, fixture := range testenv.Thinned(conformance.Fixtures(t)) {
		if o := fixture.Options; o.Rounds != 0 || o.Categories != nil || o.CategoryColumns != nil {
			continue
		}
		checked++
		t.Run(fixture.Name, func(t *testing.T) {
			o := optionsFor(fixture.ModelPath)
			o.Name, o.Model.Features, o.Model.Kernel, o.Model.Poll = "m", fixture.Features, "go", o.Timeout
			c := start(t, o)
			lines, err := os.ReadFile(fixture.InputPath)
			require.NoError(t, err)

			var plain []float64
			for line := range strings.Lines(strings.TrimPrefix(c.post("/score", string(lines)), "200 ")) {
				var row struct{ Prediction any }
				require.NoError(t, json.Unmarshal([]byte(line), &row), line)
				plain = numbersIn(plain, row.Prediction)
			}
			fixture.RequireClose(t, "plain JSON", fixture.Outputs, plain)

			var reply struct{ Outputs []struct{ Data any } }
			text := c.post("/v2/models/m/infer", asTensors(t, string(lines), c.batcher.Load().inputs.Fields()))
			require.NoError(t, json.Unmarshal([]byte(strings.TrimPrefix(text, "200 ")), &reply), text)
			assert.Equal(t, fmt.Sprint(plain), fmt.Sprint(numbersIn(nil, reply.Outputs[0].Data)))
		})
	}
	assert.Greater(t, checked, 10)
}
