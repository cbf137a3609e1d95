//go:build linux

package main

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"
)

// throttle is a loopback proxy that lets each connection send a broker only so many bytes a second.
type throttle struct {
	listener       net.Listener
	broker         netip.AddrPort
	bytesPerSecond float64
	carried        atomic.Int64
	tasks          sync.WaitGroup
}

func startThrottle(broker string, bytesPerSecond float64) (t *throttle, err error) {
	t = &throttle{bytesPerSecond: bytesPerSecond}
	if t.broker, err = netip.ParseAddrPort(broker); err != nil {
		return nil, err
	}
	if t.listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return nil, err
	}
	t.tasks.Go(func() {
		for client, err := t.listener.Accept(); err == nil; client, err = t.listener.Accept() {
			t.tasks.Go(func() { t.sendRequests(client) })
		}
	})
	return t, nil
}

func (t *throttle) addr() string { return t.listener.Addr().String() }

// close waits for the clients to hang up.
func (t *throttle) close() {
	t.listener.Close()
	t.tasks.Wait()
}

func (t *throttle) sendRequests(client net.Conn) {
	defer client.Close()
	broker, err := net.Dial("tcp", t.broker.String())
	if err != nil {
		return
	}
	defer broker.Close()
	t.tasks.Go(func() { t.sendResponses(client, broker) })
	buffer := make([]byte, 256<<10)
	for n, err := client.Read(buffer); err == nil; n, err = client.Read(buffer) {
		time.Sleep(time.Duration(float64(n) / t.bytesPerSecond * float64(time.Second)))
		t.carried.Add(int64(n))
		if _, err := broker.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// sendResponses puts the proxy's address in place of the broker's, or the client would go straight there.
func (t *throttle) sendResponses(client, broker net.Conn) {
	defer client.Close()
	onWire := func(a netip.AddrPort) []byte {
		return binary.BigEndian.AppendUint32([]byte(a.Addr().String()), uint32(a.Port()))
	}
	from, to := onWire(t.broker), onWire(netip.MustParseAddrPort(t.addr()))
	var size [4]byte
	for {
		if _, err := io.ReadFull(broker, size[:]); err != nil {
			return
		}
		response := make([]byte, binary.BigEndian.Uint32(size[:]))
		if _, err := io.ReadFull(broker, response); err != nil {
			return
		}
		if _, err := client.Write(append(size[:], bytes.ReplaceAll(response, from, to)...)); err != nil {
			return
		}
	}
}
