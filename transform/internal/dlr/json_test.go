package dlr_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/windrowml/windrow/internal/dlrcases"
	"github.com/windrowml/windrow/transform"
	"github.com/windrowml/windrow/transform/internal/dlr"
)

const everyType = `{"Type": "Float"}, {"Type": "CategoricalString", "Map": [{}, {"a": 3, "12": 1e999, "": 0.5}, {}]},
	{"Type": "DateTime", "DateCol": [2, 0], "OnInvalid": "NaN"}, {"Type": "Text", "TextCol": 1, "Vocabularies": ["b", "a", "12"]}`

func withInput(transforms string) string {
	return `{"DataTransform": {"Input": {"ColumnTransform": [` + transforms + `]}}}`
}

func withOutput(outputs string) string { return `{"DataTransform": {"Output": {` + outputs + `}}}` }

func mustParse(t require.TestingT, metadata string) *transform.DLR {
	d, err := transform.ParseDLR([]byte(metadata))
	require.NoError(t, err)
	return d
}

func apply(d *transform.DLR, input []byte, labels bool) ([]byte, error) {
	if labels {
		return d.LabelJSON(0, input)
	}
	result, err := d.ApplyJSON(input)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = result.WriteJSON(&out)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// outcome is the output, or else the error.
func outcome(metadata, input string, labels bool) string {
	d, err := transform.ParseDLR([]byte(metadata))
	var out []byte
	if err == nil {
		out, err = apply(d, []byte(input), labels)
	}
	if err != nil {
		return err.Error()
	}
	return string(out)
}

func TestSharedCases(t *testing.T) {
	dlrcases.Each(t, func(t *testing.T, metadata, input []byte, labels bool) ([]byte, error) {
		d, err := transform.ParseDLR(metadata)
		if err != nil {
			return nil, err
		}
		first, _ := apply(d, input, labels)
		second, err := apply(d, input, labels)
		require.Equal(t, first, second)
		return second, err
	})
}

func TestTables(t *testing.T) {
	const float = `{"Type": "Float"}`
	for _, c := range [][3]string{
		{float, `[[1e999, -1e-999, 16777217, "-NaN", "\u000b5.\f", "\u00a05", "−5", "1e", "."]]`, `[[["Inf",-0,16777216,"NaN",5,"NaN","NaN","NaN","NaN"]]]`},
		{float, `[["1.00000005960464477539062500000000001"]]`, `[[[1]]]`}, // rounded twice, not once
		{float, `[[["]", [1]], {"a": "\"}"}, 2]]`, `[[["NaN","NaN",2]]]`},
		{float, `[` + strings.Repeat(`[0.123456],`, 7000) + `[1]]`, `[[` + strings.Repeat(`[0.123456],`, 7000) + `[1]]]`}, // several writes
		{float, `[[], []]`, `[[[],[]]]`},
		{float + "," + float, `[[1]]`, `[[[1]],[[1]]]`},
		{``, `[[1]]`, `[]`},
		{`{"Type": "DateTime", "DateCol": []}, {"Type": "Text", "TextCol": 0, "Vocabularies": []},` + float, `[[1], [2]]`, `[[[],[]],[[],[]],[[1],[2]]]`},
		{`{"Type": "DateTime", "DateCol": [0, 0.0]}`, `[["1pm"]]`, `[[["NaN","NaN",13,0,0,"NaN","NaN","NaN","NaN",13,0,0,"NaN","NaN"]]]`},
		{`{"Type": "CategoricalString", "Map": [{"a": 1, "\u0061": 2, "é": 3, "b": -1e999}], "OnInvalid": 0}`,
			`[["a"], ["\u00e9"], ["e\u0301"], ["b"], ["a\u0000"], [["a"]], ["` + "\xe9" + `"]]`, `[[[2],[3],[-1],["-Inf"],[-1],[-1],[-1]]]`},
		{`{"Type": "Text", "TextCol": 0, "Vocabularies": ["", "a", "k", "a b"]}`, `[["a\u0000A  a b \u212a"], [["a"]]]`, `[[[0,3,0,0],[0,0,0,0]]]`},

		{float, ` `, `it is empty`},
		{float, "[[1],\n [NaN]]", `line 2, column 3: not JSON: invalid character 'N' looking for beginning of value; JSON needs quotes around "NaN" and "Infinity"`},
		{float, `[[1]] [[2]]`, `line 1, column 7: not JSON: invalid character '[' after top-level value`},
		{float, `[[1], [2`, `line 1, column 8: not JSON: unexpected end of JSON input`},
		{float, `null`, `the table must be an array, but is null`},
		{float, `[[1], null]`, `row [1] must be an array, but is null`},
		{float, `[[], [1]]`, `row [1] has 1 cell, but row [0] has 0`},
		{float, `[[` + strings.Repeat("1,", dlr.MaxColumns) + `1]]`, `the table is over the limit of 100000 columns`},
		{`{"Type": "CategoricalString", "Map": []}`, `[[1]]`, `ColumnTransform[0].Map needs an object for each column, but has 0 for a table of 1 column`},
		{float + `, {"Type": "Text", "TextCol": 2, "Vocabularies": []}`, `[[1, 2]]`, `ColumnTransform[1] reads column 2, counting from 0, of a table of 2 columns`},
	} {
		assert.Equal(t, c[2], outcome(withInput(c[0]), c[1], false))
	}
}

func TestBadMetadataIsRefusedAtLoad(t *testing.T) {
	for metadata, want := range map[string]string{
		`[]`:                                `the metadata must be an object, but is an array`,
		`{"datatransform": {}}`:             `DataTransform is missing; is "datatransform" meant to be "DataTransform"?`,
		`{"DataTransform": {"Input": []}}`:  `DataTransform.Input must be an object, but is an array`,
		`{"DataTransform": {"Output": []}}`: `DataTransform.Output must be an object, but is an array`,
		"{\n\"caf\xe9\": 1}":                `line 2, column 5: not UTF-8`,
		strings.Repeat("[", 20000):          `exceeded max depth`,

		`{"DataTransform": {"Input": {"ColumnTransform": {}}}}`: `Input.ColumnTransform must be an array, but is an object`,

		withInput(`null`):              `ColumnTransform[0] must be an object, but is null`,
		withInput(`{"type": "Float"}`): `ColumnTransform[0].Type is missing; is "type" meant to be "Type"?`,
		withInput(`{"Type": 1}`):       `.Type must be a string, but is a number`,

		withInput(`{"Type": "CategoricalString", "Map": {"a": 0}}`):         `.Map must be an array, but is an object`,
		withInput(`{"Type": "CategoricalString", "Map": [{}, null]}`):       `.Map[1] must be an object, but is null`,
		withInput(`{"Type": "CategoricalString", "Map": [{"a": null}]}`):    `.Map[0]["a"] must be a number, but is null`,
		withInput(`{"Type": "DateTime"}`):                                   `.DateCol is missing`,
		withInput(`{"Type": "DateTime", "DateCol": 0}`):                     `.DateCol must be an array, but is a number`,
		withInput(`{"Type": "DateTime", "DateCol": [0, "1"]}`):              `.DateCol[1] must be a number, but is a string`,
		withInput(`{"Type": "DateTime", "DateCol": [-1]}`):                  `.DateCol[0] is -1, but a column index`,
		withInput(`{"Type": "DateTime", "DateCol": [0.5]}`):                 `.DateCol[0] is 0.5, but a column index`,
		withInput(`{"Type": "DateTime", "DateCol": [1e99]}`):                `.DateCol[0] is 1e99, but a column index`,
		withInput(`{"Type": "DateTime", "DateCol": [], "OnInvalid": null}`): `.OnInvalid must be "NaN"`,
		withInput(`{"Type": "Text", "Vocabularies": []}`):                   `.TextCol is missing`,
		withInput(`{"Type": "Text", "TextCol": [0], "Vocabularies": []}`):   `.TextCol must be a number, but is an array`,
		withInput(`{"Type": "Text", "TextCol": 0, "Vocabularies": null}`):   `.Vocabularies must be an array, but is null`,
		withInput(`{"Type": "Text", "TextCol": 0, "Vocabularies": [1]}`):    `.Vocabularies[0] must be a string, but is a number`,

		withInput(`{"Type": "Text", "TextCol": 0, "Vocabularies": ["", "a", "\u0061"]}`): `.Vocabularies[2] repeats "a", which is also word 1`,
	} {
		_, err := transform.ParseDLR([]byte(metadata))
		assert.ErrorContains(t, err, want)
	}
}

func TestWarnings(t *testing.T) {
	for metadata, want := range map[string]string{
		withInput(everyType):                 ``,
		`{"DataTransform": {"input": {}}}`:   `DataTransform has no Input; is "input" meant to be "Input"?`,
		`{"DataTransform": {"Input": null}}`: ``,

		withInput(`{"Type": "DateTime", "DateCol": [0], "onInvalid": "NaN"}`): `ColumnTransform[0] has no OnInvalid; is "onInvalid" meant to be "OnInvalid"?`,
		withInput(`{"Type": "Text", "TextCol": 0, "Vocabularies": ["ok", "Up", "it's", "ü", "", "\u0000"]}`): `ColumnTransform[0].Vocabularies: ` +
			`"Up", "it's", "ü", "", "\x00" can never match, as a token is a run of a-z and 0-9`,
		withOutput(`"first": {}`):                    `Output["first"] is ignored: it is not the number of an output`,
		withOutput(`"0": {"CategoricalString": []}`): `Output["0"] has no CategoricalString object, so that output passes through`,
		withOutput(`"0": {"CategoricalString": {"01": "a", "1.0": "b", "-1": "c"}}`): `Output["0"].CategoricalString: ` +
			`"01", "1.0" can never match, as a class is looked up as a plain integer`,
	} {
		assert.Equal(t, want, strings.Join(mustParse(t, metadata).Warnings(), "\n"))
	}
}

func TestLabels(t *testing.T) {
	const two = `"0": {"CategoricalString": {"0": "\u003c&", "1": { "a" : [1.50, true] }, "02": "never"}}`
	for _, c := range [][3]string{
		{two, `[0, 1.0, -0, 2, 1e30]`, `["<&",{"a":[1.50,true]},"<&","<unseen_label>","<unseen_label>"]`},
		{two, `[[0.50000001, 2], [-3, "NaN"]]`, `[["<&",{"a":[1.50,true]}],["<&","<unseen_label>"]]`}, // the first is 0.5 as a float32
		{two, `["-Inf", null]`, `["<&","<unseen_label>"]`},
		{two, `[5, null, "NaN"]`, `["<unseen_label>","<unseen_label>","<unseen_label>"]`},
		{two, `[]`, `[]`},
		{two, `[ [], [] ]`, `[[],[]]`},
		{`"0": {"CategoricalString": {}, "UnseenLabel": null}`, `[1]`, `[null]`},
		{`"0": {"CategoricalString": {"0": 7}, "UnseenLabel": ""}`, `[0.1, 0.9]`, `[7,""]`},
		{`"0": {"UnseenLabel": "x"}, "1": {"CategoricalString": {"1": "y"}}`, `[ 1, 0.25 ]`, `[1,0.25]`},

		{two, `1`, `the top value must be an array, but is a number`},
		{two, `[0, "1"]`, `[1] is a string, but predictions are numbers, in one or two dimensions`},
		{two, `[0, [1]]`, `[1] is an array, but predictions are numbers, in one or two dimensions`},
		{two, `[[[]]]`, `[0][0] is an array, but predictions are numbers, in one or two dimensions`},
		{two, `[[0], 1]`, `row [1] must be an array, but is a number`},
		{two, `[[0], [1, 1]]`, `row [1] has 2 cells, but row [0] has 1`},
	} {
		assert.Equal(t, c[2], outcome(withOutput(c[0]), c[1], true))
	}

	d := mustParse(t, withOutput(`"1": {"CategoricalString": {"1": "y"}}`))
	assert.Nil(t, d.Labels(0))
	labels := d.Labels(1)
	assert.Equal(t, `"y" "y" "<unseen_label>"`, fmt.Sprintf("%s %s %s", labels.Class(1), labels.Probability(0.7), labels.Unseen()))
}

func TestByteOrderMarks(t *testing.T) {
	metadata, table := withInput(`{"Type": "CategoricalString", "Map": [{"é": 4}]}`), "[\r\n[\"é\"]\r\n]\r\n"
	assert.Equal(t, `[[[4]]]`, outcome("\ufeff"+metadata, "\ufeff"+table, false))
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		wide := func(text string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			require.NoError(t, err)
			return encoded
		}
		assert.Equal(t, `[[[4]]]`, outcome(wide(metadata), wide(table), false))
	}
}

func FuzzMetadata(f *testing.F) {
	f.Add(withInput(everyType))
	f.Add(withOutput(`"0": {"CategoricalString": {"0": "a", "1": [1]}, "UnseenLabel": {}}`))
	f.Fuzz(func(t *testing.T, metadata string) {
		d, err := transform.ParseDLR([]byte(metadata))
		if err != nil {
			return
		}
		labels, err := d.LabelJSON(0, []byte(`[0, 1, 2]`))
		require.NoError(t, err)
		require.True(t, json.Valid(labels))
		if fitted, err := d.Transform([]string{"x", "y", "z"}); err == nil {
			require.Equal(t, fitted.Groups(), reloaded(t, fitted).Groups())
			out, err := apply(d, []byte(`[[1, "a b", "2020-01-02"]]`), false)
			require.NoError(t, err)
			require.True(t, json.Valid(out))
		}
	})
}

// The reader is held to encoding/json: what that library makes of a table must give the same features.
func FuzzTable(f *testing.F) {
	d, labelled := mustParse(f, withInput(everyType)), mustParse(f, withOutput(`"0": {"CategoricalString": {"0": "a"}}`))
	f.Add(`[[1.5e3, "a\nb", "2020-01-02"], [null, {"a": ["]"]}, true]]`)
	f.Add(`[[0, 0.7], ["NaN", 1]]`)
	f.Add(`[[1], [2, 3]]`)
	f.Fuzz(func(t *testing.T, table string) {
		mem := memory.NewCheckedAllocator(memory.DefaultAllocator)
		if record, err := dlr.ReadTable(mem, []byte(table)); err == nil {
			record.Release()
		}
		mem.AssertSize(t, 0)
		if labels, err := labelled.LabelJSON(0, []byte(table)); err == nil {
			require.True(t, json.Valid(labels))
		}

		got, gotErr := apply(d, []byte(table), false)
		if !json.Valid([]byte(table)) {
			require.True(t, gotErr != nil || table[0] >= 0xef, "only a byte order mark excuses it")
			return
		}
		var decoded any
		decoder := json.NewDecoder(strings.NewReader(table))
		decoder.UseNumber()
		require.NoError(t, decoder.Decode(&decoded))
		rewritten, err := json.Marshal(decoded)
		require.NoError(t, err)
		want, wantErr := apply(d, rewritten, false)
		require.Equal(t, wantErr, gotErr)
		require.Equal(t, string(want), string(got))
	})
}
