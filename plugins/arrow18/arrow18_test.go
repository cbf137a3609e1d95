package arrow18_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unsafe"

	v18 "github.com/apache/arrow-go/v18/arrow"
	array18 "github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	memory18 "github.com/apache/arrow-go/v18/arrow/memory"
	v15 "github.com/apache/arrow/go/v15/arrow"
	array15 "github.com/apache/arrow/go/v15/arrow/array"
	memory15 "github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/plugins/arrow18"
)

// Each version builds the same rows from JSON by itself, and judges what the bridge makes of the other's.
func TestRandomRecordsCrossBothWays(t *testing.T) {
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 18))
		s := randomShape(r, 3)
		if every := append(outermost(), leaves...); seed < uint64(3*len(every)) {
			s = every[seed/3]
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { cross(t, r, s) })
	}
}

func cross(t *testing.T, r *rand.Rand, s shape) {
	mem15, mem18 := memory15.NewCheckedAllocator(memory15.NewGoAllocator()), memory18.NewCheckedAllocator(memory18.NewGoAllocator())
	count := r.IntN(40)
	values := s.values(r, count)
	for i := range values {
		if values[i] == nil && v15.IsUnion(s.older.ID()) {
			values[i] = s.value(r)
		}
	}
	rows, err := json.Marshal(values)
	require.NoError(t, err)
	start := r.IntN(count/2 + 1)
	end := count - r.IntN(count/2+1)
	older, newer := build(t, s, string(rows), mem15, mem18, int64(start), int64(end))

	got15, err := arrow18.ToV15(newer)
	require.NoError(t, err)
	got18, err := arrow18.ToV18(older)
	require.NoError(t, err)
	require.Equal(t, older.Schema().String(), got15.Schema().String())
	require.Equal(t, newer.Schema().String(), got18.Schema().String())
	require.Equal(t, describe[v15.Field](s.older), describe[v15.Field](got15.Column(0).DataType()))
	require.Equal(t, describe[v18.Field](s.newer), describe[v18.Field](got18.Column(0).DataType()))
	want15, want18 := asJSON(t, older), asJSON(t, newer)
	requireShared(t, got15.Column(0).Data(), newer.Column(0).Data())
	requireShared(t, older.Column(0).Data(), got18.Column(0).Data())

	held15, held18 := mem15.CurrentAlloc(), mem18.CurrentAlloc()
	older.Release()
	newer.Release()
	require.Equal(t, []int{held15, held18}, []int{mem15.CurrentAlloc(), mem18.CurrentAlloc()}, "the converted records hold the memory")
	require.Equal(t, want15, asJSON(t, got15), s.older)
	require.Equal(t, want18, asJSON(t, got18), s.newer)
	got15.Release()
	got18.Release()
	mem15.AssertSize(t, 0)
	mem18.AssertSize(t, 0)
}

func build(t *testing.T, s shape, rows string, mem15 memory15.Allocator, mem18 memory18.Allocator, start, end int64) (v15.Record, v18.RecordBatch) {
	field15, field18 := s.fields("x")
	column15, _, err := array15.FromJSON(mem15, s.older, strings.NewReader(rows))
	require.NoError(t, err)
	defer column15.Release()
	whole15 := array15.NewRecord(v15.NewSchema([]v15.Field{field15}, &field15.Metadata), []v15.Array{column15}, -1)
	defer whole15.Release()

	column18, _, err := array18.FromJSON(mem18, s.newer, strings.NewReader(rows))
	require.NoError(t, err)
	defer column18.Release()
	whole18 := array18.NewRecordBatch(v18.NewSchema([]v18.Field{field18}, &field18.Metadata), []v18.Array{column18}, -1)
	defer whole18.Release()
	return whole15.NewSlice(start, end), whole18.NewSlice(start, end)
}

// describe spells out a type and the metadata at every depth. TypeEqual will not do, as within a list view it tells a
// timestamp that has cached its zone from one that has not.
func describe[Field any](dataType any) string {
	text := fmt.Sprint(dataType)
	if nested, ok := dataType.(interface{ Fields() []Field }); ok {
		for _, field := range nested.Fields() {
			text += fmt.Sprintf("\n%v {%s}", field, describe[Field](reflect.ValueOf(field).FieldByName("Type").Interface()))
		}
	}
	return text
}

func asJSON(t *testing.T, record json.Marshaler) string {
	text, err := record.MarshalJSON()
	require.NoError(t, err)
	return string(text)
}

func requireShared(t *testing.T, older v15.ArrayData, newer v18.ArrayData) {
	require.Equal(t, []int{older.Len(), older.Offset()}, []int{newer.Len(), newer.Offset()})
	require.Len(t, newer.Buffers(), len(older.Buffers()))
	for i, buffer := range older.Buffers() {
		if other := newer.Buffers()[i]; buffer == nil {
			require.Nil(t, other)
		} else {
			require.Equal(t, buffer.Len(), other.Len())
			require.Same(t, unsafe.SliceData(buffer.Bytes()), unsafe.SliceData(other.Bytes()))
		}
	}
	require.Len(t, newer.Children(), len(older.Children()))
	for i, child := range older.Children() {
		requireShared(t, child, newer.Children()[i])
	}
	if older.DataType().ID() == v15.DICTIONARY {
		requireShared(t, older.Dictionary(), newer.Dictionary())
	}
}

func TestATypeThatOnlyOneVersionHasIsRefused(t *testing.T) {
	for want, dataType := range map[string]v18.DataType{
		`column "x": Arrow v15 has no type decimal32(5, 2); cast it, or leave it out`:                                      &v18.Decimal32Type{Precision: 5, Scale: 2},
		`column "x": Arrow v15 has no type decimal64(12, 0); cast it, or leave it out`:                                     v18.ListOf(v18.MapOf(&v18.Decimal64Type{Precision: 12}, v18.Null)),
		`column "x": extension type "arrow.uuid" is not registered with Arrow v15; register it there, or pass its storage`: extensions.NewUUIDType(),
	} {
		mem := memory18.NewCheckedAllocator(memory18.NewGoAllocator())
		schema := v18.NewSchema([]v18.Field{{Name: "id", Type: v18.PrimitiveTypes.Int8, Nullable: true}, {Name: "x", Type: dataType, Nullable: true}}, nil)
		batch, _, err := array18.RecordFromJSON(mem, schema, strings.NewReader(`[{"id": 1, "x": null}]`))
		require.NoError(t, err)
		_, err = arrow18.ToV15(batch)
		require.EqualError(t, err, want)
		_, err = arrow18.SchemaToV15(schema)
		require.EqualError(t, err, want)
		batch.Release()
		mem.AssertSize(t, 0)
	}
}

// bool8 is v15's side of an extension type that v18 comes with.
type bool8 struct{ v15.ExtensionBase }

type bool8Array struct{ array15.ExtensionArrayBase }

func (*bool8) ArrayType() reflect.Type { return reflect.TypeFor[bool8Array]() }
func (*bool8) ExtensionName() string   { return "arrow.bool8" }
func (*bool8) Serialize() string       { return "" }

func (b *bool8) ExtensionEquals(other v15.ExtensionType) bool {
	return other.ExtensionName() == b.ExtensionName()
}

func (*bool8) Deserialize(storage v15.DataType, _ string) (v15.ExtensionType, error) {
	return &bool8{v15.ExtensionBase{Storage: storage}}, nil
}

func TestAnExtensionTypeThatBothKnowCrosses(t *testing.T) {
	require.NoError(t, v15.RegisterExtensionType(&bool8{}))
	defer func() { require.NoError(t, v15.UnregisterExtensionType("arrow.bool8")) }()
	mem := memory18.NewCheckedAllocator(memory18.NewGoAllocator())
	defer mem.AssertSize(t, 0)
	schema := v18.NewSchema([]v18.Field{{Name: "x", Type: extensions.NewBool8Type(), Nullable: true}}, nil)
	batch, _, err := array18.RecordFromJSON(mem, schema, strings.NewReader(`[{"x": true}, {"x": null}]`))
	require.NoError(t, err)
	defer batch.Release()

	record, err := arrow18.ToV15(batch)
	require.NoError(t, err)
	defer record.Release()
	require.Equal(t, "[1 (null)]", record.Column(0).(*bool8Array).Storage().String())
	back, err := arrow18.ToV18(record)
	require.NoError(t, err)
	defer back.Release()
	require.True(t, array18.RecordEqual(batch, back))
	backSchema, err := arrow18.SchemaToV18(record.Schema())
	require.NoError(t, err)
	require.True(t, schema.Equal(backSchema))
}

func TestAnEmptyDictionaryColumnNeedsNoDictionary(t *testing.T) {
	dataType := &v18.DictionaryType{IndexType: v18.PrimitiveTypes.Int8, ValueType: v18.BinaryTypes.String}
	column := array18.MakeFromData(array18.NewData(dataType, 0, make([]*memory18.Buffer, 2), nil, 0, 0))
	record, err := arrow18.ToV15(array18.NewRecordBatch(v18.NewSchema([]v18.Field{{Name: "x", Type: dataType}}, nil), []v18.Array{column}, 0))
	require.NoError(t, err)
	defer record.Release()
	require.Equal(t, v15.DICTIONARY, record.Column(0).DataType().ID())
}
