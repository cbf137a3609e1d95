package main

import (
	"github.com/windrowml/windrow/builtin"
	"github.com/windrowml/windrow/pipeline"
)

func newRegistry() (*pipeline.Registry, error) { return builtin.NewRegistry() }
