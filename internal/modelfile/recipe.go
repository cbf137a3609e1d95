package modelfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/windrowml/windrow/internal/yamltree"
	"github.com/windrowml/windrow/transform"
)

// LoadRecipe reads a recipe for a label, which may be empty. Its errors name the path.
func LoadRecipe(path, label string) (*transform.Recipe, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, yamltree.MaxSize+1))
	if err != nil {
		return nil, err
	}
	if transform.IsStored(text) {
		return nil, fmt.Errorf("%s is a fitted transform, not a recipe", path)
	}
	recipe, err := transform.ParseRecipe(text)
	switch {
	case err != nil:
		return nil, InRecipe(path, err)
	case label != "" && slices.Contains(recipe.Columns(), label):
		return nil, fmt.Errorf("%s makes features of the label %q; remove its line, or write drop", path, label)
	}
	return recipe, nil
}

// InRecipe puts the file's name before each of a recipe's problems.
func InRecipe(path string, err error) error {
	lines := strings.Split(err.Error(), "\n")
	for i, line := range lines {
		if rest, ok := strings.CutPrefix(line, "line "); ok {
			lines[i] = path + ":" + rest
		} else {
			lines[i] = path + ": " + line
		}
	}
	return errors.New(strings.Join(lines, "\n"))
}
