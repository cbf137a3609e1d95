package model

import (
	"errors"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/model/internal/feed"
)

// Dataset returns a record's features as the ensemble reads them, those that it does not yet use
// included, so that a trainer can continue it. The caller adds the labels. The result may point into the record.
func (b *Binding) Dataset(record arrow.Record) (boost.Dataset, error) {
	if firstHashed(b.model.Ensemble()) >= 0 {
		return boost.Dataset{}, errors.New("the model knows its categories only by their hashes, on which no trainer can go on")
	}
	p := b.NewPredictor(nil, nil)
	if columns, ok := p.feeder.(*columnFeeder); ok {
		columns.feedsUnused = true
	}
	if err := p.readFeatures(record); err != nil {
		return boost.Dataset{}, err
	}
	d := boost.Dataset{Batch: p.batch}
	if t := b.model.parts.Transform; t != nil {
		d.Features, d.Categorical = feed.Features(t)
	} else {
		d.Features, d.Categorical = describeFeatures(b.model.Ensemble())
	}
	return d, nil
}

// describeFeatures takes a feature for categorical if it has names, or if a tree splits it so.
func describeFeatures(e *boost.Ensemble) (features []boost.Feature, categorical []int) {
	splitAsSet := make([]bool, e.NumFeatures()+e.NumDerived())
	for i := range e.NumTrees() {
		for t, at := e.Tree(i), 0; at < t.NumNodes(); at++ {
			if n := t.Node(at); n.Categorical {
				splitAsSet[n.Feature] = true
			}
		}
	}
	for i := range e.NumFeatures() {
		if features = append(features, e.Feature(i)); splitAsSet[i] || features[i].Hashed || len(features[i].Categories) > 0 {
			categorical = append(categorical, i)
		}
	}
	return features, categorical
}
