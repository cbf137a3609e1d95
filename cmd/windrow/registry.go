package main

import (
	"github.com/windrowml/windrow/connectors/file"
	"github.com/windrowml/windrow/connectors/kafka"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/operators/join"
	"github.com/windrowml/windrow/operators/lookup"
	"github.com/windrowml/windrow/operators/window"
	"github.com/windrowml/windrow/pipeline"
)

// newRegistry returns every kind of node that a job file may use.
func newRegistry() (*pipeline.Registry, error) {
	registry := pipeline.NewRegistry()
	return registry, registry.Add(
		file.SourceKind(), kafka.SourceKind(),
		operators.TransformKind(), operators.ScoreKind(storeSchemes...),
		operators.SelectKind(), operators.DeriveKind(), operators.FilterKind(), operators.RouteKind(), operators.SampleKind(),
		operators.TrainKind(storeSchemes...), operators.MonitorKind(storeSchemes...),
		join.LabelsKind(), window.Kind(), lookup.Kind(file.Table(), kafka.Table()),
		file.SinkKind(), kafka.SinkKind(),
	)
}
