package arrowio_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/arrowio"
)

// readText reads text as a file, and checks that it reads alike a byte at a time in chunks of one record.
func readText(t *testing.T, name, text string, opts arrowio.ReadOptions) reading {
	whole := read(t, strings.NewReader(text), name, opts)
	synctest.Test(t, func(t *testing.T) { // its clock stands still, so the sample is not cut short
		opts.ChunkRows = 1
		slow := read(t, iotest.OneByteReader(strings.NewReader(text)), name, opts)
		assert.Equal(t, whole.rows, slow.rows, text)
		assert.Equal(t, whole.err, slow.err, text)
		synctest.Wait()
	})
	return whole
}

func inUTF16(text string, bigEndian bool) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if bigEndian {
			unit = unit<<8 | unit>>8
		}
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const want = `{"name":"é","x":1.5,"n":1}` + "\n" + `{"name":"b","x":-2.25,"n":2}` + "\n"
	const clean = "name,x,n\né,1.5,1\nb,-2.25,2\n"
	for _, c := range []struct{ text, note string }{
		{clean, ""},
		{"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), ""},
		{strings.ReplaceAll(clean, "\n", "\r"), ""},
		{strings.ReplaceAll(clean, "\n", "\n\n  \n"), ""},
		{strings.ReplaceAll(clean, "\n", ",\n"), ""},
		{strings.ReplaceAll(clean, ",", " , "), ""},
		{strings.ReplaceAll(clean, ",", "|"), ""},
		{inUTF16("\ufeff"+strings.ReplaceAll(clean, ",", "\t"), false), ""},
		{inUTF16(clean, true), ""},
		{"sep=;\n" + strings.ReplaceAll(clean, ",", ";"), ""},
		{"name;x;n\né;1,5;1\nb;-2,25;2", "decimal comma"},
		{"name,x,n\né,1.5,1\nname,x,n\n\"b\",\"-2.25\",\"2\"", ""},
		{"Sales report,,\n,,\n" + clean, "lines 1 to 2 are skipped"},
		{"Sales, by shop\n\n" + clean, "lines 1 to 2 are skipped"},
		{"# Exported: today\n# Source: till\n" + clean, "lines 1 to 2 are skipped"},
		{"Details,Values,\n" + clean, "lines 1 to 1 are skipped"},
		{"```csv\n" + clean + "```\n", ""},
		{"```\nsep=;\n" + strings.ReplaceAll(clean, ",", ";") + "```", ""},
		{strings.Replace(clean, "\n", "\n,(kg),-\n", 1), "line 2 is skipped, as it holds the units"},
		{clean + "Total,-0.75,3\n", "line 4 is skipped, as it holds the totals"},
		{"```\r\n" + strings.ReplaceAll(clean+",,\nGRAND TOTAL:,-0.75,\n,,\n```", "\n", "\r\n"), "line 6 is skipped"},
		{want, ""},
		{"```json\n" + want + "```\n", ""},
		{"// exported, today\r\n# by hand\n" + want, "comments are skipped up to line 2"},
		{strings.ReplaceAll(want, "}", ", }"), ""},
		{"```\n[" + strings.ReplaceAll(want, "\n", ",") + "]\n```", ""},
		{inUTF16("\ufeff"+want, true), ""},
		{"[" + strings.Replace(want, "\n", ",", 1) + "]", ""},
		{"[" + strings.Replace(want, "\n", "]\n[", 1) + "]", ""},
		{strings.ReplaceAll(want, "\n", ""), ""},
		{strings.NewReplacer("{", "{\r\n  ", ",", ",\r\n  ", "}", "\r\n}").Replace(want), ""},
	} {
		got := readText(t, "-", c.text, arrowio.ReadOptions{})
		require.NoError(t, got.err, c.text)
		assert.Equal(t, want, got.rows, c.text)
		assert.Contains(t, strings.Join(got.notes, ""), c.note, c.text)
		assert.Equal(t, c.note == "", got.notes == nil, c.text)
	}
}

func TestEmptyRowsAreNeverLostInSilence(t *testing.T) {
	const one, nulls = `{"a":1,"b":2}`, `{"a":null,"b":null}`
	for _, c := range []struct{ text, rows, note string }{
		{"a,b\n1,2\n,\n,\n\n", one, "at the end, from line 3, are skipped"},
		{"a,b\n1,2\n,\n,\"\"\n", one + nulls + nulls, ""},
		{"a\tb\r\n1\t2\r\n\t", one, "at the end, from line 3, are skipped"},
		{"a,b\n,\n", "", "at the end, from line 2, are skipped"},
		{"a,b\n,\n\n1,2\n", nulls + one, ""},
		{"a\n1\n\"\"\n\n", `{"a":1}{"a":null}`, ""},
		{"a\r\n1\r\n\r\n2\r\n", `{"a":1}{"a":2}`, "blank lines, such as line 3, are skipped"},
		{"a,,b\nNA,x,NA\n1,x,2\n", nulls + one, ""},
	} {
		got := readText(t, "x.csv", c.text, arrowio.ReadOptions{Columns: []string{"a", "b"}})
		assert.Equal(t, c.rows, strings.ReplaceAll(got.rows, "\n", ""), c.text)
		assert.Contains(t, strings.Join(got.notes, ""), c.note, c.text)
		assert.Equal(t, c.note == "", got.notes == nil, c.text)
	}
	kept := readText(t, "x.csv", "a,b\n1,2\n,\n", arrowio.ReadOptions{CSV: arrowio.CSVOptions{KeepEmptyRows: true}})
	assert.Equal(t, reading{schema: "a:float64 b:float64", rows: one + "\n" + nulls + "\n"}, kept)
}

func TestBadRecordsKeepTheirNeighbours(t *testing.T) {
	opts := arrowio.ReadOptions{Schema: schemaOf(t, "a:int64")}
	for _, broken := range []string{`{"a":`, `{"a":2,`, `{"a":[`, `{"b":[1,`, `{"a":"x`, `{"a":2`, `{"a":"x"}`, `{"a":2}}`, `oops {`, `{"b":{"c":1}`, `{`} {
		for _, before := range []string{"", "{\"a\":1}\n"} {
			got := readText(t, "x.jsonl", before+"\n"+broken+"\n{\"a\":3}\n{\"a\":4}", arrowio.ReadOptions{Schema: opts.Schema, Format: arrowio.JSON})
			lead := fmt.Sprintf("%s! %d %#q: ", before, 2+len(before)/8, broken)
			assert.True(t, strings.HasPrefix(got.rows, lead), got.rows)
			assert.True(t, strings.HasSuffix(got.rows, "\n{\"a\":3}\n{\"a\":4}\n"), got.rows)
		}
	}

	assert.Equal(t, "! 1 `{\"a\":`: byte 5: column \"a\": invalid JSON: it ends too soon\n{\"a\":3}\n", readText(t, "x.json", "{\"a\":\n{\"a\":3}\n", opts).rows)
	assert.NotContains(t, readText(t, "x.json", "{\"b\":[\n{\"a\":2},\n{\"a\":3}", opts).rows, "\n{", "the items of a cut list are no rows")

	got := readText(t, "x.json", "[\n {\"a\": 1, \"s\": \"]}\\\"\"},\n 7,\n {\n  \"a\": true1\n },\n {\"a\": 4}", opts)
	assert.Equal(t, "{\"a\":1}\n! 3 `7`: byte 0: expected a JSON object\n"+
		`! 4 "{\n  \"a\": true1\n }": byte 13: invalid JSON: expected a comma or }`+"\n{\"a\":4}\n", got.rows)
	require.EqualError(t, got.err, "the JSON array that starts on line 1 is never closed: the input is truncated")

	got = readText(t, "x.csv", "\"s\n\",A\n\"two\r\nlines\",1\nx,y\n,\nx\n\"open,5\n", opts)
	assert.Equal(t, "{\"a\":1}\n! 5 `x,y`: byte 2: column \"a\": not a number\n{\"a\":null}\n! 7 `x`: byte 1: only 1 of the 2 fields expected\n"+
		`! 8 "\"open,5\n": byte 0: a quoted field is never closed`+"\n", got.rows)
}

func TestInference(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"n,user_id,big,huge,beyond,zip\n1,1,9007199254740993,18446744073709551615,99999999999999999999,02134\n2,2.0,NA,1,1,90210",
			"n:float64 user_id:int64 big:int64 huge:uint64 beyond:string zip:string"},
		{"ok,day,at,none,x,paid\nTrue,2024-01-31,2024-01-31 09:30:00,,nan,1\nfalse,NA,2024-02-01,NA,-inf,1",
			"ok:bool day:date at:timestamp[us] none:string x:float64 paid:float64"},
		{",a,a\n0,x,y", "column_1:float64 a:string a.1:string"},
		{"1.5,2\n3,4", "f0:float64 f1:float64"},
		{"0,1\n3,4", "0:float64 1:float64"},
		{"text\nhello, world\nplain\nmore", "text:string"},
		{"[id],[name]\n1,x", "[id]:float64 [name]:string"},
		{`{"q":"1","m":"1","u":null,"l":[],"o":[{}]}{"m":2,"u":{"a":1,"b":{"c":"x"}},"l":[0.5,null],"z":1}{"z":"x"}`,
			"q:string m:float64 u.a:float64 u.b.c:string l:list<float64> o:list<string> z:string"},
		{"", ""},
	} {
		got := readText(t, "-", c.text, arrowio.ReadOptions{})
		require.NoError(t, got.err)
		assert.ElementsMatch(t, strings.Fields(c.want), strings.Fields(got.schema), c.text)
	}

}

func TestRowsAfterTheSample(t *testing.T) {
	text := strings.Repeat(`{"id":1,"n":1,"none":null}`+"\n", 20_000) +
		`{"id":9007199254740993,"n":1.5,"none":3,"late":2,"unasked":1}` + "\n" + `{"n":9007199254740993}` + "\n" + `{"n":"007"}`
	got := read(t, strings.NewReader(text), "-", arrowio.ReadOptions{Hints: fieldsOf(t, "late:float32 never:float32")})
	lines := strings.Split(got.rows, "\n")[20_000:]
	assert.Equal(t, `{"id":9007199254740993,"n":1.5,"none":"3","late":2,"never":null}`, lines[0])
	assert.Contains(t, lines[1], "declare the column as int64", "an id is never rounded in silence")
	assert.Contains(t, lines[2], "a leading zero")
	assert.Equal(t, []string{"never"}, got.absent)
	assert.Equal(t, []string{`key "unasked" is not read, as the first records lack it; declare its type to read it`}, got.notes)
}

func TestInferredFloatsNeverAlterAnInteger(t *testing.T) {
	for _, first := range []string{"1.5", "1", "NaN", "null"} {
		for _, before := range []int{1, 10_001} {
			for _, hints := range []string{"", "n:float64"} {
				text := strings.Repeat(`{"n":`+first+"}\n", before) + `{"n":1234567890123456789}`
				got := read(t, strings.NewReader(text), "-", arrowio.ReadOptions{Hints: fieldsOf(t, hints)})
				last := strings.Split(got.rows, "\n")[before]
				assert.Regexp(t, `^{"n":"?1234567890123456789"?}$|^! .*declare the column as int64`, last, "%d of %s, %s", before, first, hints)
			}
		}
	}
	const floats = `{"n":1.5}` + "\n" + `{"n":-12345678901234567000}` + "\n" + `{"n":100000000000000000000}` + "\n"
	assert.Equal(t, floats, readText(t, "-", floats, arrowio.ReadOptions{}).rows, "large floats, as we write them")
	assert.Contains(t, readText(t, "-", `{"n":[0.5,9007199254740993]}`, arrowio.ReadOptions{}).rows, "declare the column")
	declared := readText(t, "-", `{"n":9007199254740993}`, arrowio.ReadOptions{Types: fieldsOf(t, "n:float64")})
	assert.Equal(t, `{"n":9007199254740992}`+"\n", declared.rows)
}

func TestChoosingColumns(t *testing.T) {
	const text = "User Name,month,none,n\nann,01,,5\n"
	for want, opts := range map[string]arrowio.ReadOptions{
		`{"n":5,"user_name":"ann"}`:                                                        {Schema: schemaOf(t, "n:int32 user_name:string")},
		`{"User Name":"ann","month":1,"none":null,"n":"5"}`:                                {Types: fieldsOf(t, "n:string"), Hints: fieldsOf(t, "month:float64 other:float64")},
		`{"month":"01"}`:                                                                   {Columns: []string{"month", "other"}},
		`no column "monht"; did you mean "month"?`:                                         {Types: fieldsOf(t, "monht:string")},
		`{"f0":"User Name"} {"f0":"ann"}`:                                                  {Columns: []string{"f0"}, CSV: arrowio.CSVOptions{NoHeader: true}},
		`{"User Name,month,none,n":"ann,01,,5"}`:                                           {CSV: arrowio.CSVOptions{Separator: ';'}},
		`the input is not compressed with gzip`:                                            {Compression: arrowio.Gzip},
		`no record to infer the columns from: line 1: byte 0:` + ` expected a JSON object`: {Format: arrowio.JSON},
	} {
		got := readText(t, "x.csv", text, opts)
		if got.err != nil {
			got.rows = got.err.Error()
		}
		assert.Equal(t, want, strings.TrimSpace(strings.ReplaceAll(got.rows, "\n", " ")))
	}
	hinted := readText(t, "x.csv", "flag,offset,n\nTrue,1,1\n", arrowio.ReadOptions{Hints: fieldsOf(t, "flag:string offset:float32 n:string")})
	assert.Equal(t, "flag:string offset:float64 n:string", hinted.schema)

	got := readText(t, "x.csv", "a,b\n1, x \n", arrowio.ReadOptions{CSV: arrowio.CSVOptions{KeepSpaces: true}})
	assert.Equal(t, `{"a":1,"b":" x "}`+"\n", got.rows)
}

func TestATableInOneObjectIsExplained(t *testing.T) {
	for _, text := range []string{`{"a":{"0":1,"1":2},"b":{"0":3,"1":4}}`, `{"a":[1,2],"b":[3,4]}`} {
		got := readText(t, "x.json", text, arrowio.ReadOptions{Hints: fieldsOf(t, "a:float64")})
		assert.ErrorContains(t, got.err, `orient="records"`)
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestRefusedInput(t *testing.T) {
	var wide strings.Builder
	for i := range 20_001 {
		fmt.Fprintf(&wide, `"k%d":1,`, i)
	}
	for want, src := range map[string]io.Reader{
		"Excel workbook":                        strings.NewReader("PK\x03\x04"),
		"line 1: the header: text is not valid": strings.NewReader("caf\xe9,b\n1,2"),
		"over 20000 different keys":             strings.NewReader("{" + wide.String() + `"z":1}`),
		"more columns than the limit of 20000":  strings.NewReader(strings.Repeat("a,", 20_000) + "a"),
		"line 2: the record is over the limit":  io.MultiReader(strings.NewReader("{}\n{\"a\":\""), endless('x')),
		iotest.ErrTimeout.Error():               io.MultiReader(strings.NewReader("{}\n{"), iotest.ErrReader(iotest.ErrTimeout)),
	} {
		assert.ErrorContains(t, read(t, src, "-", arrowio.ReadOptions{}).err, want)
	}
}

func TestAnObjectWhoseMembersAreReadIsNotUnread(t *testing.T) {
	const line = `{"id": 1, "user": {"age": 3}}`
	for want, columns := range map[string][]string{"": nil, "user user.age": {"id"}} {
		r, err := arrowio.NewReader(t.Context(), strings.NewReader(line), "in.jsonl", arrowio.ReadOptions{Columns: columns})
		require.NoError(t, err)
		assert.Equal(t, want, strings.Join(r.Unread(), " "))
		require.NoError(t, r.Close())
	}
}
