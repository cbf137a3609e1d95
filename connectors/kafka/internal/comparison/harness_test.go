//go:build unix

package comparison

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/connectors/broker"
)

const brokerEnv = "WINDROW_TEST_BE_BROKER"

func TestMain(m *testing.M) {
	if os.Getenv(brokerEnv) == "" {
		os.Exit(m.Run())
	}
	b, err := broker.Start(broker.Config{Partitions: 1})
	if err != nil {
		panic(err)
	}
	fmt.Println(b.Addr())
	_, _ = io.Copy(io.Discard, os.Stdin) // until the parent ends
}

// startBrokerProcess returns the address of a broker whose CPU time is not ours.
func startBrokerProcess(b *testing.B) string {
	b.Helper()
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), brokerEnv+"=1")
	stdin, err := cmd.StdinPipe()
	require.NoError(b, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, cmd.Start())
	b.Cleanup(func() {
		require.NoError(b, stdin.Close())
		require.NoError(b, cmd.Wait())
	})
	addr, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(b, err)
	return strings.TrimSpace(addr)
}

// payloads returns JSON objects of about 200 bytes.
func payloads() [][]byte {
	random := rand.New(rand.NewPCG(1, 2))
	all := make([][]byte, 4096)
	for i := range all {
		all[i] = fmt.Appendf(nil, `{"id":"payment-%08d"`, i)
		for f := range 10 {
			all[i] = fmt.Appendf(all[i], `,"field_%d":%.4f`, f, random.Float64()*100)
		}
		all[i] = append(all[i], '}')
	}
	return all
}

// fill writes b.N messages to the topic, uncompressed.
func fill(b *testing.B, addr string) {
	b.Helper()
	values := payloads()
	c := franzClient(b, addr, kgo.AllowAutoTopicCreation(), kgo.ProducerBatchCompression(kgo.NoCompression()))
	failed := kgo.AbortingFirstErrPromise(c)
	for i := range b.N {
		c.Produce(b.Context(), &kgo.Record{Topic: topic, Value: values[i%len(values)]}, failed.Promise())
	}
	require.NoError(b, failed.Err())
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// measure runs work, which handles b.N messages.
func measure(b *testing.B, work func()) {
	b.ReportAllocs()
	b.ResetTimer()
	before := cpuTime(b)
	work()
	b.StopTimer()
	b.ReportMetric(float64(cpuTime(b)-before)/float64(b.N), "cpu-ns/msg")
}
