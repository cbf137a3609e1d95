package learn_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/model/drift"
	"github.com/windrowml/windrow/model/learn"
)

func TestAFitProfilesItsOwnRowsAsTheRecipeReadsThem(t *testing.T) {
	learner := learn.Learner{Settings: settingsOf(t, "n_estimators", "2"), Preprocessor: featurizers(t)}
	for _, rows := range []int{200, 100} { // the second continues the first
		table := newTable(t, rows, 1)
		for row := range rows {
			table.Weights = append(table.Weights, float64(row%2))
		}
		fitted, err := learner.Fit(t.Context(), table)
		require.NoError(t, err)
		bundle, _ := fitted.Model.Bundle()
		require.InDelta(t, rows/2, bundle.Profile.Rows(), 1e-9)
		kinds := map[string]drift.Kind{}
		for _, c := range bundle.Profile.Columns() {
			kinds[c.Name()] = c.Kind()
		}
		require.Equal(t, map[string]drift.Kind{"size": drift.Numbers, "noise": drift.Numbers, "colour": drift.Categories, "note": drift.Text}, kinds)
		learner.Preprocessor, learner.From = nil, fitted.Model
	}
}
