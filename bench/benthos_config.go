//go:build linux

package main

import (
	"fmt"
	"strings"
)

// benthosBlock is the number of lines between the input's blank ones, at which Benthos can cut it into batches.
const benthosBlock = 250

// benthosSetting is one way to run the pipeline.
type benthosSetting struct {
	batching  string // "none", "policy" or "blocks"
	processor string // "mapping" or "mutation"
	threads   int    // one thread is pinned to one core
	gogc      int
}

// benthosSettings are tried, and the cheapest is compared.
var benthosSettings = []benthosSetting{
	{"none", "mapping", 1, 100},
	{"policy", "mapping", 1, 100},
	{"blocks", "mapping", 1, 100},
	{"blocks", "mapping", 1, 400},
	{"blocks", "mapping", 1, 1600},
	{"blocks", "mutation", 1, 400},
	{"blocks", "mapping", 2, 400},
}

func (s benthosSetting) String() string {
	return fmt.Sprintf("batching %s, `%s`, threads %d, `GOGC` %d", s.batching, s.processor, s.threads, s.gogc)
}

// copying returns the processor that writes a message's id, and one of its fields in the place of a prediction.
func (s benthosSetting) copying(field string) string {
	return fmt.Sprintf(`%s: 'root = {"id": this.id, "prediction": this.%s}'`, s.processor, field)
}

const benthosScoring = `windrow_score: {model: "${MODEL}", keep: [id]}`

// config returns a pipeline with whatever can be turned off, turned off. A batch is written in one call.
func (s benthosSetting) config(processor string) string {
	file := func(scanner string) string {
		return `{file: {paths: ["${INPUT}"], auto_replay_nacks: false, scanner: {lines: {omit_empty: true` + scanner + `}}}}`
	}
	const unarchive, archive = "unarchive: {format: lines}", "archive: {format: lines}"
	input, processors := file(""), []string{processor}
	switch s.batching {
	case "policy":
		input, processors = fmt.Sprintf("{batched: {child: %s, policy: {count: %d, period: 100ms}}}", input, benthosBlock), []string{processor, archive}
	case "blocks":
		input, processors = file(`, custom_delimiter: "\n\n", max_buffer_size: 16000000`), []string{unarchive, processor, archive}
	}
	return fmt.Sprintf(`http: {enabled: false}
metrics: {none: {}}
logger: {level: warn}
input: %s
pipeline: {threads: %d, processors: [%s]}
output: {file: {path: "${OUTPUT}"}}
`, input, s.threads, strings.Join(processors, ", "))
}
