//go:build linux

package endtoend

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/connectors/broker"
	"github.com/windrowml/windrow/internal/testenv"
)

var largestModel = flag.Bool("largest-model", false, "also load a model file just under the limit of 2 GiB")

const mib = 1 << 20

// A limit of docs/guarantees.md. Its input is made at the limit, where the command must work, and just past it, where
// the command must refuse. Both run under caps on memory and time.
type limit struct {
	name     string
	at, past int // 0 leaves that run out
	memory   int // in MiB
	// input writes files of the given size to the sandbox, and returns the command's arguments.
	input   func(s sandbox, size int) []string
	refusal string
}

// CPU time, unlike the clock's, does not depend on what else the machine is doing.
const cpuSecondsToWork, cpuSecondsToRefuse = 60, 15

var limits = []limit{
	{"bytes in a record", 64 * mib, 64*mib + 1, 1024, func(s sandbox, size int) []string {
		return s.copyJob("in.jsonl", paddedRow(size)+"\n", "{a: string}")
	}, "64 MiB"},
	{"bytes in a Kafka batch", 64*mib - 100, 64 * mib, 1024, func(s sandbox, size int) []string {
		return s.job(fmt.Sprintf("kafka_source: {brokers: %q, topics: in, group: g, stop_at_end: true, schema: {a: string}}", s.topic(paddedRow(size))), discardRows)
	}, "over the limit of 64 MiB"},
	{"bytes in a message written", mib - 128, mib - 127, 512, func(s sandbox, size int) []string {
		return s.job(s.file("in.jsonl", paddedRow(size), "{a: string}"), fmt.Sprintf("kafka_sink: {brokers: %q, topic: out}", s.topic("")))
	}, "is over max_message_bytes"},

	{"nesting of a record", 64, 65, 512, nestedRecord, "64 levels"},
	{"nesting of a record, by far", 0, 5_000_000, 512, nestedRecord, "64 levels"},
	{"columns", 20_000, 20_001, 512, wideFile, "columns"},
	{"columns, by far", 0, 1_000_000, 512, wideFile, "columns"},

	{"bytes in a key of window", 4 * mib, 0, 512, func(s sandbox, size int) []string {
		return s.job(s.file("in.csv", keyedRows(2, size), keyedSchema), windowNode, discardRows)
	}, ""},
	{"keys of window", 300_000, 0, 512, func(s sandbox, size int) []string {
		return s.job(s.file("in.csv", keyedRows(size, 40), keyedSchema), windowNode, discardRows)
	}, ""},
	{"bytes in an id of join_labels", 4 * mib, 0, 512, func(s sandbox, size int) []string {
		return s.job(s.file("in.csv", keyedRows(2, size), keyedSchema),
			"filter: {where: fraud}", "join_labels: {labels: n0, id: key, label: fraud, as: label, time: at, label_time: at, within: 1h}", discardRows)
	}, ""},

	{"bytes in a job file", mib, mib + 1, 512, func(s sandbox, size int) []string {
		return s.jobWith(strings.Repeat("#", size-len(smallJob)))
	}, "1 MiB"},
	{"keys in a job file", 10_000, 10_001, 512, func(s sandbox, size int) []string {
		const ofTheJob = 10
		var keys strings.Builder
		for i := range size - ofTheJob {
			fmt.Fprintf(&keys, "k%d: 0, ", i)
		}
		return s.jobWith("x-keys: {" + keys.String() + "}")
	}, "keys"},
	{"nesting of a job file", 16, 17, 512, func(s sandbox, size int) []string {
		return s.jobWith("x-deep: " + strings.Repeat("[", size-1) + strings.Repeat("]", size-1))
	}, "16"},
	{"nodes", 1000, 1001, 512, func(s sandbox, size int) []string {
		filters := slices.Repeat([]string{"filter: {where: a > 0}"}, size-2)
		return s.job(slices.Concat([]string{s.file("in.csv", "a\n1\n", "")}, filters, []string{discardRows})...)
	}, "nodes"},
	{"nesting of an expression", 500, 501, 512, func(s sandbox, size int) []string {
		return s.job(s.file("in.csv", "a\n1\n", ""), "derive: {columns: {b: a"+strings.Repeat(" + a", size-1)+"}}", discardRows)
	}, "500"},

	{"bytes in a model", 32 * mib, 2048 * mib, 512, paddedModel, "over the limit of 2 GiB"},
	{"nesting of a model", 128, 129, 512, func(s sandbox, size int) []string {
		return s.model(1, 1, strings.Repeat("[", size-1)+`""`+strings.Repeat("]", size-1))
	}, "128"},
	{"features of a model", 1 << 20, 1<<20 + 1, 1024, func(s sandbox, size int) []string { return s.model(size, 1, "0") }, "limit of 1048576"},
	{"outputs of a model", 1 << 16, 1<<16 + 1, 512, func(s sandbox, size int) []string { return s.model(1, size, "0") }, "65536"},
}

func (l limit) heavy() bool { return l.at > 10_000 || l.past > 10_000 }

func TestLimits(t *testing.T) {
	testenv.Program(t, "go")
	testenv.Program(t, "sh")
	require.NoError(t, binary.build())
	cases := limits
	if *largestModel {
		cases = append(cases, limit{"bytes in the largest model", 2048*mib - 2, 0, 6144, paddedModel, ""})
	}
	for _, l := range cases {
		if testing.Short() && l.heavy() {
			continue // the binary is not built for the race detector, so a second run would show nothing new
		}
		t.Run(l.name, func(t *testing.T) {
			if l.at > 0 {
				s := sandbox{t, t.TempDir()}
				status, said := s.run(l.memory, cpuSecondsToWork, l.input(s, l.at))
				require.Zero(t, status, said)
				require.NotContains(t, said, "WARN")
			}
			if l.past > 0 {
				s := sandbox{t, t.TempDir()}
				status, said := s.run(l.memory, cpuSecondsToRefuse, l.input(s, l.past))
				require.Contains(t, []int{1, 2}, status, said)
				require.NotContains(t, said, "goroutine ", "it crashed")
				require.Contains(t, said, l.refusal)
			}
		})
	}
	t.Run("the cap on memory holds", func(t *testing.T) {
		status, said := sandbox{t, t.TempDir()}.run(1, cpuSecondsToRefuse, []string{"broker", "--listen", "127.0.0.1:0"})
		require.Equal(t, killed, status)
		require.Equal(t, "over the cap on memory", said)
	})
}

// sandbox is the folder in which one command runs.
type sandbox struct {
	t   *testing.T
	dir string
}

func (s sandbox) path(name string) string { return filepath.Join(s.dir, name) }

func (s sandbox) write(name, content string) {
	require.NoError(s.t, os.WriteFile(s.path(name), []byte(content), 0o600))
}

// killed is the status of a command that has gone over a cap.
const killed = -1

// run returns the exit status and the start of standard error. The kernel caps CPU time. It has no cap on memory that
// suits Go, which reserves far more than it uses, so the peak of resident memory is watched instead.
func (s sandbox) run(memoryMiB, cpuSeconds int, args []string) (status int, said string) {
	ctx, cancel := context.WithTimeout(s.t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", fmt.Sprintf(`ulimit -t %d && exec "$0" "$@"`, cpuSeconds), binary.path}, args...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, append(os.Environ(), "GOMAXPROCS=2", "TMPDIR="+s.dir), &stderr
	require.NoError(s.t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // see ProcessState
		cancel()
		close(ended)
	}()
	peak := 0
	for ; ctx.Err() == nil && peak <= memoryMiB; time.Sleep(2 * time.Millisecond) {
		peak = max(peak, peakMiB(cmd.Process.Pid))
	}
	cancel()
	<-ended
	state := cmd.ProcessState
	s.t.Logf("%v after %v of CPU, in %d MiB", state, (state.UserTime() + state.SystemTime()).Round(time.Millisecond), peak)
	if peak > memoryMiB {
		return killed, "over the cap on memory"
	}
	return state.ExitCode(), string(stderr.Next(2000))
}

// peakMiB returns 0 for a process that has ended. The figure that Wait gives would include this process's own peak.
func peakMiB(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := bytes.Cut(status, []byte("VmHWM:"))
	kib, _, _ := bytes.Cut(rest, []byte("kB"))
	peak, _ := strconv.Atoi(string(bytes.TrimSpace(kib)))
	return peak >> 10
}

const (
	discardRows = `file_sink: {path: "-", format: json}`
	keyedSchema = "{key: string, at: timestamp, fraud: bool}"
	windowNode  = `window: {key: key, time: at, memory: 8MiB, features: {n: count over 1h, pause: since over 1d}}`
)

// job writes a chain of nodes, called n0, n1 and so on.
func (s sandbox) job(nodes ...string) []string {
	var text strings.Builder
	fmt.Fprintf(&text, "nodes:\n  n0: {%s}\n", nodes[0])
	for i, node := range nodes[1:] {
		fmt.Fprintf(&text, "  n%d: {from: n%d, %s}\n", i+1, i, node)
	}
	s.write("job.yaml", text.String())
	return []string{"run", "job.yaml"}
}

const smallJob = "nodes:\n  in: {file_source: {path: in.csv}}\n  out: {from: in, " + discardRows + "}\n"

func (s sandbox) jobWith(more string) []string {
	s.write("in.csv", "a\n1\n")
	s.write("job.yaml", smallJob+more)
	return []string{"run", "job.yaml"}
}

// file writes a file, and returns the node that reads it.
func (s sandbox) file(name, content, schema string) string {
	s.write(name, content)
	return fmt.Sprintf("file_source: {path: %s, schema: %s}", name, cmp.Or(schema, "null"))
}

func (s sandbox) copyJob(name, content, schema string) []string {
	return s.job(s.file(name, content, schema), discardRows)
}

// topic returns the address of a broker whose topic "in" holds one message.
func (s sandbox) topic(message string) string {
	b, err := broker.Start(broker.Config{})
	require.NoError(s.t, err)
	s.t.Cleanup(b.Close)
	producer, err := kgo.NewClient(kgo.SeedBrokers(b.Addr()), kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.ProducerBatchMaxBytes(80*mib))
	require.NoError(s.t, err)
	defer producer.Close()
	require.NoError(s.t, producer.ProduceSync(s.t.Context(), &kgo.Record{Topic: "in", Value: []byte(message)}).FirstErr())
	return b.Addr()
}

func paddedRow(size int) string { return `{"a":"` + strings.Repeat("x", size-len(`{"a":""}`)) + `"}` }

func nestedRecord(s sandbox, levels int) []string {
	return s.copyJob("in.jsonl", `{"a":1,"b":`+strings.Repeat("[", levels-1)+strings.Repeat("]", levels-1)+"}\n", "{a: int64}")
}

func wideFile(s sandbox, columns int) []string {
	var header strings.Builder
	for i := range columns {
		header.WriteString(",c" + strconv.Itoa(i))
	}
	return s.copyJob("in.csv", header.String()[1:]+"\n"+strings.Repeat(strings.Repeat(",1", columns)[1:]+"\n", 2), "")
}

func keyedRows(count, keyBytes int) string {
	var rows strings.Builder
	rows.WriteString("key,at,fraud\n")
	for i := range count {
		fmt.Fprintf(&rows, "%s%08d,2026-01-01T00:00:00Z,true\n", strings.Repeat("k", keyBytes-8), i)
	}
	return rows.String()
}

var inspectModel = []string{"model", "inspect", "model.json"}

// model writes an XGBoost model of one stump, with any JSON beside it.
func (s sandbox) model(features, outputs int, beside string) []string {
	s.write("model.json", fmt.Sprintf(`{"version": [3, 0, 0], "beside": %s, "learner": {"attributes": {}, "objective": {"name": "reg:squarederror"},
"learner_model_param": {"base_score": "0", "num_class": "0", "num_feature": "%d", "num_target": "%d"},
"gradient_booster": {"name": "gbtree", "model": {"gbtree_model_param": {"num_trees": "1"}, "iteration_indptr": [0, 1], "tree_info": [0],
"trees": [{"tree_param": {"num_nodes": "3", "size_leaf_vector": "1"}, "left_children": [1, -1, -1], "right_children": [2, -1, -1],
"default_left": [1, 0, 0], "split_indices": [0, 0, 0], "split_type": [0, 0, 0], "split_conditions": [0.5, 1, 2], "sum_hessian": [2, 1, 1]}]}}}}`,
		beside, features, outputs))
	return inspectModel
}

// paddedModel pads with spaces, or past the limit with a hole that takes no disk.
func paddedModel(s sandbox, size int) []string {
	args := s.model(1, 1, "0")
	file, err := os.OpenFile(s.path("model.json"), os.O_WRONLY|os.O_APPEND, 0)
	require.NoError(s.t, err)
	defer file.Close()
	for spaces, written := bytes.Repeat([]byte(" "), mib), 0; written < size && size < 2048*mib; written += mib {
		_, err := file.Write(spaces)
		require.NoError(s.t, err)
	}
	require.NoError(s.t, file.Truncate(int64(size)))
	return args
}
