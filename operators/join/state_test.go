package join

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStateThatCannotBeReadIsRefused(t *testing.T) {
	for saved, want := range map[string]string{
		`{"version": 2, "store": "of another shape"}`: "the state has format 2, and this version of Windrow reads format 1",
		`{"version": 1, "store": 7}`:                  "the state is damaged",
		`{}`:                                          "the state is damaged",
	} {
		require.ErrorContains(t, new(operator).RestoreState(t.Context(), []byte(saved)), want)
	}
}
