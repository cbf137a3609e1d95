package format

import (
	"encoding/json"
	"fmt"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format/internal/xgboost"
)

// ExportXGBoost returns an ensemble as an XGBoost JSON model, with the booster gblinear for a linear
// one. XGBoost works in float32, so a float64 ensemble scores alike on values that float32 holds.
// An ensemble that XGBoost cannot express is refused.
func ExportXGBoost(e *boost.Ensemble) ([]byte, error) {
	root, err := xgboost.Export(e.Spec())
	if err != nil {
		return nil, fmt.Errorf("export to XGBoost: %w", err)
	}
	return json.Marshal(root)
}
