//go:build unix

package endtoend

import (
	"io"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// proxy stands between the jobs and the brokers, and can cut every connection.
type proxy struct {
	t    *testing.T
	mu   sync.Mutex
	open map[*net.TCPConn]bool
}

// front returns an address that leads to a broker's.
func (p *proxy) front(broker string) string {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(p.t, err)
	p.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			go p.relay(client, broker)
		}
	}()
	return listener.Addr().String()
}

func (p *proxy) relay(client *net.TCPConn, broker string) {
	defer client.Close()
	server, err := net.Dial("tcp", broker)
	if err != nil {
		return
	}
	p.mu.Lock()
	p.open[client] = true
	p.mu.Unlock()
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
	p.mu.Lock()
	delete(p.open, client)
	p.mu.Unlock()
}

// cut resets the connections, whatever they are in the middle of, and returns how many there were.
func (p *proxy) cut() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	count := len(p.open)
	for client := range p.open {
		_ = client.SetLinger(0)
		_ = client.Close()
	}
	clear(p.open)
	return count
}
