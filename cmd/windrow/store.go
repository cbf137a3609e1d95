package main

import (
	"github.com/windrowml/windrow/connectors/kafka"
	"github.com/windrowml/windrow/model/store"
)

// storeSchemes are the places other than a directory in which a model store can be.
var storeSchemes = []store.Scheme{
	{Name: kafka.StoreScheme, Open: func(location string) (store.Backend, error) { return kafka.NewStore(location) }},
}
