// Package windrow scores tree and linear models in a Go program, with no C code.
//
//	scorer, err := windrow.Open("fraud.json") // XGBoost, LightGBM, CatBoost, ONNX or a bundle
//	predictions, err := scorer.Score(nil, row)
//
// It links no Kafka, storage or CUDA code. The rest of the library is for programs that need more:
//
//	to                                                             use
//	swap models, get labels or reasons, or run any other operator  pipeline.OpenStep, with a kind from operators
//	run a graph, with sources, sinks or nodes of your own          pipeline, and builtin for the kinds of the command
//	keep buffers and choose the kernel yourself                    model, boost/kernel and gpu
//	train                                                          model/learn, or boost/train for plain numbers
//	pass records of arrow-go/v18                                   the module plugins/arrow18
//
// The examples show the first two, and docs/embedding.md is the guide.
package windrow
