package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/connectors/broker"
	"github.com/windrowml/windrow/gpu"
	"github.com/windrowml/windrow/internal/registry/server"
	"github.com/windrowml/windrow/internal/testenv"
)

// TestMain puts this binary on the PATH as windrow.
func TestMain(m *testing.M) {
	// Under the race detector each process would otherwise idle for a second before it exits.
	os.Setenv("GORACE", "atexit_sleep_ms=0 "+os.Getenv("GORACE"))
	testscript.Main(m, map[string]func(){"windrow": main, "await-listener": awaitListener})
}

// awaitListener is a program that ends once the address in its argument takes connections.
func awaitListener() {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", os.Args[1]); err == nil {
			conn.Close()
			return
		} else if time.Now().After(deadline) {
			log.Fatal(err)
		}
	}
}

// TestScripts runs testdata/script. Each script starts with a copy of the examples folder, and with models/tiny.txt.
func TestScripts(t *testing.T) {
	examples, models := os.DirFS(testenv.Root(t, "examples")), os.DirFS(filepath.Join("testdata", "models"))
	scripts, fixtures := "script", testenv.Root(t, "testdata", "models")
	if gpu.Built {
		scripts = "cuda" // the others leave the device at auto, and timing the stand-in driver takes minutes
	}
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", scripts),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("LD_LIBRARY_PATH", os.Getenv("LD_LIBRARY_PATH")) // where the CUDA build finds its driver
			if err := os.CopyFS(filepath.Join(env.WorkDir, "models"), models); err != nil {
				return err
			}
			env.Setenv("FIXTURES", fixtures)
			return os.CopyFS(filepath.Join(env.WorkDir, "examples"), examples)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "start-broker": startBroker, "start-registry": startRegistry, "produce": produce, "consume": consume,
		},
	})
}

// exits CODE PROGRAM ARGS... is exec for a program that must fail with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := err.(*exec.ExitError); !ok || strconv.Itoa(exit.ExitCode()) != args[0] { //nolint:errorlint // never wrapped
		ts.Fatalf("want exit code %s, but got: %v", args[0], err)
	}
}

// start-broker sets $BROKERS. Topics have one partition, so that their order is known.
func startBroker(ts *testscript.TestScript, _ bool, _ []string) {
	b, err := broker.Start(broker.Config{Partitions: 1})
	ts.Check(err)
	ts.Defer(b.Close)
	ts.Setenv("BROKERS", b.Addr())
}

// start-registry sets $REGISTRY.
func startRegistry(ts *testscript.TestScript, _ bool, _ []string) {
	url, stop, err := server.Listen(":0")
	ts.Check(err)
	ts.Defer(stop)
	ts.Setenv("REGISTRY", url)
}

func connect(ts *testscript.TestScript, options ...kgo.Opt) (context.Context, *kgo.Client) {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(ts.Getenv("BROKERS")), kgo.AllowAutoTopicCreation())...)
	ts.Check(err)
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	ts.Defer(func() { cancel(); client.Close() })
	return ctx, client
}

// produce TOPIC FILE sends each line as a message.
func produce(ts *testscript.TestScript, _ bool, args []string) {
	ctx, client := connect(ts, kgo.DefaultProduceTopic(args[0]))
	var records []*kgo.Record
	for line := range strings.Lines(ts.ReadFile(args[1])) {
		records = append(records, kgo.StringRecord(strings.TrimSpace(line)))
	}
	ts.Check(client.ProduceSync(ctx, records...).FirstErr())
}

// consume TOPIC COUNT waits for at least that many messages, and prints each one's key and value.
func consume(ts *testscript.TestScript, _ bool, args []string) {
	ctx, client := connect(ts, kgo.ConsumeTopics(args[0]), kgo.MetadataMinAge(50*time.Millisecond))
	left, err := strconv.Atoi(args[1])
	ts.Check(err)
	for left > 0 {
		fetches := client.PollFetches(ctx)
		ts.Check(fetches.Err())
		for record := range fetches.RecordsAll() {
			fmt.Fprintf(ts.Stdout(), "%s %s\n", record.Key, record.Value)
			left--
		}
	}
}
