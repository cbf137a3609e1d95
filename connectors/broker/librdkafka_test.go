package broker_test

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/connectors/broker"
	"github.com/windrowml/windrow/internal/testenv"
)

// codecs are in the order of their numbers in a batch header.
var codecs = []string{"none", "gzip", "snappy", "lz4", "zstd"}

func run(t *testing.T, stdin, program string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(deadline(t), program, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	require.Empty(t, stderr.String())
	return string(out)
}

// librdkafka silently sends plain batches to a broker that it thinks too old.
func requireCompressed(t *testing.T, b *broker.Broker, rows int) {
	t.Helper()
	for number, codec := range codecs {
		require.EqualValues(t, number, consume(t, b, codec, rows)[0].Attrs.CompressionType(), codec)
	}
}

func TestKcat(t *testing.T) {
	program := testenv.Program(t, "kcat")
	t.Parallel()
	b := start(t, broker.Config{})
	kcat := func(stdin string, args ...string) string {
		return run(t, stdin, program, append([]string{"-b", b.Addr(), "-q"}, args...)...)
	}
	read := func(args ...string) string {
		return kcat("", append([]string{"-e", "-X", "fetch.wait.max.ms=20"}, args...)...)
	}
	require.Empty(t, read("-C", "-t", "read-before-written"))

	lines := strings.Repeat(strings.Repeat("ab", 100)+"\n", 100)
	for _, codec := range codecs {
		kcat(lines, "-P", "-t", codec, "-z", codec)
		require.Equal(t, lines, read("-C", "-t", codec), codec)
	}
	requireCompressed(t, b, 100)

	group := []string{"-G", "g", "-X", "auto.offset.reset=earliest", "zstd"}
	require.Equal(t, lines, read(group...))
	kcat("one more\n", "-P", "-t", "zstd", "-X", "enable.idempotence=true")
	require.Equal(t, "one more\n", read(group...), "the group resumes at its committed offsets")
}

func TestConfluentKafkaPython(t *testing.T) {
	python := testenv.Python(t, "confluent_kafka")
	t.Parallel()
	b := start(t, broker.Config{})
	require.Equal(t, "classic 600\nconsumer 600\n", run(t, "", python, "testdata/confluent_client.py", b.Addr()))
	requireCompressed(t, b, 100)
}
