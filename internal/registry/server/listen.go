package server

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"time"
)

// Listen serves an empty registry at HOST:PORT until stop is called. An empty host means loopback.
func Listen(address string) (url string, stop func(), err error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return "", nil, fmt.Errorf("registry: %w", err)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return "", nil, fmt.Errorf("registry: %w", err)
	}
	server, done := &http.Server{Handler: New(), ReadTimeout: time.Minute, WriteTimeout: time.Minute}, make(chan struct{})
	go func() {
		defer close(done)
		_ = server.Serve(listener) // until it is closed
	}()
	return "http://" + listener.Addr().String(), func() { _ = server.Close(); <-done }, nil
}
