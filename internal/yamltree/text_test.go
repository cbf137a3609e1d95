package yamltree

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTextCopiedFromAPage(t *testing.T) {
	const clean = "a:\n  - b: x\u00a0${y}\n"
	for line, texts := range map[int][]string{
		2: {clean, strings.ReplaceAll(clean, " ", "\u00a0")},
		3: {"```yaml\n" + clean + "```"},
		4: {"\r\n```\r\n" + clean + "```\r\n\r\n"},
	} {
		for _, text := range texts {
			root, faults := ParseLiteral([]byte(text))
			require.Empty(t, faults, text)
			item := root.Items[0].Value.Items[0].Value.Items[0]
			require.Equal(t, []any{"b", line, "x\u00a0${y}"}, []any{item.Key, item.Line, item.Value.Text}, text)
		}
	}
}
