package main

import (
	"errors"
	"strings"

	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/transform"
)

// loadRecipe refuses a bad recipe with its file and line, and one that would let a model read its own label.
func loadRecipe(path, label string) (*transform.Recipe, error) {
	recipe, err := modelfile.LoadRecipe(path, label)
	if err != nil {
		return nil, refusal{lineByLine(err)}
	} else if label == "" && recipe.NeedsLabels() {
		return nil, refusef("%s uses target encoding, which needs --label", path)
	}
	return recipe, nil
}

func inRecipe(path string, err error) error { return lineByLine(modelfile.InRecipe(path, err)) }

// lineByLine makes each line of an error read as an error of its own.
func lineByLine(err error) error {
	return errors.New(strings.ReplaceAll(err.Error(), "\n", "\nwindrow: "))
}
