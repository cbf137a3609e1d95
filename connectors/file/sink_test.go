package file_test

import (
	"bytes"
	"context"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/pipeline"
)

func TestOnlyAWholeOutputReplacesTheOldOne(t *testing.T) {
	b := newBench(t)
	b.write("out.jsonl", "old")
	b.write("in.jsonl", numberedLines(50)+"{bad\n"+numberedLines(50))
	err := b.run(copyJob, "path: in.jsonl, batch_rows: 8", "path: out.jsonl")
	assert.Contains(t, b.short(err), `node "in": in.jsonl:51: `)
	assert.Equal(t, "old", b.read("out.jsonl"))
	assert.Equal(t, numberedLines(50), b.read("out.jsonl.partial"))
	assert.Contains(t, b.logs.String(), "out.jsonl.partial")

	b.write("in.jsonl", numberedLines(2))
	require.NoError(t, b.run(copyJob, "path: in.jsonl", "path: out.jsonl"))
	assert.Equal(t, numberedLines(2), b.read("out.jsonl"))
	assert.Equal(t, []string{"in.jsonl", "out.jsonl"}, b.files())
}

func TestADrainedFileIsNotPassedOffAsWhole(t *testing.T) {
	b := newBench(t)
	b.write("in.jsonl", numberedLines(1000))
	reader, stdout := io.Pipe()
	b.stdout = stdout
	run := b.plan(copyJob+"\n  echo: {from: in, file_sink: {path: '-'}}", "path: in.jsonl, batch_rows: 1", "path: out.parquet").Start(t.Context())
	_, err := reader.Read(make([]byte, 1))
	require.NoError(t, err)
	run.Drain()
	go func() { _, _ = io.Copy(io.Discard, reader) }()
	defer stdout.Close()

	assert.ErrorIs(t, run.Wait(), pipeline.ErrIncomplete)
	assert.Equal(t, []string{"in.jsonl", "out.parquet.partial"}, b.files())
	require.NoError(t, b.run(copyJob, "path: out.parquet.partial", "path: back.jsonl"))
	assert.Equal(t, numberedLines(int(run.Stats().Nodes[0].RowsOut)), b.read("back.jsonl"))
}

func TestAFailedStreamGetsNoFooter(t *testing.T) {
	b, out := newBench(t), &bytes.Buffer{}
	b.stdout = out
	b.write("in.jsonl", numberedLines(5)+"{bad\n")
	require.Error(t, b.run(copyJob, "path: in.jsonl", "path: '-', format: arrow_file"))
	assert.Contains(t, out.String(), "row 4")
	assert.False(t, strings.HasSuffix(out.String(), "ARROW1"))
}

// A crash can leave any prefix of what was written after the last commit.
func TestAppendingSurvivesACrashAtAnyByte(t *testing.T) {
	for name, parts := range map[string][]string{
		"out.jsonl": {"", `{"text":"a"}` + "\n", `{"text":"b\n\"}"}` + "\n"},
		"out.csv":   {"text\n", "a\n", "\"b\n\"\"}\"\n"},
	} {
		b := newBench(t)
		b.messages = []string{"a", "b\n\"}"}
		whole := strings.Join(parts, "")
		for cut := range len(whole) + 1 {
			b.write(name, whole[:cut])
			b.committed.Store(0)
			if cut >= len(parts[0]+parts[1]) {
				b.committed.Store(1)
			}
			require.NoError(t, b.run(topicJob, "", "path: "+name))
			firstTwice, secondTwice := parts[0]+parts[1]+parts[1]+parts[2], whole+parts[2]
			assert.Contains(t, []string{whole, firstTwice, secondTwice}, b.read(name), "%s cut at %d", name, cut)
		}
		assert.Contains(t, b.logs.String(), "cut short")
	}
}

func TestAppendingKeepsWhatIsThere(t *testing.T) {
	long := `{"text":"` + strings.Repeat("x", 600_000)
	for _, c := range []struct{ name, before, after, refusal string }{
		{name: "a.jsonl", before: `{"by":"hand"}`, after: `{"by":"hand"}` + "\n" + `{"text":"a"}` + "\n"},
		{name: "b.jsonl", before: "{}\n" + long, after: "{}\n" + `{"text":"a"}` + "\n"},
		{name: "c.jsonl", before: "{}\n\x00\x00", after: "{}\n" + `{"text":"a"}` + "\n"},
		{name: "d.json", before: `[{"a":1}]`, refusal: "its last line is not a JSON object"},
		{name: "e.csv", before: "id,text\n1,x\n", refusal: `its header is not "text"`},
		{name: "f.csv", before: "text\n5\" nail\nscrew\n", refusal: "stray quote"},
		{name: "g.parquet", before: "PAR1", refusal: "the file exists and its format cannot be appended to"},
	} {
		b := newBench(t)
		b.messages = []string{"a"}
		b.write(c.name, c.before)
		if err := b.run(topicJob, "", "path: "+c.name); c.refusal != "" {
			assert.ErrorContains(t, err, c.refusal)
			assert.Equal(t, c.before, b.read(c.name))
			assert.Zero(t, b.committed.Load())
		} else {
			assert.NoError(t, err)
			assert.Equal(t, c.after, b.read(c.name))
		}
	}
}

func TestCommittedRowsAreInTheFileAndNoOneElseMayAppend(t *testing.T) {
	b := newBench(t)
	b.messages = []string{"a", "b"}
	ctx, kill := context.WithCancel(t.Context())
	run := b.plan(topicJob, "endless: true", "path: out.csv").Start(ctx)
	require.Eventually(t, func() bool { return b.committed.Load() == 2 }, patience, time.Millisecond)
	assert.Equal(t, "text\na\nb\n", b.read("out.csv"))
	assert.Equal(t, `node "out": out.csv: in use by another process`, b.short(b.run(topicJob, "", "path: out.csv")))
	kill()
	assert.ErrorIs(t, run.Wait(), context.Canceled)
	assert.Equal(t, "text\na\nb\n", b.read("out.csv"))
}

func TestFormatsThatAreSafeOnlyWhenClosed(t *testing.T) {
	for _, name := range []string{"out.parquet", "out.arrow", "out.jsonl.gz"} {
		b := newBench(t)
		b.messages = []string{"a", "b"}
		_, err := b.tryPlan(topicJob, "endless: true", "path: "+name)
		assert.ErrorContains(t, err, "nothing could be committed")

		run := b.plan(topicJob, "", "path: "+name).Start(t.Context())
		require.NoError(t, run.Wait())
		assert.Equal(t, int64(1), run.Stats().Checkpoints, "though the source asked after each row")
		require.NoError(t, b.run(copyJob, "path: "+name, "path: back.csv"))
		assert.Equal(t, "text\na\nb\n", b.read("back.csv"))
	}
}

func TestAClosedPipeIsAnErrorWithNothingCommitted(t *testing.T) {
	for _, settings := range []string{"format: json", "compression: gzip", "format: arrow", "format: parquet"} {
		b := newBench(t)
		b.messages = []string{"a"}
		reader, stdout := io.Pipe()
		reader.Close()
		b.stdout = stdout
		err := b.run(topicJob, "", "path: '-', "+settings)
		assert.EqualError(t, err, `node "out": standard output: io: read/write on closed pipe`, settings)
		assert.Zero(t, b.committed.Load())
	}
}

func TestAFullDiskIsAnErrorWithNothingCommitted(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has /dev/full")
	}
	b := newBench(t)
	b.messages = []string{"a"}
	assert.EqualError(t, b.run(topicJob, "", "path: /dev/full"), `node "out": /dev/full: no space left on device`)
	assert.Zero(t, b.committed.Load())
}

func TestAbortDoesNotWaitForABlockedPipe(t *testing.T) {
	b := newBench(t)
	b.write("in.jsonl", numberedLines(100))
	reader, stdout := io.Pipe()
	defer reader.Close()
	b.stdout = stdout
	ctx, abort := context.WithCancel(t.Context())
	run := b.plan(copyJob, "path: in.jsonl, batch_rows: 5", "path: '-', format: arrow").Start(ctx)
	_, err := reader.Read(make([]byte, 1))
	require.NoError(t, err)
	abort()
	assert.ErrorIs(t, run.Wait(), context.Canceled)
}

func TestReplacingFollowsLinksAndKeepsPermissions(t *testing.T) {
	b := newBench(t)
	b.write("in.csv", "id\n1\n")
	b.write("private.csv", "old")
	require.NoError(t, os.Chmod(b.path("private.csv"), 0o600))
	before, err := os.Stat(b.path("private.csv"))
	require.NoError(t, err)
	require.NoError(t, os.Symlink("private.csv", b.path("link.csv")))

	require.NoError(t, b.run(copyJob, "path: in.csv", "path: link.csv"))
	assert.Equal(t, "id\n1\n", b.read("private.csv"))
	after, err := os.Stat(b.path("private.csv"))
	require.NoError(t, err)
	assert.Equal(t, before.Mode(), after.Mode())
}
