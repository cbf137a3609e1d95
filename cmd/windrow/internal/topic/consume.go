package topic

import (
	"strings"

	"github.com/windrowml/windrow/connectors/kafka"
	"github.com/windrowml/windrow/pipeline"
)

// Consume holds the flags of "windrow consume".
type Consume struct {
	Cluster
	Start  string
	Follow bool
	Count  int // or 0 for all
	// With names those of [Parts] that are printed beside each value.
	With []string
}

// Job returns the job that prints the topic.
func (c Consume) Job() (*pipeline.Job, error) {
	borrowed, err := c.borrowed(sinkKind)
	if err != nil {
		return nil, err
	}
	own := settings{"start": c.Start, "stop_at_end": !c.Follow && !strings.EqualFold(c.Start, "latest")}
	if c.Count > 0 {
		own["limit"] = c.Count
	}
	source, err := c.node(kafka.BrowseKind(), borrowed, own)
	printer := pipeline.Node{Name: printName, Kind: printName, From: []string{source.Name}, Settings: settings{"with": c.With}}
	// One worker keeps the partitions in order too.
	return &pipeline.Job{Name: "consume", Workers: 1, Nodes: []pipeline.Node{source, printer}}, err
}
