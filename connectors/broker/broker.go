// Package broker runs a Kafka-compatible broker inside the process, for demos,
// tests and trying a job out.
//
// It speaks the real protocol, with consumer groups, transactions and every
// compression codec, so any client can use it. It is one node that keeps
// messages in memory and asks for no credentials: not a place for data that
// matters. A topic is created when a client first asks about it.
package broker

import (
	"cmp"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/windrowml/windrow/connectors/internal/cluster"
)

const (
	// DefaultPartitions is the partition count of a topic created on first use.
	DefaultPartitions = 4

	maxPartitions = 10_000
	// Memory is freed a segment at a time.
	segmentBytes      = 4 << 20
	retentionInterval = 250 * time.Millisecond
)

// Config describes a broker. The zero value listens on a free loopback port.
type Config struct {
	// Listen is HOST:PORT. Port 0 picks a free one, and an empty host means
	// loopback. With 0.0.0.0, clients are sent to this machine's host name.
	Listen string
	// Partitions is the partition count of topics created on first use;
	// 0 means DefaultPartitions.
	Partitions int
	// RetentionBytes, if positive, drops a partition's oldest messages once it
	// holds more than this, read or not. By default every message is kept.
	RetentionBytes int64
}

// Broker is a running broker. Its methods are safe for concurrent use.
type Broker struct {
	addr      string
	retention sync.WaitGroup
	stop      chan struct{}

	mu      sync.Mutex
	cluster *kfake.Cluster // nil once closed, as calls on a closed one block for ever
}

// Start returns a broker that is already accepting connections.
func Start(cfg Config) (*Broker, error) {
	host, port, err := net.SplitHostPort(cmp.Or(cfg.Listen, ":0"))
	if err != nil {
		return nil, fmt.Errorf("broker: cannot listen on %q: want HOST:PORT, such as localhost:9092", cfg.Listen)
	}
	partitions := cmp.Or(cfg.Partitions, DefaultPartitions)
	if err := checkPartitions(partitions); err != nil {
		return nil, fmt.Errorf("broker: %w", err)
	}
	c, err := cluster.Start(net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port),
		kfake.AllowAutoTopicCreation(),
		kfake.DefaultNumPartitions(partitions),
		kfake.BrokerConfigs(map[string]string{
			"log.segment.bytes":   strconv.Itoa(segmentBytes),
			"log.retention.ms":    "-1",
			"log.retention.bytes": strconv.FormatInt(cmp.Or(cfg.RetentionBytes, -1), 10),
		}))
	if err != nil {
		return nil, fmt.Errorf("broker: %w", err)
	}
	// Consumers do not ask for creation, and would fail if started first.
	cluster.Observe(c, func(req *kmsg.MetadataRequest) { req.AllowAutoTopicCreation = true })
	// In a fetch session kfake favours the partitions it served last, and starves the rest of a backlog.
	cluster.Observe(c, func(req *kmsg.FetchRequest) { req.SessionID, req.SessionEpoch = 0, -1 })

	b := &Broker{addr: c.ListenAddrs()[0], cluster: c, stop: make(chan struct{})}
	if cfg.RetentionBytes > 0 {
		b.retention.Go(func() { applyRetention(c, b.stop) })
	}
	return b, nil
}

// Addr returns the HOST:PORT that clients connect to.
func (b *Broker) Addr() string { return b.addr }

// CreateTopic creates a topic with its own partition count. It is an error if
// the topic exists.
func (b *Broker) CreateTopic(name string, partitions int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	err := checkPartitions(partitions)
	if b.cluster == nil {
		err = net.ErrClosed
	}
	if err == nil {
		err = b.cluster.CreateTopic(name, int32(partitions), nil)
	}
	if err != nil {
		return fmt.Errorf("broker: create topic %q: %w", name, err)
	}
	return nil
}

// Close drops every connection and message. Further calls do nothing.
func (b *Broker) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.cluster == nil {
		return
	}
	close(b.stop)
	b.retention.Wait()
	b.cluster.Close()
	b.cluster = nil
}

func checkPartitions(n int) error {
	if n < 1 || n > maxPartitions {
		return fmt.Errorf("a topic has 1 to %d partitions, not %d", maxPartitions, n)
	}
	return nil
}

func applyRetention(c *kfake.Cluster, stop <-chan struct{}) {
	tick := time.NewTicker(retentionInterval)
	defer tick.Stop()
	for {
		select {
		case <-stop:
			return
		case <-tick.C:
			c.ApplyRetention()
		}
	}
}
