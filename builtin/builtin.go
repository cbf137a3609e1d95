// Package builtin gathers all that the windrow command can run, for programs that run job files too.
//
//	registry, err := builtin.NewRegistry(myKind)
//
// It links the Kafka client and the storage engine. A program that needs less adds only the kinds that it uses to
// [pipeline.NewRegistry].
package builtin

import (
	"github.com/windrowml/windrow/connectors/file"
	"github.com/windrowml/windrow/connectors/kafka"
	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/operators/join"
	"github.com/windrowml/windrow/operators/lookup"
	"github.com/windrowml/windrow/operators/window"
	"github.com/windrowml/windrow/pipeline"
)

// NewRegistry returns a registry of every kind of node in docs/reference.md, and of the caller's own. Later releases add
// kinds, so give yours a prefix, such as your company's name.
func NewRegistry(own ...pipeline.Kind) (*pipeline.Registry, error) {
	schemes := StoreSchemes()
	kinds := []pipeline.Kind{
		file.SourceKind(), kafka.SourceKind(),
		operators.TransformKind(), operators.ScoreKind(schemes...),
		operators.SelectKind(), operators.DeriveKind(), operators.FilterKind(), operators.RouteKind(), operators.SampleKind(),
		operators.TrainKind(schemes...), operators.MonitorKind(schemes...),
		join.LabelsKind(), window.Kind(), lookup.Kind(file.Table(), kafka.Table()),
		file.SinkKind(), kafka.SinkKind(),
	}
	registry := pipeline.NewRegistry()
	if err := registry.Add(append(kinds, own...)...); err != nil {
		return nil, err
	}
	return registry, nil
}

// StoreSchemes are the places other than a directory in which a model store can be: a Kafka topic.
func StoreSchemes() []store.Scheme {
	return []store.Scheme{
		{Name: kafka.StoreScheme, Open: func(location string) (store.Backend, error) { return kafka.NewStore(location) }},
	}
}
