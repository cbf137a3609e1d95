package arrowio_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/arrowio"
)

func TestSparseVectorsInEveryFormat(t *testing.T) {
	var rows []string
	for i := range 3000 { // more than the Parquet library writes at once
		rows = append(rows, []string{fmt.Sprintf(`{"indexes":[0,%d],"values":[1,0.1]}`, i+1), `{"indexes":[],"values":[]}`, "null"}[i%3])
	}
	rec := columnOf(t, arrow.StructOf(
		arrow.Field{Name: "indexes", Type: arrow.ListOf(arrow.PrimitiveTypes.Int32), Nullable: true},
		arrow.Field{Name: "values", Type: arrow.ListOf(arrow.PrimitiveTypes.Float32), Nullable: true},
	), "["+strings.Join(rows, ",")+"]")
	want := `{"v":` + strings.Join(rows, "}\n"+`{"v":`) + "}\n"
	assert.Equal(t, "v:struct<indexes: list<int32>, values: list<float32>>", describe(rec.Schema()))
	parts := []arrow.Record{rec.NewSlice(0, 4), rec.NewSlice(4, 5), rec.NewSlice(5, 3000)}

	assert.Equal(t, want, string(write(t, "x.json", parts...)))
	for _, name := range []string{"x.arrows", "x.arrow", "x.parquet"} {
		got := read(t, bytes.NewReader(write(t, name, parts...)), name, arrowio.ReadOptions{})
		require.NoError(t, got.err, name)
		assert.True(t, want == got.rows, "%s: %.300s", name, got.rows)
	}
	assert.Equal(t, "v\n"+`"{""indexes"":[0,1],""values"":[1,0.1]}"`+"\n", string(write(t, "x.csv", rec.NewSlice(0, 1))))
}
