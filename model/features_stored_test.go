package model_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/featurecolumn"
	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/model"
)

// A program may save a transform's features with their metadata, and score them with a later release.
func TestFeatureColumnsOfFormat1AreScoredAndNewerOnesRefused(t *testing.T) {
	words, colours := []string{"note:a b", "note:c"}, []string{"red", "blue"}
	infos := []featurecolumn.Info{
		{First: 1, Total: 3, Name: words[0], Input: "note", Width: 2, Names: featurecolumn.DigestFeatures(words), ZerosAreValues: true},
		{Total: 3, Name: "colour", Input: "colour", Categories: featurecolumn.Digest(colours)},
	}
	stored := testenv.Fixture(t, "testdata/features1.arrows", func() ([]byte, error) {
		schema := arrow.NewSchema([]arrow.Field{featurecolumn.Field("x_note", infos[0]), featurecolumn.Field("x_colour", infos[1])}, nil)
		rows := released(t, array.NewRecord(schema, []arrow.Array{
			released(t, featurecolumn.NewSparse(checked(t), []int32{0, 2, 2, 3}, []int32{0, 1, 1}, []float32{1, 1, 1})),
			released(t, featurecolumn.NewDense(checked(t), []float32{1, 0, 0})),
		}, 3))
		var stream bytes.Buffer
		w := ipc.NewWriter(&stream, ipc.WithSchema(schema))
		err := errors.Join(w.Write(rows), w.Close())
		return stream.Bytes(), err
	})
	read := func(stream []byte) arrow.Record {
		r, err := ipc.NewReader(bytes.NewReader(stream))
		require.NoError(t, err)
		require.True(t, released(t, r).Next())
		return r.Record()
	}
	rows := read(stored)
	for i, want := range infos {
		got, _ := featurecolumn.Describe(rows.Schema().Field(i))
		require.Equal(t, want, got)
	}
	m := stumps(t, boost.Spec{}, boost.Feature{Name: "colour", Categories: colours}, boost.Feature{Name: words[0]}, boost.Feature{Name: words[1]})
	require.Equal(t, "[6 3 4]", predict(t, m, model.Options{}, rows)[0].String())

	newer := read(bytes.Replace(stored, []byte(`"version":1`), []byte(`"version":2`), 1))
	_, err := m.Bind(newer.Schema(), model.Options{})
	require.ErrorContains(t, err, "holds features in format 2, which needs a newer version of Windrow")
}
