package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"syscall"
	"time"
)

var errHungUp = errors.New("the connection was closed before the broker answered")

// dial reports a connection that fails before its first answer as a failed dial. Only then does the client look for
// another coordinator, and a proxy or load balancer in front of a dead broker accepts every connection.
func (c connection) dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	plain := &net.Dialer{Timeout: min(c.retryTimeout, 10*time.Second)}
	if c.security.tls == nil {
		conn, err = plain.DialContext(ctx, network, address)
	} else {
		conn, err = (&tls.Dialer{NetDialer: plain, Config: c.security.tls}).DialContext(ctx, network, address)
	}
	if err != nil {
		return nil, asFailedDial(err, nil)
	}
	return &openingConn{Conn: conn}, nil
}

func hungUp(err error) bool {
	return errors.Is(err, errHungUp) || errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

func asFailedDial(err error, broker net.Addr) error {
	if hungUp(err) {
		return &net.OpError{Op: "dial", Net: "tcp", Addr: broker, Err: errHungUp}
	}
	return err
}

type openingConn struct {
	net.Conn
	answered atomic.Bool
}

func (c *openingConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.answered.Store(true)
	}
	return n, c.judge(err)
}

func (c *openingConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	return n, c.judge(err)
}

func (c *openingConn) judge(err error) error {
	if err == nil || c.answered.Load() {
		return err
	}
	return asFailedDial(err, c.RemoteAddr())
}
