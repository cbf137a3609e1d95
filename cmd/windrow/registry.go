package main

import (
	"github.com/windrowml/windrow/builtin"
	"github.com/windrowml/windrow/pipeline"
)

var storeSchemes = builtin.StoreSchemes()

func newRegistry() (*pipeline.Registry, error) { return builtin.NewRegistry() }
