package registry_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/avro"

	"github.com/windrowml/windrow/internal/registry"
)

type object = map[string]any

// record takes each field as "name:JSON", where the JSON is its type and any further attributes.
func record(name string, fields ...string) string {
	for i, field := range fields {
		name, rest, _ := strings.Cut(field, ":")
		fields[i] = fmt.Sprintf(`{"name":%q,"type":%s}`, name, rest)
	}
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(fields, ","))
}

// avroBytes encodes with the library, unless the value is bytes already.
func avroBytes(t testing.TB, schema string, value any) []byte {
	if raw, ok := value.([]byte); ok {
		return raw
	}
	encoded, err := avro.MustParse(schema).Encode(value)
	require.NoError(t, err)
	return encoded
}

var (
	linked   = record("a.Link", `v:"int"`, `next:["null","Link"]`)
	richAvro = record("R", `n:"long"`, `f:["null","float","string"]`, `e:{"type":"enum","name":"E","symbols":["A","B"]}`,
		`m:{"type":"map","values":["null","double"]}`, `l:{"type":"array","items":{"type":"array","items":["null","string"]}}`,
		`link:`+linked, `d:{"type":"bytes","logicalType":"decimal","precision":30,"scale":2}`,
		`u:{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}`, `t:{"type":"long","logicalType":"timestamp-nanos"}`, `b:"boolean"`, `x:["null","double"]`)
	richAvroValue = object{"n": 1, "f": "2.5", "e": "B", "m": object{"a.b": 1.5}, "l": []any{[]any{"x", nil}, []any{}},
		"link": object{"v": 1, "next": object{"v": 2, "next": nil}}, "d": "-123456789012345678901234.50", "u": [16]byte{15: 1}, "t": -1, "b": true, "x": 0.5}
)

const richAvroColumns = "n:int8 f:float32 e:string m:string m.a.b:float64 l:list<list<string>> link:string link.next.v:int32 d:string u:string t:timestamp b:bool x:float64"

func TestAvro(t *testing.T) {
	one := func(typeJSON string) string { return record("R", "x:"+typeJSON) }
	doubling := record("T0", `a:"null"`)
	for i := 1; i < 50; i++ {
		doubling = record(fmt.Sprint("T", i), "a:"+doubling, fmt.Sprintf(`b:"T%d"`, i-1))
	}
	for _, e := range []example{
		{name: "every kind", writer: richAvro, payload: richAvroValue, columns: richAvroColumns,
			row: `{"n":1,"f":2.5,"e":"B","m":"{\"a.b\":1.5}","m.a.b":1.5,"l":[["x",null],[]],"link":"{\"v\":1,\"next\":{\"v\":2,\"next\":null}}",` +
				`"link.next.v":2,"d":"-123456789012345678901234.50","u":"00000000-0000-0000-0000-000000000001","t":"1969-12-31T23:59:59.999999Z","b":true,"x":0.5}`},
		{name: "all else is skipped", writer: richAvro, payload: richAvroValue, columns: "b:int8", row: `{"b":1}`},
		{name: "reordered, promoted and absent", writer: record("R", `b:"int"`, `a:"float"`, `s:"bytes"`), payload: object{"a": 0.5, "b": -7, "s": []byte("é")},
			columns: "a:float64 b:float64 s:string c:int64", row: `{"a":0.5,"b":-7,"s":"é","c":null}`},
		{name: "doubles", writer: record("R", `a:"double"`, `b:["null","double"]`, `c:["double","null"]`, `d:["long","double"]`, `e:["null","double"]`),
			payload: object{"a": 0.1, "b": nil, "c": 2.5, "d": 7, "e": -3.5}, columns: "a:float64 b:float64 c:float64 d:float64 e:float64",
			row: `{"a":0.1,"b":null,"c":2.5,"d":7,"e":-3.5}`},
		{name: "half a double", writer: one(`["null","double"]`), payload: []byte{2, 0, 0, 0, 0, 0, 0, 0}, columns: "x:float64", fault: "ends too soon"},
		{name: "the writer's alias", writer: record("R", `total:"int","aliases":["amount"]`), payload: object{"total": 3},
			columns: "amount:int64 total:string", row: `{"amount":3,"total":"3"}`},
		{name: "the reader's alias and defaults", writer: record("R", `amount:"int"`), payload: object{"amount": 3},
			reader: record("R", `total:"long","aliases":["amount"]`, `s:["string","null"],"default":"x"`, `l:{"type":"array","items":"float"},"default":[1,2]`,
				`day:{"type":"int","logicalType":"date"},"default":1`, `in:`+record("I", `e:{"type":"enum","name":"E","symbols":["A","B"]}`)+`,"default":{"e":"B"}`,
				`d:{"type":"bytes","logicalType":"decimal","precision":4,"scale":1},"default":"\u00ff"`),
			columns: "total:int64 s:string l:list<float64> day:date in.e:string d:float64", row: `{"total":3,"s":"x","l":[1,2],"day":"1970-01-02","in.e":"B","d":-0.1}`},
		{name: "a plain value", writer: `"string"`, payload: "k", columns: "any.name:string", row: `{"any.name":"k"}`},
		{name: "a plain long as a time", writer: one(`"long"`), payload: object{"x": 1700000000}, columns: "x:timestamp[s]", row: `{"x":"2023-11-14T22:13:20Z"}`},
		{name: "in the wrong unit", writer: one(`"long"`), payload: object{"x": 1700000000}, columns: "x:timestamp", fault: "implausible"},
		{name: "a decimal rounds as its text", writer: one(`{"type":"bytes","logicalType":"decimal","precision":9,"scale":3}`),
			payload: object{"x": big.NewRat(671, 1000)}, columns: "x:float64", row: `{"x":0.671}`},
		{name: "blocks with sizes", writer: one(`{"type":"array","items":"int"}`), payload: []byte{1, 2, 2, 2, 4, 0}, columns: "x:list<int8>", row: `{"x":[1,2]}`},
		{name: "a repeated key", writer: one(`{"type":"map","values":"int"}`), payload: []byte{4, 2, 'k', 2, 2, 'k', 4, 0}, columns: "x.k:int8 y:int8", row: `{"x.k":2,"y":null}`},
		{name: "out of range", writer: one(`"int"`), payload: object{"x": -129}, columns: "x:int8", fault: `schema 1: byte 7: column "x": `},
		{name: "not single", writer: one(linked), payload: []byte{2, 0}, columns: "x:int8", fault: "where a single value"},
		{name: "not UTF-8", writer: one(`"string"`), payload: []byte{2, 0xff}, columns: "x:string", fault: "UTF-8"},
		{name: "left over", writer: one(`"int"`), payload: []byte{2, 2}, columns: "x:int8", fault: "bytes are left"},
		{name: "a huge length", writer: one(`"string"`), payload: binary.AppendVarint(nil, 1<<62), columns: "x:string", fault: "ends too soon"},
		{name: "endless nulls", writer: one(`{"type":"array","items":"null"}`), payload: binary.AppendVarint(nil, 1<<62), columns: "x:list<int8>", fault: "more values than bytes"},
		{name: "endless empty records", writer: one(doubling), payload: []byte{}, columns: "y:int8", fault: "more values than bytes"},
		{name: "too deep", writer: linked, payload: bytes.Repeat([]byte{2}, 1000), columns: "v:int8", fault: "levels deep"},
	} {
		t.Run(e.name, func(t *testing.T) { e.check(t, registry.Avro, avroBytes(t, e.writer, e.payload)) })
	}
}

func TestAvroColumns(t *testing.T) {
	got, err := readSchema(t, registry.Avro, richAvro).Columns()
	require.NoError(t, err)
	require.Equal(t, "n:int64 f:string e:string m:string l:list<list<string>> link.v:int32 link.next:string d:float64 u:string t:timestamp[ns] b:bool x:float64", describe(got))
}

func FuzzAvro(f *testing.F) {
	fuzz(f, registry.Avro, richAvro, richAvroColumns, avroBytes(f, richAvro, richAvroValue))
}
