package arrowio_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/recycle"
	"github.com/windrowml/windrow/internal/testenv"
)

// Each line is a type, a JSON value, and the value as written again or "! part of the error".
const valueCases = `
float64 | 0.671 | 0.671
float64 | -0.0 | -0
float64 | 3.0e-8 | 3e-8
float64 | 1E21 | 1e+21
float64 | 0.30000000000000004 | 0.30000000000000004
float64 | 1e999 | ! out of range
float64 | null | null
float64 | NaN | "NaN"
float64 | -Infinity | "-Inf"
float64 | "inf" | "Inf"
float64 | " 1.5 " | 1.5
float64 | "−1.5" | -1.5
float64 | "" | null
float64 | "N/A" | null
float64 | true | 1
float64 | "0x10" | ! not a number
float64 | "1_000" | ! not a number
float64 | [1] | ! a list or an object
float64 | 1. | ! malformed number
float64 | +1 | ! expected a value
float32 | 0.671 | 0.671
float32 | 1e39 | ! out of range
int64 | 9007199254740993 | 9007199254740993
int64 | -9223372036854775808 | -9223372036854775808
int64 | 9223372036854775808 | ! out of range
int64 | "9007199254740993" | 9007199254740993
int64 | 9007199254740993.0 | 9007199254740993
int64 | 1.2e3 | 1200
int64 | 0e999999999999 | 0
int64 | 1.5 | ! not a whole number
int64 | NaN | null
int64 | Infinity | ! out of range
int32 | 2147483648 | ! out of range
int8 | -128 | -128
uint16 | 65535 | 65535
uint64 | 18446744073709551615 | 18446744073709551615
uint64 | 18446744073709551616 | ! out of range
uint64 | -1 | ! out of range
bool | "True" | true
bool | 0 | false
bool | 1.0 | true
bool | 2 | ! not true
string | "NA" | "NA"
string | "" | ""
string | "é\u00e9\ud83d\ude00\n\"\u0001" | "éé😀\n\"\u0001"
string | "\ud83d" | "�"
string | "\x" | ! malformed escape
string | 0.10 | "0.10"
string | true | "true"
string | NaN | null
string | {"a": [1]} | "{\"a\": [1]}"
binary | "aGk=" | "aGk="
binary | "_w" | "/w=="
binary | "%" | ! not base64
binary | 1234 | ! base64
timestamp | 1700000000000 | "2023-11-14T22:13:20Z"
timestamp | 1700000000 | ! implausible as an epoch time in ms
timestamp[s] | 1700000000.123456 | "2023-11-14T22:13:20.123456Z"
timestamp[s] | 1700000000000 | ! implausible as an epoch time in s
timestamp[s] | "-315619200" | "1960-01-01T00:00:00Z"
timestamp[s] | 0 | "1970-01-01T00:00:00Z"
timestamp[us] | 1700000000000001 | "2023-11-14T22:13:20.000001Z"
timestamp[ns] | 1700000000000000001 | "2023-11-14T22:13:20.000000001Z"
timestamp[ns] | "9999-01-01" | ! out of range
timestamp | "2024-01-31 09:30:00.5+05:30" | "2024-01-31T04:00:00.5Z"
timestamp | "1969-12-31T23:59:59.25" | "1969-12-31T23:59:59.25Z"
timestamp | "2024/01/31 09:30 -0100" | "2024-01-31T10:30:00Z"
timestamp | "2023-02-29" | ! not a date
timestamp | "03/04/2020" | ! set date_order
timestamp | "3 Apr 2020 9:30 pm" | "2020-04-03T21:30:00Z"
date | "2020-04-03T00:00:00+02:00" | "2020-04-03"
date | 45292 | ! serial date
timestamp | 45292.5 | ! serial date
float64 | "#DIV/0!" | ! a spreadsheet's error
float64 | "12%" | ! 12 or for 0.12
int32 | "$12" | ! a unit or a currency sign
float64 | "1,234.5" | ! thousands separators
date | "1969-07-20" | "1969-07-20"
date | "2024-01-31T09:30:00Z" | ! time of day
list<float32> | [1, null, "2.5"] | [1,null,2.5]
list<list<string>> | [[], null, ["a"]] | [[],null,["a"]]
list<timestamp[s]> | [1700000000] | ["2023-11-14T22:13:20Z"]
list<int64> | [1, "x"] | ! not a number
list<int64> | 1 | ! not a list`

func TestValues(t *testing.T) {
	for line := range strings.Lines(strings.TrimSpace(valueCases)) {
		parts := strings.Split(strings.TrimSpace(line), " | ")
		d := newDecoder(t, arrowio.JSON, "v:"+parts[0])
		_, err := d.Append([]byte(`{"v":` + parts[1] + `}`))
		got := consume(t, d.NewRecord())
		if cause, fails := strings.CutPrefix(parts[2], "! "); fails {
			assert.ErrorContains(t, err, cause, line)
			assert.ErrorContains(t, err, `column "v"`, line)
			assert.Empty(t, got, line)
		} else if assert.NoError(t, err, line) {
			assert.Equal(t, `{"v":`+parts[2]+"}\n", got, line)
		}
	}
}

func TestMessages(t *testing.T) {
	const json, csv = arrowio.JSON, arrowio.CSV
	for _, c := range []struct {
		format                arrowio.Format
		schema, message, want string
	}{
		{json, "a:int64 b:string", `{"b":"x","other":{"a":[1,{}]}}`, `{"a":null,"b":"x"}`},
		{json, "a:float64 b:string", `{"a":1,"b":"x","a":2,"b":null}`, `{"a":2,"b":null}`},
		{json, "a:int64", "\ufeff {\"\\u0061\" : 1 }\r\n", `{"a":1}`},
		{json, "a:int64", "[{\"a\":1}, {}]\n{\"a\":3}", `{"a":1} {"a":null} {"a":3}`},
		{json, "a:int64", `[]`, ``},
		{json, "u.age:int64 u.home.zip:string", `{"u":{"age":3,"home":{"zip":"01"}}}{"u.age":4,"u":{"home.zip":"02"}}{"u":null}`,
			`{"u.age":3,"u.home.zip":"01"} {"u.age":4,"u.home.zip":"02"} {"u.age":null,"u.home.zip":null}`},
		{json, "u:string u.a:int64", `{"u":{"a":1}}`, `{"u":"{\"a\":1}","u.a":1}`},
		{json, "u.a:int64", `{"u":5}`, `! byte 5: column "u": expected an object here, as columns are read from inside it`},
		{json, "a:int64", `{"a":1}x`, `! byte 7: expected a JSON object`},
		{json, "a:int64", `{"a":1,}`, `! byte 7: invalid JSON: a comma after the last item`},
		{json, "a:int64", `{"a":1/**/}`, `! byte 6: invalid JSON: a comment; only a file can have them, above its first record`},
		{json, "a:int64", `{"a":01}`, `! byte 6: invalid JSON: expected a comma or }`},
		{json, "a:int64", `{"a":1`, `! byte 6: invalid JSON: it ends too soon`},
		{json, "a:int64", " \n", `! byte 0: the message is empty`},
		{json, "a:string", "{\"a\":\"caf\xe9\"}", `! byte 5: column "a": text is not valid UTF-8; save the data as UTF-8`},
		{json, "a:int64", `{"b":` + strings.Repeat("[", 1e6), `! byte 68: JSON nested over 64 levels deep`},
		{csv, "a:int64 b:string", "a,b\r\n1, x \r\n\r\nNA,\n\"2\",\"\"\n3,\" y,\"\"\n\",", `{"a":1,"b":"x"} {"a":null,"b":null} {"a":2,"b":""} {"a":3,"b":" y,\"\n"}`},
		{csv, "a:bool b:list<int64> c:string", `TRUE,"[1, 2]",5" nail`, `{"a":true,"b":[1,2],"c":"5\" nail"}`},
		{arrowio.TSV, "a:float64 b:string", "1.5\tx,y", `{"a":1.5,"b":"x,y"}`},
		{csv, "a:int64 b:string", "1,x\n2", `! byte 5: only 1 of the 2 fields expected`},
		{csv, "a:int64 b:string", "1,x,y", `! byte 4: more than the 2 fields expected`},
		{csv, "a:int64 b:string", `1,"x`, `! byte 2: column "b": a quoted field is never closed`},
		{arrowio.Arrow, "a:int64", `{"a":1}`, `! not Arrow IPC data`},
	} {
		d := newDecoder(t, c.format, c.schema)
		for range 2 { // the second time, keys are predicted
			rows, err := d.Append([]byte(c.message))
			got := consume(t, d.NewRecord())
			assert.Equal(t, strings.Count(got, "\n"), rows)
			if err != nil {
				got += "! " + err.Error()
			}
			assert.Equal(t, c.want, strings.TrimSpace(strings.ReplaceAll(got, "\n", " ")))
		}
	}
}

func TestBadMessageLeavesTheBatchAndNoContent(t *testing.T) {
	const card = "4111111111111111"
	good := `{"s":"é","l":[["x"],null],"b":true,"n":null,"t":1700000000000}`
	d := newDecoder(t, arrowio.JSON, "s:string l:list<list<string>> b:bool n:int32 t:timestamp")
	bad := []string{`[` + good + `,{"n":` + card + `}]`, `{"t":` + card + `}`, `{"b":"` + card + `"}`, `{"` + card + `"}`, card}
	for cut := range len(good) {
		bad = append(bad, good[:cut])
	}
	for _, message := range bad {
		_, err := d.Append([]byte(message))
		var fault *arrowio.DecodeError
		require.ErrorAs(t, err, &fault, message)
		require.NotContains(t, fmt.Sprintf("%v %#v", err, err), card[:5])
		_, err = d.Append([]byte(good))
		require.NoError(t, err)
	}
	want := strings.Replace(good, "1700000000000", `"2023-11-14T22:13:20Z"`, 1) + "\n"
	assert.Equal(t, strings.Repeat(want, len(bad)), consume(t, d.NewRecord()))
}

func TestEverChangingKeys(t *testing.T) {
	d := newDecoder(t, arrowio.JSON, "a:float64 u.b:float64")
	var want strings.Builder
	for i := range 10_000 {
		_, err := d.Append(fmt.Appendf(nil, `{"k%d":0,"u":{"k%[1]d":0,"b":%[1]d},"%[2]s":0,"a":1}`, i, strings.Repeat("k", i%300)))
		require.NoError(t, err)
		fmt.Fprintf(&want, `{"a":1,"u.b":%d}`+"\n", i)
	}
	assert.Equal(t, want.String(), consume(t, d.NewRecord()))
}

func TestArrowMessages(t *testing.T) {
	rec := recordOf(t, "x:float32 n:int64 s:string l:list<int32>", `{"x":0.1,"n":1,"s":"7","l":[1,null]}{"n":3000000000}`)
	e, err := arrowio.NewEncoder(arrowio.Arrow, rec.Schema(), arrowio.EncodeOptions{})
	require.NoError(t, err)
	both, err := e.AppendRecord(nil, rec)
	require.NoError(t, err)
	first, err := e.AppendRow(nil, rec, 0)
	require.NoError(t, err)

	d := newDecoder(t, arrowio.Arrow, "l:list<float64> s:int64 n:int32 x:float64")
	_, err = d.Append(both)
	require.EqualError(t, err, `column "n": number out of range for the column's type`)
	_, err = d.Append(first[:len(first)-20])
	require.ErrorContains(t, err, "truncated")
	rows, err := d.Append(first)
	require.NoError(t, err)
	assert.Equal(t, 1, rows)
	assert.Equal(t, `{"l":[1,null],"s":7,"n":1,"x":0.10000000149011612}`+"\n", consume(t, d.NewRecord()))

	_, err = newDecoder(t, arrowio.Arrow, "y:float64").Append(first)
	assert.EqualError(t, err, `column "y": the message has no such column`)
}

func TestRecycledMemoryChangesNoKeptValue(t *testing.T) {
	d, err := arrowio.NewDecoder(arrowio.JSON, schemaOf(t, "n:int64 text:string"), arrowio.DecodeOptions{Allocator: new(recycle.Allocator)})
	require.NoError(t, err)
	batch := func(value, rows int) arrow.Record {
		for range rows {
			_, err := d.Append(fmt.Appendf(nil, `{"n":%d,"text":"row %[1]d"}`, value))
			require.NoError(t, err)
		}
		return d.NewRecord()
	}
	first := batch(1, 500)
	text, numbers := first.Column(1).(*array.String).Value(0), array.NewSlice(first.Column(0), 0, 500).(*array.Int64)
	defer numbers.Release()
	first.Release()
	for value, rows := range []int{500, 512, 300, 513, 1, 0, 500} {
		rec := batch(value, rows)
		assert.True(t, slices.Equal(slices.Repeat([]int64{int64(value)}, rows), rec.Column(0).(*array.Int64).Int64Values()), rows)
		rec.Release()
	}
	assert.Equal(t, slices.Repeat([]int64{1}, 500), numbers.Int64Values(), "a slice keeps its buffer")
	assert.Equal(t, "row 1", text, "text outlives its record")
}

func TestNothingIsAllocatedPerRow(t *testing.T) {
	const schema = "id:string x:float64 n:int64 at:timestamp l:list<float32> u.b:bool"
	for format, message := range map[arrowio.Format]string{
		arrowio.JSON: `{"id":"é\n","x":1e-9,"n":"-3","at":"2024-01-31T09:30:00Z","l":[1,2],"u":{"b":true,"c":[{"d":null}]}}`,
		arrowio.CSV:  `"a,b",1e-9,NA,1700000000000,"[1,2]",True`,
	} {
		d, text := newDecoder(t, format, schema), []byte(message)
		const rows = 200
		assert.Less(t, testenv.Allocations(func() {
			for range rows {
				_, _ = d.Append(text)
			}
		}), rows/10, "%s: only the buffers grow", format)
		rec := d.NewRecord()
		require.Greater(t, rec.NumRows(), int64(rows))
		e, err := arrowio.NewEncoder(format, rec.Schema(), arrowio.EncodeOptions{})
		require.NoError(t, err)
		assert.Zero(t, testenv.Allocations(func() {
			text, _ = e.AppendRow(text[:0], rec, 0)
			text = arrowio.AppendText(text, rec.Column(0), 0)
		}), format)
		rec.Release()
	}
}

func TestTypeNames(t *testing.T) {
	const names = "a:string b:bool c:int32 d:uint64 e:float32 f:binary g:date h:timestamp[s] i:timestamp[ms] j:timestamp[us] k:list<list<timestamp[ns]>>"
	assert.Equal(t, names, describe(schemaOf(t, names)))
	assert.Equal(t, "a:timestamp[ms] b:list<float64>", describe(schemaOf(t, "a:timestamp b:List[Double]")))
	_, err := arrowio.ParseField("a", "flaot64")
	require.EqualError(t, err, `unknown type "flaot64"; did you mean "float64"?`)
	_, err = arrowio.ParseField("a", "list<timestamp[days]>")
	require.ErrorContains(t, err, "timestamp[s|ms|us|ns]")

	_, err = arrowio.NewDecoder(arrowio.JSON, arrow.NewSchema([]arrow.Field{{Name: "s", Type: arrow.StructOf()}}, nil), arrowio.DecodeOptions{})
	require.ErrorContains(t, err, `column "s"`)
	_, err = arrowio.NewDecoder(arrowio.Parquet, schemaOf(t, "a:bool"), arrowio.DecodeOptions{})
	require.ErrorContains(t, err, "not a format for messages")
}

func TestFormatNames(t *testing.T) {
	for path, want := range map[string]string{"a/B.CSV.GZ": "csv gzip", "a.ndjson": "json ", "a.zst": " zstd", "a.feather": "arrow_file ", "-": " "} {
		format, compression := arrowio.FormatOf(path)
		assert.Equal(t, want, fmt.Sprint(format, " ", compression))
	}
	for name, want := range map[string]arrowio.Format{"JSONL": arrowio.JSON, "arrow": arrowio.Arrow, "xml": ""} {
		format, err := arrowio.ParseFormat(name)
		assert.Equal(t, want, format)
		assert.Equal(t, want == "", err != nil)
	}
	for name, want := range map[string]arrowio.Compression{"gzip": arrowio.Gzip, "none": arrowio.Uncompressed, "xz": ""} {
		compression, err := arrowio.ParseCompression(name)
		assert.Equal(t, want, compression)
		assert.Equal(t, want == "", err != nil)
	}
}
