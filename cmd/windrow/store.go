package main

import "github.com/windrowml/windrow/model/store"

// storeSchemes are the places other than a directory in which a model store can be.
var storeSchemes []store.Scheme
