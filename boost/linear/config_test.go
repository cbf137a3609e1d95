package linear

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
)

func TestEverySettingIsDocumentedWithItsDefault(t *testing.T) {
	page, err := os.ReadFile(testenv.Root(t, "docs", "linear.md"))
	require.NoError(t, err)
	plain := strings.ReplaceAll(string(page), "`", "")
	require.NotEmpty(t, Keys())
	for _, key := range Keys() {
		row := fmt.Sprintf("| %s | %s | %s |", key.Name, strings.Join(key.Aliases, ", "), key.Default)
		assert.True(t, strings.Contains(plain, strings.ReplaceAll(row, "  ", " ")), row)
		c := DefaultConfig()
		require.NoError(t, c.Set(key.Name, key.Default))
		assert.Equal(t, DefaultConfig(), c)
	}
}

func TestBadSettings(t *testing.T) {
	for _, c := range [][3]string{
		{"reg_lamda", "1", `did you mean "reg_lambda"?`},
		{"solver", "adam", "must be lbfgs or parallel_boosting or sgd or adagrad"},
		{"reg_alpha", "-0.5", "must be a number from 0"},
		{"reg_lambda", "NaN", "must be a number from 0"},
		{"learning_rate", "0", "must be a number above 0"},
		{"mini_batch_size", "0", "must be a whole number from 1"},
	} {
		config := DefaultConfig()
		assert.ErrorContains(t, config.Set(c[0], c[1]), c[2])
	}
}
