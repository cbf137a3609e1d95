// Package realkafka runs Apache Kafka for tests, through connectors/kafka/scripts/apache-kafka.
//
// A test that uses it has ApacheKafka in its name. CI runs those tests once, in a step of their own, so that brokers
// compete with nothing for the cores.
package realkafka

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/windrowml/windrow/internal/testenv"
)

const (
	// patience bounds every wait. It is reached only when a test fails.
	patience = 3 * time.Minute
	// Ports come in blocks, from below the range that systems hand to outgoing connections.
	firstPort, blockSize, blocks = 20000, 32, 300
)

// Listener is a further listener of each broker.
type Listener struct {
	Name, Protocol string
	// Advertise, if set, returns the address that clients are sent to, given the one that the broker listens on.
	Advertise func(address string) string
}

// Config describes a cluster. The zero value is one broker with a plain listener.
type Config struct {
	Brokers   int
	Listeners []Listener
	// Settings are lines of server.properties.
	Settings []string
}

// Cluster is a set of brokers that ends with the test. Topics have a replica on each.
type Cluster struct {
	t       testing.TB
	script  string
	port    int
	brokers []*broker
}

type broker struct {
	dir       string
	settings  []string
	addresses map[string]string // by listener, as advertised
	lifeline  io.Closer
	ended     chan struct{}
}

const plain = "PLAINTEXT"

// Start returns once every broker serves. It skips the test if Java or the jars are missing.
func Start(t testing.TB, config Config) *Cluster {
	t.Helper()
	c := &Cluster{t: t, script: testenv.Root(t, "connectors", "kafka", "scripts", "apache-kafka")}
	if out, err := exec.Command(c.script, "check").CombinedOutput(); err != nil {
		t.Skipf("needs Apache Kafka: %s (%v)", strings.TrimSpace(string(out)), err)
	}
	c.port = reservePorts(t)
	count := max(config.Brokers, 1)
	require.Less(t, count*(2+len(config.Listeners)), blockSize, "ports")
	for id := range count {
		c.brokers = append(c.brokers, c.configure(id, count, config))
	}
	t.Cleanup(func() {
		for id, b := range c.brokers {
			if c.Kill(id); t.Failed() {
				t.Logf("broker %d logged:\n%s", id, b.logTail())
			}
		}
	})
	for id := range count {
		c.Restart(id)
	}
	for id := range count {
		c.await(id)
	}
	return c
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// reservePorts finds a block of free ports. It holds the last, which keeps other tests out of the block.
func reservePorts(t testing.TB) int {
	for _, block := range rand.Perm(blocks) {
		first := firstPort + block*blockSize
		lock, err := net.Listen("tcp", loopback(first+blockSize-1))
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = lock.Close() })
		for port := first; err == nil && port < first+blockSize-1; port++ {
			var probe net.Listener
			if probe, err = net.Listen("tcp", loopback(port)); err == nil {
				err = probe.Close()
			}
		}
		if err == nil {
			return first
		}
	}
	t.Fatal("no block of ports is free")
	return 0
}

func (c *Cluster) configure(id, count int, config Config) *broker {
	b := &broker{dir: c.t.TempDir(), addresses: map[string]string{plain: loopback(c.port + id)}}
	advertised := plain + "://" + b.addresses[plain]
	listeners := advertised + ",CONTROLLER://" + loopback(c.port+count+id)
	protocols := "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT"
	for i, l := range config.Listeners {
		address := loopback(c.port + (2+i)*count + id)
		listeners += "," + l.Name + "://" + address
		if l.Advertise != nil {
			address = l.Advertise(address)
		}
		advertised += "," + l.Name + "://" + address
		protocols += "," + l.Name + ":" + l.Protocol
		b.addresses[l.Name] = address
	}
	b.settings = append([]string{
		"listeners=" + listeners, "advertised.listeners=" + advertised, "listener.security.protocol.map=" + protocols,
	}, config.Settings...)
	return b
}

// Addr returns the brokers' plain addresses, separated by commas.
func (c *Cluster) Addr() string { return c.ListenerAddr(plain) }

// ListenerAddr is Addr for one of the further listeners.
func (c *Cluster) ListenerAddr(name string) string {
	var all []string
	for _, b := range c.brokers {
		all = append(all, b.addresses[name])
	}
	return strings.Join(all, ",")
}

// Kill ends a broker as kill -9 does. Ids count from 0.
func (c *Cluster) Kill(id int) {
	if b := c.brokers[id]; b.lifeline != nil {
		_ = b.lifeline.Close() // closed already if the broker has ended
		<-b.ended
	}
}

// Restart starts a killed broker on its old data, and does not wait for it to serve.
func (c *Cluster) Restart(id int) {
	c.t.Helper()
	b := c.brokers[id]
	log, err := os.OpenFile(filepath.Join(b.dir, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	require.NoError(c.t, err)
	defer func() { _ = log.Close() }()
	args := []string{"broker", b.dir, fmt.Sprint(id), fmt.Sprint(len(c.brokers)), fmt.Sprint(c.port)}
	cmd := exec.Command(c.script, append(args, b.settings...)...)
	cmd.Stdout, cmd.Stderr = log, log
	lifeline, err := cmd.StdinPipe()
	require.NoError(c.t, err)
	require.NoError(c.t, cmd.Start())
	ended := make(chan struct{})
	b.lifeline, b.ended = lifeline, ended
	go func() {
		_ = cmd.Wait() // it only ever ends by being killed, or with a log that says why
		close(ended)
	}()
}

// await returns once a broker knows of all the others.
func (c *Cluster) await(id int) {
	c.t.Helper()
	b := c.brokers[id]
	client, err := kgo.NewClient(kgo.SeedBrokers(b.addresses[plain]), kgo.DisableClientMetrics())
	require.NoError(c.t, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for {
		resp, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, client.SeedBrokers()[0])
		if err == nil && len(resp.Brokers) == len(c.brokers) {
			return
		}
		select {
		case <-b.ended:
			c.t.Fatalf("broker %d has ended", id)
		case <-ctx.Done():
			c.t.Fatalf("broker %d does not serve: %v", id, err)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (b *broker) logTail() string {
	log, err := os.ReadFile(filepath.Join(b.dir, "log"))
	if err != nil {
		return err.Error()
	}
	return string(log[max(0, len(log)-3000):])
}
