package testenv

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Block is a fenced block of a page of the manual.
type Block struct {
	// Line is that of the opening fence, and Info is the words after it, such as "sh" and "skip".
	Line int
	Info []string
	Text string
}

// Is reports whether the block's fence has exactly these words.
func (b Block) Is(info ...string) bool { return slices.Equal(b.Info, info) }

// Pages returns the paths of the manual's pages from the repository's root, with forward slashes.
func Pages(t testing.TB) []string {
	t.Helper()
	paths, err := filepath.Glob(Root(t, "docs", "*.md"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no pages under docs: %v", err)
	}
	pages := []string{"README.md", "examples/README.md"}
	for _, path := range paths {
		pages = append(pages, "docs/"+filepath.Base(path))
	}
	return pages
}

// Blocks returns the fenced blocks of a page, in order.
func Blocks(t testing.TB, page string) []Block {
	t.Helper()
	text, err := os.ReadFile(Root(t, page))
	if err != nil {
		t.Fatal(err)
	}
	var blocks []Block
	inside := false
	for i, line := range strings.Split(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n") {
		if info, fence := strings.CutPrefix(line, "```"); fence {
			if inside = !inside; inside {
				blocks = append(blocks, Block{Line: i + 1, Info: strings.Fields(info)})
			}
		} else if inside {
			blocks[len(blocks)-1].Text += line + "\n"
		}
	}
	if inside {
		t.Fatalf("%s:%d: the block is not closed", page, blocks[len(blocks)-1].Line)
	}
	return blocks
}
