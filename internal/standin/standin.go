// Package standin is the contract by which "windrow test" uses a Kafka node's own decoding and encoding with no
// cluster and no registry. A planned source or sink offers its part in its membership.Seat.
package standin

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/pipeline"
	"github.com/windrowml/windrow/pipeline/table"
)

// Batch is messages of one partition.
type Batch struct {
	Messages []*kgo.Record
	// JSON says that the values are JSON, whatever the node's format. Those for a registry's format always are, and
	// hold the columns of a key in such a format too.
	JSON bool
}

// Source is a planned kafka_source.
type Source interface {
	// NewStandInDecoder returns a decoder of chunks whose data is a [Batch].
	NewStandInDecoder() (pipeline.Decoder, error)
}

// Sink is a planned kafka_sink.
type Sink interface {
	// NewStandInWriter returns a writer that refuses and routes the rows that the sink would, and sends none.
	NewStandInWriter() (Writer, error)
}

// Writer is a [pipeline.Writer] with the output "oversized".
type Writer interface {
	pipeline.Writer
	pipeline.Splitter
}

// Table is a receiver that brings a topic's table the messages to read in place of the topic's.
type Table interface {
	table.Receiver
	Batches() []Batch
}
