package suggest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/windrowml/windrow/internal/suggest"
)

func TestClosest(t *testing.T) {
	known := []string{"amount", "id", "on_error", "topics", "größe", "x"}
	for typed, want := range map[string]string{
		"amout": "amount", "amuont": "amount", "AMOUNT": "amount", " amount": "amount", "ID": "id", "di": "id",
		"on-error": "on_error", "topic": "topics", "grösse": "größe",
		"merchant": "", "y": "", "": "", "amount": "", strings.Repeat("a", 1000): "",
	} {
		got, ok := suggest.Closest(typed, known)
		assert.Equal(t, want, got, "typed %q", typed)
		assert.Equal(t, want != "", ok, "typed %q", typed)
	}
}

func TestHint(t *testing.T) {
	assert.Equal(t, `; did you mean "amount"?`, suggest.Hint("amout", []string{"amounts", "amount"}))
	assert.Empty(t, suggest.Hint("amout", nil))
}
