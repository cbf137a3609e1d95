package match

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRename(t *testing.T) {
	columns := []string{"User\u00a0Name", "Weight （kg）", "ID", "Id", "a", "A", "Cafe\u0301"}
	Rename(columns, []string{"user_name", "username", "weight(kg)", "id", "a", "café"})
	require.Equal(t, []string{"user_name", "weight(kg)", "ID", "Id", "a", "A", "café"}, columns)
}
