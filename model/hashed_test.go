package model_test

import (
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/model"
)

func TestHashedCategoryMatchesInEveryColumnType(t *testing.T) {
	hash := boost.HashCategory([]byte("60"))
	e, err := boost.New(boost.Spec{
		Features: []boost.Feature{{Name: "floor", Hashed: true}}, Base: []float64{0}, Inputs: boost.Float32,
		Tables: []boost.Table{{
			Parts: []boost.Part{{}}, Keys: []uint64{boost.NextKey(0, uint64(int64(hash)))}, Values: []float32{1}, Absent: []float32{0},
		}},
		Trees: []boost.TreeSpec{{Oblivious: &boost.Oblivious{Levels: []boost.NodeSpec{{Feature: 1}}, Values: []float64{0, 1}}}},
	})
	require.NoError(t, err)
	numbers := arrow.PrimitiveTypes
	for _, dataType := range []arrow.DataType{
		arrow.BinaryTypes.String, numbers.Int8, numbers.Uint64, numbers.Float32, numbers.Float64,
		&arrow.DictionaryType{IndexType: numbers.Int8, ValueType: arrow.BinaryTypes.String},
		&arrow.DictionaryType{IndexType: numbers.Int8, ValueType: numbers.Int64},
	} {
		for _, last := range []string{array.NullValueStr, "7"} {
			builder := array.NewBuilder(checked(t), dataType)
			for _, text := range []string{"60", "6", last} {
				require.NoError(t, builder.AppendValueFromString(text))
			}
			got := predict(t, model.New(e), model.Options{}, record(t, []string{"floor"}, released(t, builder.NewArray())))
			builder.Release()
			require.Equal(t, []float64{1, 0, 0}, got[0].(*array.Float64).Float64Values(), dataType.String())
		}
	}
}
