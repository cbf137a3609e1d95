package transform

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFitThenApply(t *testing.T) {
	fitted, matrix := mustFit(t, "columns:\n  age: number\n  id: drop\n  colour: [ordinal: {min_count: 1}]\n", tableOf(
		"colour", valuesOf(t, stringType, `"red", "blue", null`), "age", valuesOf(t, intType, `1, null, 3`)), FitOptions{})
	assert.Equal(t, "1 1 | - 0 | 3 -", showRows(matrix))
	assert.Equal(t, "age colour", featureNames(fitted))
	assert.Equal(t, Feature{"colour", 1, []string{"blue", "red"}}, fitted.Feature(1))

	matrix, counts := mustApply(t, reloaded(t, fitted), tableOf(
		"age", valuesOf(t, stringType, `" 7 ", "old", "NA", ""`), "colour", valuesOf(t, dictionaryOf(stringType), `"red", "green", "", null`)))
	assert.Equal(t, "7 1 | - - | - - | - -", showRows(matrix))
	assert.Equal(t, []Counts{{Null: 1, Unparsable: 1, Empty: 1}, {Null: 1, Unseen: 1, Empty: 1}}, counts)
}
