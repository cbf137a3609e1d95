package windrow_test

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
)

// codeLines leaves out blank lines, and evens out white space.
func codeLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return lines
}

// isExcerpt lets a block skip lines, such as error checks, but not change them or their order.
func isExcerpt(block, source []string) bool {
	for _, line := range block {
		at := slices.Index(source, line)
		if at < 0 {
			return false
		}
		source = source[at+1:]
	}
	return true
}

func TestTheDocsShowOnlyGoCodeThatIsTested(t *testing.T) {
	var sources [][]string
	require.NoError(t, fs.WalkDir(os.DirFS("."), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != "." && entry.Name()[0] == '.' {
			return fs.SkipDir
		}
		if err == nil && strings.HasSuffix(path, "_test.go") {
			var text []byte
			text, err = os.ReadFile(path)
			sources = append(sources, codeLines(string(text)))
		}
		return err
	}))
	checked := 0
	for _, page := range testenv.Pages(t) {
		for _, block := range testenv.Blocks(t, page) {
			if len(block.Info) == 0 || block.Info[0] != "go" {
				continue
			}
			lines := codeLines(block.Text)
			found := slices.ContainsFunc(sources, func(source []string) bool { return isExcerpt(lines, source) })
			assert.True(t, found, "%s:%d: no test file has these lines in this order:\n%s", page, block.Line, block.Text)
			checked++
		}
	}
	require.NotZero(t, checked)
}

func TestAnExcerptMaySkipLinesButNotChangeThem(t *testing.T) {
	source := codeLines("a := 1\n\tcheck(a)\n\n\tb  := 2\n")
	assert.True(t, isExcerpt(codeLines("a := 1\nb := 2"), source))
	assert.False(t, isExcerpt(codeLines("b := 2\na := 1"), source))
	assert.False(t, isExcerpt(codeLines("a := 2"), source))
}
