package registry_test

import (
	"testing"

	"github.com/bufbuild/protocompile"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/windrowml/windrow/internal/registry"
)

func proto3(body string) string { return `syntax = "proto3"; message M {` + body + "}" }

// protoBytes encodes each text with the library and joins the results, unless the value is bytes already.
func protoBytes(t testing.TB, schema string, value any) (encoded []byte) {
	if raw, ok := value.([]byte); ok {
		return raw
	}
	source := &protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(map[string]string{"m": schema})}
	files, err := (&protocompile.Compiler{Resolver: protocompile.WithStandardImports(source)}).Compile(t.Context(), "m")
	require.NoError(t, err)
	for _, text := range value.([]string) {
		message := dynamicpb.NewMessage(files[0].Messages().Get(0))
		require.NoError(t, prototext.Unmarshal([]byte(text), message))
		encoded, err = proto.MarshalOptions{Deterministic: true}.MarshalAppend(encoded, message)
		require.NoError(t, err)
	}
	return encoded
}

const (
	richProto = `syntax = "proto3"; import "google/protobuf/timestamp.proto"; import "google/protobuf/struct.proto";
	message M { sint32 n = 1; optional double o = 2; E e = 3; map<string, double> m = 4; map<int32, M> mm = 5; repeated sfixed32 l = 6;
	M next = 7; oneof c { string s = 8; M other = 9; } google.protobuf.Timestamp t = 10; google.protobuf.Struct any = 1000; repeated M ms = 11; }
	enum E { A = 0; B = 1; }`
	richProtoColumns = "n:int8 o:float32 e:string m:string m.a.b:float64 mm.-1.n:int64 l:list<int64> next.n:int8 next.l:string s:string other.n:int8 t:timestamp any:string ms:list<string>"
	richProtoValue   = `n: -1 o: 0 e: 7 m {key: "a.b" value: 1.5} mm {key: -1 value {n: 4}} l: [-1, 2] next {l: 3} s: "x" t {seconds: -1 nanos: 5000}
	any {fields {key: "k" value {bool_value: true}}} ms {e: B}`
)

func TestProtobuf(t *testing.T) {
	for _, e := range []example{
		{name: "every kind", writer: richProto, payload: []string{richProtoValue}, columns: richProtoColumns,
			row: `{"n":-1,"o":0,"e":"7","m":"{\"a.b\":1.5}","m.a.b":1.5,"mm.-1.n":4,"l":[-1,2],"next.n":0,"next.l":"[3]","s":"x","other.n":null,` +
				`"t":"1969-12-31T23:59:59.000005Z","any":"{\"k\":true}","ms":["{\"e\":\"B\"}"]}`},
		{name: "nothing set", writer: richProto, payload: []byte{}, columns: richProtoColumns,
			row: `{"n":0,"o":null,"e":"A","m":"{}","m.a.b":null,"mm.-1.n":null,"l":[],"next.n":null,"next.l":null,"s":null,"other.n":null,"t":null,"any":null,"ms":[]}`},
		{name: "pieces merge, and the last wins", writer: richProto, payload: []string{`n: 1 l: 1 next {n: 1} s: "x"`, `n: 2 l: 2 next {e: B} other {}`},
			columns: "n:int8 l:list<int8> next.n:int8 next.e:string s:string", row: `{"n":2,"l":[1,2],"next.n":1,"next.e":"B","s":null}`},
		{name: "packed and not", writer: proto3("repeated int32 l = 1;"), payload: []byte{8, 1, 10, 2, 2, 3, 8, 4}, columns: "l:list<int8>", row: `{"l":[1,2,3,4]}`},
		{name: "proto2", writer: `syntax = "proto2"; message M { optional sint32 a = 1 [default = -5]; optional int32 b = 2; optional group G = 3 { optional int32 c = 4; } }`,
			payload: []string{"G {c: 1}"}, columns: "a:int8 b:int8 g.c:int8", row: `{"a":-5,"b":null,"g.c":1}`},
		{name: "renamed, with the reader's numbers", writer: proto3("int32 old = 1;"), reader: proto3("int64 new = 1; int32 added = 2;"),
			payload: []string{"old: 3"}, columns: "new:float64 added:int8", row: `{"new":3,"added":0}`},
		{name: "the wrong encoding", writer: proto3("double x = 1;"), payload: []byte{8, 1}, columns: "x:float64", fault: "not encoded as"},
		{name: "cut short", writer: proto3("string x = 1;"), payload: []byte{10, 5, 'a'}, columns: "y:string", fault: "ends too soon"},
		{name: "over an int64", writer: proto3("uint64 x = 1;"), payload: []string{"x: 18446744073709551615"}, columns: "x:int64", fault: `column "x"`},
	} {
		t.Run(e.name, func(t *testing.T) { e.check(t, registry.Protobuf, protoBytes(t, e.writer, e.payload)) })
	}
}

func FuzzProtobuf(f *testing.F) {
	fuzz(f, registry.Protobuf, richProto, richProtoColumns, protoBytes(f, richProto, []string{richProtoValue}))
}
