//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	serveTarget      = 10
	serveConnections = 64
	serveWindow      = 2 * time.Second
)

// endpoint is one way to ask one server for a row's prediction.
type endpoint struct {
	name   string
	server *webServer
	path   string
	body   func(d *dataset, row int) string
	// before is the text ahead of the prediction in a reply.
	before string

	busy, alone []loadResult
}

func plainBody(d *dataset, row int) string { return "{" + string(d.fields[row][1:]) }

func tensorBody(d *dataset, row int) string {
	return fmt.Sprintf(`{"inputs":[{"name":"input","datatype":"FP32","shape":[1,%d],"data":[%s]}]}`, len(d.names), d.records[row])
}

func measureServe(ctx context.Context, b *bench) (*table, error) {
	pin, err := onOneCore()
	if err != nil {
		return nil, err
	}
	unpin, err := pinToOtherCore()
	if err != nil {
		return nil, err
	}
	defer unpin()
	t := newTable(fmt.Sprintf("Requests of one row, on one core, from %d connections", serveConnections),
		"model", "server", "requests a second", "CPU, µs a request", "p50, p99, in ms", "the same from one connection", "ratio", fmt.Sprintf("at least %d×", serveTarget))
	for _, m := range b.models {
		if err := b.serveModel(ctx, t, m, pin); err != nil {
			return nil, fmt.Errorf("%s: %w", m.name, err)
		}
	}
	t.note("Ratios are to the faster of FastAPI's two handlers.")
	return t, nil
}

func (b *bench) serveModel(ctx context.Context, t *table, m *model, pin []string) error {
	ours, err := startWebServer(ctx, pin, nil, b.built("windrow"), "serve", m.path, "--name", "magic", "--listen", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer ours.stop()
	theirs, err := startWebServer(ctx, pin, []string{"MODEL=" + m.path, "PYTHONDONTWRITEBYTECODE=1"},
		b.python, "-m", "uvicorn", "fastapi_app:app", "--app-dir", b.source("peer"), "--host", "127.0.0.1", "--port", "0",
		"--loop", "uvloop", "--http", "httptools", "--no-access-log", "--no-proxy-headers", "--no-server-header", "--no-date-header")
	if err != nil {
		return err
	}
	defer theirs.stop()

	const key = `"prediction":`
	endpoints := []*endpoint{
		{name: "Windrow, JSON", server: ours, path: "/score", body: plainBody, before: key},
		{name: "Windrow, Open Inference", server: ours, path: "/v2/models/magic/infer", body: tensorBody, before: `"data":[`},
		{name: "FastAPI, async", server: theirs, path: "/async", body: plainBody, before: key},
		{name: "FastAPI, sync", server: theirs, path: "/sync", body: plainBody, before: key},
	}
	for round := range b.cpuRounds {
		log.Printf("serve: %s, round %d of %d", m.name, round+1, b.cpuRounds)
		for _, e := range endpoints {
			if err := e.measure(ctx, b.data, m); err != nil {
				return fmt.Errorf("%s: %w", e.name, err)
			}
		}
	}
	rate := func(r loadResult) float64 { return r.perSecond }
	peer := max(medianOf(endpoints[2].busy, rate), medianOf(endpoints[3].busy, rate))
	for _, e := range endpoints {
		perSecond, ratio, verdict := medianOf(e.busy, rate), "", ""
		if e.server == ours {
			ratio, verdict = fmt.Sprintf("%.1f×", perSecond/peer), t.judge(perSecond/peer >= serveTarget)
		}
		t.add(m.name, e.name, count(perSecond), count(medianOf(e.busy, func(r loadResult) float64 { return r.cpuMicros })),
			latencyCell(e.busy), latencyCell(e.alone), ratio, verdict)
	}
	return nil
}

// measure adds one round. Its first load only warms the server up.
func (e *endpoint) measure(ctx context.Context, d *dataset, m *model) error {
	l := load{server: e.server, before: []byte(e.before), want: m.want}
	for row := range d.records {
		body := e.body(d, row)
		l.requests = append(l.requests, fmt.Appendf(nil,
			"POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", e.path, len(body), body))
	}
	if _, err := l.run(ctx, serveConnections, serveWindow/8); err != nil {
		return err
	}
	busy, busyErr := l.run(ctx, serveConnections, serveWindow)
	alone, aloneErr := l.run(ctx, 1, serveWindow/2)
	e.busy, e.alone = append(e.busy, busy), append(e.alone, alone)
	return errors.Join(busyErr, aloneErr)
}

func medianOf(rounds []loadResult, figure func(loadResult) float64) float64 {
	var figures []float64
	for _, r := range rounds {
		figures = append(figures, figure(r))
	}
	return percentile(figures, 50)
}

func latencyCell(rounds []loadResult) string {
	var all []time.Duration
	for _, r := range rounds {
		all = append(all, r.latencies...)
	}
	return fmt.Sprintf("%.2f, %.2f", 1000*percentile(all, 50).Seconds(), 1000*percentile(all, 99).Seconds())
}

// webServer is a child that answers on a port of 127.0.0.1.
type webServer struct {
	pid, port int
	stop      func()
}

var announcedPort = regexp.MustCompile(`http://127\.0\.0\.1:(\d+)`)

// startWebServer returns once the child has printed its address.
func startWebServer(ctx context.Context, pin, env []string, args ...string) (*webServer, error) {
	ctx, cancel := context.WithCancel(ctx)
	cmd := command(ctx, slices.Concat(pin, args)...)
	output, err := cmd.StdoutPipe()
	if cmd.Env, cmd.Stderr = append(cmd.Env, env...), cmd.Stdout; err == nil {
		err = cmd.Start()
	}
	if err != nil {
		cancel()
		return nil, err
	}
	s := &webServer{pid: cmd.Process.Pid, stop: func() {
		cancel()
		_ = cmd.Wait() // it was killed
	}}
	var printed []string
	for lines := bufio.NewScanner(output); lines.Scan(); printed = append(printed, lines.Text()) {
		if found := announcedPort.FindStringSubmatch(lines.Text()); found != nil {
			s.port, _ = strconv.Atoi(found[1])
			go func() { _, _ = io.Copy(os.Stderr, output) }()
			return s, nil
		}
	}
	s.stop()
	return nil, fmt.Errorf("%s did not start:\n%s", args[0], strings.Join(printed, "\n"))
}

// cpu returns the user and system time of all the server's threads so far.
func (s *webServer) cpu() (time.Duration, error) {
	const schedulerClock = 2 // as clock_getcpuclockid builds it
	var spent unix.Timespec
	err := unix.ClockGettime(int32(^s.pid<<3|schedulerClock), &spent)
	return time.Duration(spent.Nano()), err
}
