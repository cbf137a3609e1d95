package registry_test

import (
	"context"
	"encoding/binary"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/registry"
	"github.com/windrowml/windrow/internal/registry/api"
)

const richJSON = `{"type":"object","required":["z"],"$defs":{"p":{"properties":{"a":{"type":["integer","number"]},"again":{"$ref":"#/$defs/p"}}}},
"properties":{"z":{"type":"integer"},"p":{"$ref":"#/$defs/p"},"l":{"type":"array","items":{"type":"string","format":"date"}}}}`

func TestJSONSchema(t *testing.T) {
	got, err := readSchema(t, registry.JSONSchema, richJSON).Columns()
	require.NoError(t, err)
	require.Equal(t, "z:int64 p.a:float64 p.again:string l:list<date>", describe(got))
	for _, e := range []example{
		{writer: richJSON, payload: `{"z":1,"p":{"a":2}}`, columns: "p.a:float64", row: `{"p.a":2}`},
		{writer: `{"type":"string"}`, payload: `"k"`, columns: "id:string", row: `{"id":"k"}`},
		{writer: richJSON, payload: `{"z":1} {"z":2}`, columns: "z:int8", fault: "not one JSON value"},
		{writer: richJSON, payload: `{"z":x}`, columns: "z:int8", fault: "schema 1: byte 10"},
	} {
		e.check(t, registry.JSONSchema, []byte(e.payload.(string)))
	}
}

func TestWritersMayChangeWithinABatch(t *testing.T) {
	w := newWorld(t)
	old, current := w.register(registry.Avro, record("R", `amount:"int"`)), w.register(registry.Avro, record("R", `hour:"int"`, `amount:"long"`))
	d := w.decoder(registry.Avro, "amount:float64 hour:int8", "")
	w.requests.Store(0)
	for range 2 {
		require.NoError(t, d.Append(append(old, 2), nil))
		require.Error(t, d.Append(append(current, 2), nil))
		require.NoError(t, d.Append([]byte{4, 6}, current))
	}
	require.Equal(t, strings.Repeat(`{"amount":1,"hour":null}`+"\n"+`{"amount":3,"hour":2}`+"\n", 2), drain(t, d)+"\n")
	require.EqualValues(t, 2, w.requests.Load())
	require.Equal(t, 1, strings.Count(w.log.String(), "schema=1 columns=hour"), w.log.String())
}

func TestBadFramesAreBadRecordsAndSpareTheRegistry(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	other, good := w.register(registry.Avro, `"int"`), w.register(registry.Protobuf, proto3("int32 x = 1;"))
	d := w.decoder(registry.Protobuf, "x:int8", "")
	w.requests.Store(0)
	for range 100 {
		for message, want := range map[string]string{
			"": "too short", "\x00\x00": "too short", "\x01\x00\x00\x00\x00\x00": "too short", `{"x":1}`: "format: json", "hello": "magic",
			"\x00\x00\x00\x00\x63\x00": "no schema with the id that the message names, 99", string(other): "schema 1 is avro",
			"\x01" + strings.Repeat("\xab", 16) + "\x00": "abababab-abab-abab-abab-abababababab",
			string(good[:5]) + "\x02\x02":                "indexes", string(good[:5]) + "\xfe\x7f": "indexes",
		} {
			err := d.Append([]byte(message), nil)
			require.ErrorContains(t, err, want)
			require.NotErrorAs(t, err, new(registry.UnavailableError))
		}
	}
	require.ErrorContains(t, d.Append(good, []byte("text")), "header")
	require.EqualValues(t, 5, w.requests.Load(), "once for each id, and again for the first unknown one")
}

func TestARegistryInTroubleMakesNoRecordBad(t *testing.T) {
	w := newWorld(t)
	message := append(w.register(registry.Avro, `"int"`), 2)
	read := func(failures int64, status int) error {
		w.failures.Store(failures)
		w.status.Store(int64(status))
		return w.decoder(registry.Avro, "x:int8", "").Append(message, nil)
	}
	require.NoError(t, read(2, http.StatusServiceUnavailable))
	require.NoError(t, read(1, http.StatusTooManyRequests))
	w.client.StopRetrying()
	for status, want := range map[int]string{401: "credentials", 404: "check the URL", 302: "check the URL", 200: "not a schema registry's", 500: "stopping"} {
		err := read(100, status)
		require.ErrorAs(t, err, new(registry.UnavailableError))
		require.ErrorContains(t, err, want)
	}
}

// write encodes the row that a message gives, and reads that back.
func write(t *testing.T, o registry.Output, declared, row string) (string, error) {
	w := newWorld(t)
	in := w.decoder(registry.JSONSchema, declared, "")
	require.NoError(t, in.Append(append(w.register(registry.JSONSchema, "{}"), row...), nil))
	rec := in.NewRecord()
	defer rec.Release()
	o.Input, o.Topic, o.Mode, o.Strategy, o.Strict = rec.Schema(), "out", registry.Register, registry.ByTopic, true
	for i := range int(rec.NumCols()) {
		o.Columns = append(o.Columns, i)
	}
	if err := o.Plan(); err != nil {
		return "", err
	}
	opened, err := o.Open(t.Context(), w.client)
	require.NoError(t, err)
	encode, err := opened.Bind(rec)
	require.NoError(t, err)
	message, err := encode(nil, 0)
	if err != nil {
		return "", err
	}
	out := w.decoder(o.Format, declared, "")
	require.NoError(t, out.Append(message, nil))
	return drain(t, out), nil
}

func TestDerivedSchemasKeepEveryValue(t *testing.T) {
	const declared = "b:bool i:int8 u:uint32 n:int64 f:float32 d:float64 s:string raw:binary day:date at:timestamp[ns] in.x:int8 in.deep.y:string l:list<float64>"
	for _, format := range registry.Formats() {
		for _, row := range []string{
			`{"b":false,"i":0,"u":4294967295,"n":-9223372036854775808,"f":0.1,"d":0.1,"s":"","raw":"/w==","day":"1900-01-01","at":"1969-12-31T23:59:59.000000001Z","in.x":null,"in.deep.y":"é","l":[1,2]}`,
			`{"b":null,"i":null,"u":null,"n":null,"f":null,"d":null,"s":null,"raw":null,"day":null,"at":null,"in.x":null,"in.deep.y":null,"l":[]}`,
		} {
			got, err := write(t, registry.Output{Format: registry.Format(format)}, declared, row)
			require.NoError(t, err, format)
			require.Equal(t, row, got, format)
		}
	}
}

func TestWritingWithAGivenSchema(t *testing.T) {
	const decimal = `x:{"type":"bytes","logicalType":"decimal","precision":3,"scale":1}`
	for format, examples := range map[registry.Format][]example{
		registry.Avro: {
			{writer: record("R", `x:"int","default":4`, `y:"long","default":5`), columns: "x:int64", payload: `{}`, row: `{"x":4}`},
			{writer: record("R", `x:["string","null","double"]`), columns: "x:float64", payload: `{"x":"NaN"}`, row: `{"x":"NaN"}`},
			{writer: record("R", decimal), columns: "x:float64", payload: `{"x":-12.75}`, row: `{"x":-12.8}`},
			{writer: record("R", decimal), columns: "x:float64", payload: `{"x":100}`, fault: "precision"},
			{writer: record("R", `x:"int"`), columns: "x:int64", payload: `{}`, fault: `column "x": null`},
			{writer: record("R", `x:"int"`), columns: "x:int64", payload: `{"x":2147483648}`, fault: "range"},
			{writer: record("R", `x:"int"`), columns: "x:string", payload: `{}`, fault: `column "x" is string, which cannot be written as a 32-bit integer`},
			{writer: record("R", `x:"int"`), columns: "x:float64", payload: `{"x":-2147483648}`, row: `{"x":-2147483648}`},
			{writer: record("R", `x:"int"`), columns: "x:float64", payload: `{"x":2147483648}`, fault: "range"},
			{writer: record("R", `x:"long"`), columns: "x:float64", payload: `{"x":9223372036854775808}`, fault: "range"},
			{writer: record("R", `x:["null","long"]`), columns: "x:float32", payload: `{"x":1.5}`, fault: `column "x": not a whole number`},
			{writer: record("R", `x:"long"`), columns: "x:float64", payload: `{"x":"NaN"}`, fault: "not a whole number"},
			{writer: record("R", `x:["long","double"]`), columns: "x:float32", payload: `{"x":1.5}`, row: `{"x":1.5}`},
			{writer: record("R", `amount:"int"`), columns: "amout:int8", payload: `{}`, fault: `no column for the required field "amount"`},
			{writer: record("R", `x:"int"`), columns: "x:int8 y:int8", payload: `{}`, fault: `no field for column "y"`},
			{columns: "a-b:int8", payload: `{}`, fault: "cannot name a field"},
			{columns: "a:uint64", payload: `{"a":18446744073709551615}`, fault: "range"},
		},
		registry.Protobuf: {
			{writer: proto3("oneof o { int32 a = 1; int32 b = 2; }"), columns: "a:int8 b:int8", payload: `{"a":1,"b":2}`, fault: "share a oneof"},
			{writer: proto3("enum E { A = 0; } E e = 1;"), columns: "e:string", payload: `{"e":"B"}`, fault: "enum's symbols"},
			{writer: proto3("uint64 x = 1;"), columns: "x:float64", payload: `{"x":1e19}`, row: `{"x":10000000000000000000}`},
			{writer: proto3("uint32 x = 1;"), columns: "x:float64", payload: `{"x":-1}`, fault: "range"},
			{columns: "l:list<int8>", payload: `{"l":[null]}`, fault: "null"},
		},
		registry.JSONSchema: {
			{writer: richJSON, columns: "z:int8 p.a:float64", payload: `{"z":1,"p.a":"NaN"}`, row: `{"z":1,"p.a":null}`},
			{writer: richJSON, columns: "z:int8", payload: `{}`, fault: "null"},
			{writer: richJSON, columns: "z:float64", payload: `{"z":3}`, row: `{"z":3}`},
			{writer: richJSON, columns: "z:float64", payload: `{"z":3.5}`, fault: "not a whole number"},
			{writer: richJSON, columns: "z:string", payload: `{}`, fault: "JSON of type integer"},
		},
	} {
		for _, e := range examples {
			got, err := write(t, registry.Output{Format: format, Schema: readSchema(t, format, e.writer)}, e.columns, e.payload.(string))
			if e.fault != "" {
				require.ErrorContains(t, err, e.fault)
			} else {
				require.NoError(t, err)
				require.Equal(t, e.row, got)
			}
		}
	}
}

// FuzzSchema holds that no schema panics when it is parsed, listed or compiled.
func FuzzSchema(f *testing.F) {
	f.Add("AVRO", richAvro)
	f.Add("PROTOBUF", richProto)
	f.Add("JSON", richJSON)
	f.Fuzz(func(_ *testing.T, typeName, text string) {
		s, err := registry.Resolve(context.Background(), api.Schema{Type: typeName, Text: text}, nil)
		if err == nil {
			s, err = s.Select("")
		}
		if err != nil {
			return
		}
		if declared, err := s.Columns(); err == nil && (registry.Input{Format: s.Format, Columns: declared, Reader: s}).Check() == nil {
			_ = (&registry.Output{Format: s.Format, Input: declared, Columns: []int{0}, Schema: s}).Plan()
		}
	})
}

// FuzzFrame keeps the id, so that the registry is asked once.
func FuzzFrame(f *testing.F) {
	w := newWorld(f)
	frame, d := w.register(registry.Protobuf, proto3("message N { message O { int32 x = 1; } }"))[:5:5], w.decoder(registry.Protobuf, "x:int8", "")
	f.Add([]byte{6, 0, 0, 0, 8, 1})
	f.Add(binary.AppendVarint(nil, 1<<40))
	f.Fuzz(func(t *testing.T, rest []byte) {
		err := d.Append(append(frame, rest...), nil)
		require.Equal(t, err == nil, drain(t, d) != "")
	})
}
