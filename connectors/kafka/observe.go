package kafka

import (
	"time"

	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/pipeline"
)

// patience is how long a node may wait for what is usually quick before the job is unready.
const patience = 5 * time.Second

// What a node waits for. Probes show these to anybody, so they name no broker, topic or group.
const (
	noBrokers = "waits for Kafka to answer"
	noTopic   = "waits for a topic to be created"
	joining   = "is joining its group, or restoring state"
)

// awaitBrokers makes the job unready if its result is not called soon.
func awaitBrokers(report *observe.Reporter) (answered func()) {
	key := new(byte)
	report.Wait(key, noBrokers, patience)
	return func() { report.Proceed(key) }
}

// lags needs neither the poller nor a worker: the watcher lists the ends on a connection of its own, so lag goes on
// growing while the job is stalled. A partition is left out until its end is known.
func (p *plannedSource) lags() (partitions []observe.Partition) {
	if s := p.running.Load(); s != nil {
		s.ledger.each(func(partition pipeline.Partition, at progress) {
			if at.end != noOffset && p.reads(partition.Stream) {
				partitions = append(partitions, observe.Partition{Topic: partition.Stream, Index: partition.Index, Lag: max(max(at.end, at.read)-at.durable, 0)})
			}
		})
	}
	return partitions
}
