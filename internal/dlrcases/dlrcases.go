// Package dlrcases runs the shared corpus's cases of DLR metadata, for the tests of the library and of the command.
package dlrcases

import (
	"encoding/json"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
)

// Run turns a table, or with labels an array of predictions, into the JSON that "windrow transform" prints.
type Run func(t *testing.T, metadata, input []byte, labels bool) ([]byte, error)

type testCase struct {
	Name            string
	Metadata, Input json.RawMessage
	Expected        [][][]any
	Predictions     json.RawMessage `json:"output_in"`
	Labels          json.RawMessage `json:"expected_labels"`
	Error           bool
}

// Each checks run against every case.
func Each(t *testing.T, run Run) {
	data, err := os.ReadFile(testenv.Shared(t, "conformance", "data-transform.json"))
	require.NoError(t, err)
	var cases []testCase
	require.NoError(t, json.Unmarshal(data, &cases))
	require.NotEmpty(t, cases)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			input, labels := c.Input, c.Predictions != nil
			if labels {
				input = c.Predictions
			}
			out, err := run(t, c.Metadata, input, labels)
			switch {
			case c.Error:
				require.Error(t, err)
				require.Empty(t, out)
			case labels:
				require.NoError(t, err)
				require.JSONEq(t, string(c.Labels), string(out))
			default:
				require.NoError(t, err)
				requireMatrices(t, c.Expected, out)
			}
		})
	}
}

func requireMatrices(t *testing.T, want [][][]any, out []byte) {
	var got [][][]any
	require.NoError(t, json.Unmarshal(out, &got))
	require.Len(t, got, len(want))
	for i := range want {
		require.Len(t, got[i], len(want[i]))
		for row, cells := range want[i] {
			require.Len(t, got[i][row], len(cells))
			for column, cell := range cells {
				if cell != nil { // null is not checked
					require.Equal(t, rounded(cell), rounded(got[i][row][column]), "transform %d, row %d, column %d", i, row, column)
				}
			}
		}
	}
}

func rounded(cell any) any {
	if f, ok := cell.(float64); ok {
		return "number " + strconv.FormatFloat(float64(float32(f)), 'g', -1, 32)
	}
	return cell
}
