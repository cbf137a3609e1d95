package model_test

import (
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/derived"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/model"
)

// knowing returns a model that gives 1 for a name, and 0 for any other.
func knowing(t *testing.T, name string) *model.Model {
	hash := boost.HashCategory([]byte(name))
	spec := boost.Spec{
		Features: []boost.Feature{{Name: "floor", Hashed: true}}, Base: []float64{0}, Inputs: boost.Float32,
		Trees: []boost.TreeSpec{{Oblivious: &boost.Oblivious{Levels: []boost.NodeSpec{{Feature: 1}}, Values: []float64{0, 1}}}},
	}
	private.Set(&spec, []derived.Table{{
		Parts: []derived.Part{{}}, Keys: []uint64{derived.NextKey(0, uint64(int64(hash)))}, Values: []float32{1}, Absent: []float32{0},
	}})
	e, err := boost.New(spec)
	require.NoError(t, err)
	return model.New(e)
}

func scoreNames(t *testing.T, m *model.Model, dataType arrow.DataType, texts ...string) []float64 {
	builder := array.NewBuilder(checked(t), dataType)
	defer builder.Release()
	for _, text := range texts {
		require.NoError(t, builder.AppendValueFromString(text))
	}
	got := predict(t, m, model.Options{}, record(t, []string{"floor"}, released(t, builder.NewArray())))
	return got[0].(*array.Float64).Float64Values()
}

func TestHashedCategoryTakesTheSpellingThatTheModelKnows(t *testing.T) {
	text := arrow.BinaryTypes.String
	for _, name := range []string{"1", "True", "true"} {
		require.Equal(t, []float64{1, 1, 0, 0}, scoreNames(t, knowing(t, name), text, "true", "True", "false", "truer"), name)
		require.Equal(t, []float64{1, 0}, scoreNames(t, knowing(t, name), arrow.FixedWidthTypes.Boolean, "true", "false"), name)
	}
	require.Equal(t, []float64{1, 0, 0}, scoreNames(t, knowing(t, "60"), text, "60.0", "060", "60 "))
	require.Equal(t, []float64{1, 0}, scoreNames(t, knowing(t, "60.0"), text, "60.0", "60"))
}

func TestHashedCategoryMatchesInEveryColumnType(t *testing.T) {
	numbers := arrow.PrimitiveTypes
	for _, dataType := range []arrow.DataType{
		arrow.BinaryTypes.String, numbers.Int8, numbers.Uint64, numbers.Float32, numbers.Float64,
		&arrow.DictionaryType{IndexType: numbers.Int8, ValueType: arrow.BinaryTypes.String},
		&arrow.DictionaryType{IndexType: numbers.Int8, ValueType: numbers.Int64},
	} {
		for _, last := range []string{array.NullValueStr, "7"} {
			require.Equal(t, []float64{1, 0, 0}, scoreNames(t, knowing(t, "60"), dataType, "60", "6", last), dataType.String())
		}
	}
}
