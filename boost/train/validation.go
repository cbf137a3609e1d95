package train

import (
	"fmt"
	"math"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/metric"
	"github.com/windrowml/windrow/internal/trees/team"
)

// validation scores the held-out rows, and remembers the best round.
type validation struct {
	*tracked
	router *router
	// link turns margins into predictions for metric. It is nil if the score is the mean loss.
	link        *boost.Ensemble
	metric      metric.Metric
	predictions []float64

	latest, best float64
	bestRound    int
}

func newValidation(t *team.Team, p *problem) (*validation, error) {
	margins, err := p.startMargins(p.Validation.Batch, nil)
	if err != nil {
		return nil, err
	}
	v := &validation{tracked: newTracked(t, p, margins, p.Validation.Labels, p.Validation.Weights), router: newRouter(t, p.Validation.Batch)}
	if p.Metric != "" {
		if v.metric, err = metric.Parse(p.Metric); err != nil {
			return nil, err
		}
		if v.metric.Classification() && !p.Loss.Classifier() {
			return nil, fmt.Errorf("eval_metric %v is for classes, but the %v loss is for numbers", v.metric, p.Loss)
		}
		if v.link, err = boost.New(boost.Spec{Base: p.start.Base, Link: p.Loss.Link()}); err != nil {
			return nil, err
		}
		v.predictions = make([]float64, len(margins))
	}
	if v.latest, err = v.score(); err != nil {
		return nil, fmt.Errorf("validation rows: %w", err)
	}
	if v.best = v.latest; p.NeedsValidation() && math.IsNaN(v.best) {
		return nil, fmt.Errorf("the validation score is undefined, so it cannot choose a round; do the %d rows all have one label?", len(v.labels))
	}
	return v, nil
}

func (v *validation) score() (float64, error) {
	if v.link == nil {
		return v.modelLoss(), nil
	}
	if err := v.link.Predictions(v.predictions, v.model); err != nil {
		return 0, err
	}
	return v.metric.Score(metric.Sample{Predictions: v.predictions, Labels: v.labels, Weights: v.weights})
}

// record scores the model after so many rounds.
func (v *validation) record(rounds int) (err error) {
	// The zero metric, like a loss, is better if lower.
	if v.latest, err = v.score(); err == nil && v.metric.Better(v.latest, v.best) {
		v.best, v.bestRound = v.latest, rounds
	}
	return err
}
