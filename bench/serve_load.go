//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// load keeps one request under way on each of some connections, and checks every reply. It polls bare sockets from
// the calling thread, since Go's HTTP client would take more CPU than the server that it measures.
type load struct {
	server *webServer
	// requests has one for each row, and want XGBoost's prediction. In a reply that follows the text before.
	requests [][]byte
	want     []float64
	before   []byte
	next     int
}

type loadResult struct {
	perSecond, cpuMicros float64
	latencies            []time.Duration
}

type connection struct {
	socket, row int
	sent        time.Time
	received    []byte
}

func (l *load) run(ctx context.Context, connections int, window time.Duration) (result loadResult, err error) {
	conns, polls := make([]connection, connections), make([]unix.PollFd, connections)
	for i := range conns {
		socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			return result, err
		}
		defer unix.Close(socket)
		conns[i], polls[i] = connection{socket: socket, received: make([]byte, 0, 4096)}, unix.PollFd{Fd: int32(socket), Events: unix.POLLIN}
		if err := l.connect(&conns[i]); err != nil {
			return result, err
		}
	}
	cpuBefore, err := l.server.cpu()
	began := time.Now()
	for i := range conns {
		err = errors.Join(err, l.send(&conns[i]))
	}
	for waiting := connections; waiting > 0 && err == nil; {
		if _, err := unix.Poll(polls, 1000); ctx.Err() != nil || err != nil && !errors.Is(err, unix.EINTR) {
			return result, errors.Join(err, ctx.Err())
		}
		for i := 0; i < connections && err == nil; i++ {
			whole, c := false, &conns[i]
			if polls[i].Revents != 0 {
				polls[i].Revents = 0
				whole, err = l.receive(c)
			}
			if !whole {
				continue
			}
			if result.latencies = append(result.latencies, time.Since(c.sent)); time.Since(began) < window {
				err = l.send(c)
			} else {
				waiting, polls[i].Fd = waiting-1, -1
			}
		}
	}
	replies, took := float64(len(result.latencies)), time.Since(began)
	cpuAfter, cpuErr := l.server.cpu()
	result.perSecond, result.cpuMicros = replies/took.Seconds(), float64((cpuAfter-cpuBefore).Microseconds())/replies
	return result, errors.Join(err, cpuErr)
}

// connect waits for a first reply, as a busy uvloop is slow to accept, which would count as latency.
func (l *load) connect(c *connection) error {
	err := unix.Connect(c.socket, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: l.server.port})
	if err == nil {
		err = l.send(c)
	}
	for whole := false; !whole && err == nil; {
		whole, err = l.receive(c)
	}
	return err
}

func (l *load) send(c *connection) error {
	c.row, c.sent, c.received = l.next, time.Now(), c.received[:0]
	l.next = (l.next + 1) % len(l.requests)
	_, err := unix.Write(c.socket, l.requests[c.row])
	return err
}

// receive reports whether the reply is now whole and right.
func (l *load) receive(c *connection) (bool, error) {
	n, err := unix.Read(c.socket, c.received[len(c.received):cap(c.received)])
	if n <= 0 {
		return false, errors.Join(err, fmt.Errorf("the connection ended after %q", c.received))
	}
	c.received = c.received[:len(c.received)+n]
	return checkReply(c.received, l.before, l.want[c.row])
}

var contentLength = regexp.MustCompile(`ength: (\d+)`)

// checkReply returns false and no error for a reply that is not yet whole.
func checkReply(reply, before []byte, want float64) (bool, error) {
	head, body, ended := bytes.Cut(reply, []byte("\r\n\r\n"))
	if !ended {
		return false, nil
	}
	found := contentLength.FindSubmatch(head)
	if found == nil || !bytes.HasPrefix(head, []byte("HTTP/1.1 200 ")) {
		return false, fmt.Errorf("the reply is %q", reply)
	}
	if length, _ := strconv.Atoi(string(found[1])); len(body) < length {
		return false, nil
	}
	_, number, _ := bytes.Cut(body, before)
	got, err := strconv.ParseFloat(string(bytes.TrimRight(number, "]}\n")), 64)
	if err != nil || !(math.Abs(got-want) <= tolerance*want) {
		return false, fmt.Errorf("the reply is %q, and XGBoost's prediction %v", body, want)
	}
	return true, nil
}
