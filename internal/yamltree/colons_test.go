package yamltree

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAColonWithNoSpaceIsTextInAListInsideBraces(t *testing.T) {
	root, errs := ParseLiteral([]byte("a: {b: [localhost:9092, 10.0.0.1:09092 , 12:30:15,\n  x:y z, k: v], c: d}"))
	require.Empty(t, errs)
	inner := root.Items[0].Value
	list := inner.Items[0].Value.Items
	for i, want := range []string{"localhost:9092", "10.0.0.1:09092", "12:30:15", "x:y z"} {
		require.Equal(t, want, list[i].Value.Text)
	}
	require.Equal(t, 2, list[3].Line)
	require.Equal(t, Map, list[4].Value.Shape)
	require.Equal(t, "d", inner.Items[1].Value.Text)
}
