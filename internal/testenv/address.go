package testenv

import (
	"net"
	"testing"
)

// Address returns a loopback address on which nothing listens, for a server that a test stops, or starts again. A port
// that is merely closed can go to another test's server. This one is held by a connection until the test ends.
func Address(t testing.TB) string {
	t.Helper()
	hold := func(conn net.Conn, err error) {
		if err != nil {
			t.Fatalf("holding a port: %v", err)
		}
		t.Cleanup(func() { _ = conn.Close() })
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatalf("finding a port: %v", err)
	}
	defer func() { _ = listener.Close() }()
	hold(net.Dial("tcp", listener.Addr().String()))
	hold(listener.Accept())
	return listener.Addr().String()
}
