// Package kafka connects jobs to Kafka: [SourceKind] reads topics as a consumer group, [SinkKind] writes one,
// [Decoder] serves programs that fetch with kafka-go themselves, and [Store] keeps a model store in a topic.
// Two more read a topic in no group: [Table] for a lookup, and [BrowseKind] for a person to look at.
//
// Delivery is at least once, or exactly once in transactions. The client is franz-go, which filters aborted
// transactions and retries a produce without duplicating it; internal/comparison holds the evidence against kafka-go
// on both.
//
// # Source
//
// One goroutine polls and cuts the records into chunks, which the job's workers decode. Rebalance callbacks run only
// while it waits in a poll, so the open chunks need no lock and no record of a past assignment can follow a new one.
// Giving up a partition drops its open chunk and takes a checkpoint, which commits. A partition that was lost instead
// is forgotten first, so its late positions are never committed. A commit that meets a rebalance is put off, and made
// up after it: within a second, at a handover or at the end.
//
// A second goroutine asks the cluster for metadata and end offsets: it finds new topics and partitions, measures lag,
// and ends the job when an outage outlasts retry_timeout, because the client itself would retry in silence for ever.
//
// # Sink
//
// Each worker encodes rows into a slab, which the client holds until its last message is acknowledged. The bytes of
// all slabs under way are capped, which is the back-pressure. The first failure is final: no Flush succeeds after it.
//
// # Transactions
//
// A job that is exactly once, or has a changelog, has one transactor. Its sources become one union, and its sinks share
// the transactor's producer. The group fences: each transaction carries the offsets of all the member's partitions under
// its generation, as in KIP-447. Nothing is rolled back in place. Losing the partitions or the transaction ends the
// run, and the engine starts it again.
//
// A changelog has a partition for each of its node's input. The key "e" and an entry's key holds the entry's value, or
// null once it is deleted. The key "h" holds JSON: the format's version, the node's kind, the number of partitions, and
// the offsets that the state has reached. A restore reads committed messages up to the high watermark.
//
// # Store
//
// A store reads partition 0 to its end before every step, and remembers where each piece is, not its bytes. It needs
// no group and no transactions. internal/pieces gives the format, and says how writers agree.
package kafka
