// Package cluster starts a kfake cluster that any Kafka client can use.
//
// kfake is written for franz-go's own tests. This package adds what other
// clients and stray connections need. It is apart from package broker so that
// tests can inject faults while kfake stays out of the public API.
package cluster

import (
	"math"
	"net"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Start runs a cluster of one broker on address. More brokers, which opts may
// ask for, need port 0.
func Start(address string, opts ...kfake.Opt) (*kfake.Cluster, error) {
	defaults := []kfake.Opt{
		kfake.NumBrokers(1),
		kfake.ClusterID("windrow"),
		kfake.ListenFn(func(string, string) (net.Listener, error) { return listen(address) }),
		kfake.GroupMinSessionTimeout(100 * time.Millisecond),
		kfake.GroupMaxSessionTimeout(30 * time.Minute),
	}
	c, err := kfake.NewCluster(append(defaults, opts...)...)
	if err != nil {
		return nil, err
	}
	keepAbortedTransactions(c)
	return c, nil
}

// keepAbortedTransactions works around kfake leaving out a partition's list of
// aborted transactions when the response's size limit ends the fetch there,
// which would hand aborted records to a read_committed consumer. Once anyone
// uses transactions, only the limit per partition applies to such fetches.
func keepAbortedTransactions(c *kfake.Cluster) {
	var transactions atomic.Bool
	Observe(c, func(req *kmsg.InitProducerIDRequest) {
		if req.TransactionalID != nil {
			transactions.Store(true)
		}
	})
	Observe(c, func(req *kmsg.FetchRequest) {
		if req.IsolationLevel == 1 && transactions.Load() {
			req.MaxBytes = math.MaxInt32
		}
	})
}

// Observe calls see with every request of type R before the cluster handles
// it. It may change the request.
func Observe[R kmsg.Request](c *kfake.Cluster, see func(R)) {
	var kind R
	c.ControlKey(kind.Key(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		see(req.(R))
		return nil, nil, false
	})
}
