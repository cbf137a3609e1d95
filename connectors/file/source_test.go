package file_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/pipeline"
)

const patience = time.Minute

func send(t *testing.T, w io.Writer, text string) {
	_, err := io.WriteString(w, text)
	assert.NoError(t, err)
}

func TestEveryFormatKeepsItsRowsInOrder(t *testing.T) {
	b, want := newBench(t), numberedLines(3000)
	b.write("in.jsonl", want)
	for i, name := range []string{"a.jsonl.gz", "b.csv", "c.TSV.zst", "d.parquet", "e.arrow", "f.arrows", "new/dir/g.txt"} {
		require.NoError(t, b.run(copyJob, fmt.Sprint("path: in.jsonl, batch_rows: ", 7+i*200), "path: "+name), name)
		run := b.plan(copyJob, "batch_rows: 13, path: "+name, "path: back.jsonl").Start(t.Context())
		require.NoError(t, run.Wait(), name)
		assert.Equal(t, want, b.read("back.jsonl"), name)
		assert.Equal(t, pipeline.NodeStats{Name: "in", Kind: "file_source", Role: pipeline.RoleSource, RowsIn: 3000, RowsOut: 3000, Progress: 1}, run.Stats().Nodes[0])
	}
	assert.Empty(t, b.logs.String())
}

func TestCSVSettings(t *testing.T) {
	b := newBench(t)
	b.write("in.dat", "007|1,5|=x\n")
	require.NoError(t, b.run(copyJob,
		`path: in.dat, format: CSV, separator: "|", header: false, decimal_comma: true, types: {f0: string}`,
		"path: out.csv, separator: tab, columns: [f2, f1, f0]"))
	assert.Equal(t, "f2\tf1\tf0\n\"'=x\"\t1.5\t007\n", b.read("out.csv"))
}

func TestSettingsForAmbiguousFiles(t *testing.T) {
	b := newBench(t)
	b.write("in.csv", "at,n\n03/04/2020 09:30,\"1,234\"\n,\n")
	require.NoError(t, b.run(copyJob,
		"path: in.csv, date_order: dmy, time_zone: Europe/Paris, decimal_comma: false, keep_empty_rows: true", "path: out.json"))
	assert.Equal(t, `{"at":"2020-04-03T07:30:00Z","n":1234}`+"\n"+`{"at":null,"n":null}`+"\n", b.read("out.json"))
}

func TestInferringFromAllRows(t *testing.T) {
	b := newBench(t)
	text := strings.Repeat(`{"n":1,"u":null}`+"\n", 10_001) + `{"n":"x","u":{"a":2}}` + "\n"
	b.write("in.jsonl", text)
	b.stdin = strings.NewReader(text)
	for i, path := range []string{"in.jsonl", `"-"`} {
		require.NoError(t, b.run(copyJob, "infer_from: all, path: "+path, "path: out.csv"))
		assert.Equal(t, "n,u.a\n"+strings.Repeat("1,\n", 10_001)+"x,2\n", b.read("out.csv"))
		assert.Equal(t, i+1, strings.Count(b.logs.String(), "since line 10002"))
	}
}

func TestPlanSaysHowCSVHoldsLists(t *testing.T) {
	b := newBench(t)
	b.write("in.jsonl", `{"a":1,"l":[1]}`)
	assert.Contains(t, b.plan(copyJob, "path: in.jsonl", "path: out.csv").String(), "as JSON text in one field: l")
	assert.NotContains(t, b.plan(copyJob, "path: in.jsonl", "path: out.csv, columns: [a]").String(), "JSON text")
}

func TestPlanErrors(t *testing.T) {
	b := newBench(t)
	b.write("in.csv", "id,amount\n1,2\n")
	b.write("in.jsonl", `{"amount":1}`)
	require.NoError(t, os.Mkdir(b.path("dir"), 0o755))
	for _, c := range []struct{ source, sink, want string }{
		{"path: absent.csv", "path: out.csv", `job.yaml:3: node "in": absent.csv: `},
		{"path: dir", "path: out.csv", "dir is a directory"},
		{"path: in.csv", "path: dir", "dir is a directory"},
		{"path: in.csv", "path: in.csv", `job.yaml:4: node "out": would overwrite in.csv`},
		{"path: in.csv, format: xml", "path: out.csv", `unknown format "xml"`},
		{"path: in.csv", "path: out.csv, compression: rar", `unknown compression "rar"`},
		{"path: in.csv", "path: out.XLSX", ".xlsx files cannot be written"},
		{"path: in.csv", "path: out.csv.bz2", "use .gz or .zst"},
		{"path: in.csv, time_zone: Paris", "path: out.csv", `unknown time zone "Paris"`},
		{"path: in.csv, columns: [id, amout]", "path: out.csv, columns: [amout]", `"amount"`},
		{"path: in.csv, separator: '::'", "path: out.csv", "must be one ASCII character"},
		{"path: in.csv, schema: {amout: float64}", "path: out.csv", `did you mean "amount"?`},
		{"path: in.csv, schema: {id: int64}, types: {id: string}", "path: out.csv", "types has no effect beside schema"},
		{"path: in.jsonl, types: {amout: string}", "path: out.csv", `no record of in.jsonl has the key "amout"; did you mean "amount"?`},
		{"path: in.csv", "path: out.csv, columns: [amout]", `no column "amout"; did you mean "amount"?`},
		{"path: in.csv", "path: out.csv, columns: [id, id]", `"id" is named twice`},
		{"path: in.csv", "path: out.csv, columns: []", "must not be empty"},
	} {
		_, err := b.tryPlan(copyJob, c.source, c.sink)
		assert.ErrorAs(t, err, new(*pipeline.JobError))
		assert.Contains(t, b.short(err), c.want)
	}
	b.plan(copyJob, "path: in.csv", "path: new/out.csv")
	assert.Equal(t, []string{"dir", "in.csv", "in.jsonl"}, b.files(), "planning creates nothing")
}

func TestADeclaredKeyThatNeverComesIsReported(t *testing.T) {
	b := newBench(t)
	b.write("in.jsonl", numberedLines(3))
	require.NoError(t, b.run(copyJob, "path: in.jsonl, schema: {id: int64, txet: string}", "path: out.csv"))
	assert.Contains(t, b.logs.String(), "keys=[txet]")
}

func TestAFileThatChangesAfterPlanning(t *testing.T) {
	b := newBench(t)
	b.write("in.csv", "a,b\n1,2\n")
	plan := b.plan(copyJob, "path: in.csv", "path: out.csv")
	b.write("in.csv", "b,a\n2,1\n")
	assert.Equal(t, `node "in": in.csv: column "b" has changed since the job was planned`, b.short(plan.Run(t.Context())))
	assert.Equal(t, []string{"in.csv"}, b.files())
}

func TestDeadLetterFile(t *testing.T) {
	b := newBench(t)
	b.write("in.jsonl", "{\"id\":1}\n{\"id\":\"secret\"}\n\xff\xfe{\n{\"id\":2}\n")
	require.NoError(t, b.run(copyJob+"\n  bad: {file_sink: {path: bad.jsonl, columns: [line, offset, value, value_base64]}}",
		"path: in.jsonl, schema: {id: int64}, on_error: {dead_letter: bad}", "path: out.jsonl"))
	assert.Equal(t, "{\"id\":1}\n{\"id\":2}\n", b.read("out.jsonl"))
	assert.Equal(t, `{"line":2,"offset":null,"value":"{\"id\":\"secret\"}","value_base64":null}
{"line":3,"offset":null,"value":null,"value_base64":"//57"}
`, b.read("bad.jsonl"))
	assert.Contains(t, b.logs.String(), "in.jsonl:2")
	assert.NotContains(t, b.logs.String(), "secret")
}

func TestATruncatedInputFailsTheRun(t *testing.T) {
	b := newBench(t)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	send(t, w, numberedLines(100_000))
	require.NoError(t, w.Close())
	b.write("in.jsonl.gz", packed.String()[:packed.Len()-100])
	assert.Contains(t, b.short(b.run(copyJob, "path: in.jsonl.gz, on_error: skip", "path: out.csv")), `node "in": in.jsonl.gz: `)
	assert.NoFileExists(t, b.path("out.csv"))
}

func TestStandardInputRedirectedFromAFile(t *testing.T) {
	b := newBench(t)
	b.write("in.csv", "read by the shell\nid\n1\n")
	stdin, err := os.Open(b.path("in.csv"))
	require.NoError(t, err)
	defer stdin.Close()
	_, err = stdin.Seek(18, io.SeekStart)
	require.NoError(t, err)
	var out bytes.Buffer
	b.stdin, b.stdout = stdin, &out
	require.NoError(t, b.run(copyJob, `path: "-", format: csv`, `path: "-"`))
	assert.Equal(t, "{\"id\":1}\n", out.String())
}

func TestRowsOnAQuietPipeComeOutAtOnce(t *testing.T) {
	b, out := newBench(t), &lockedBuffer{}
	stdin, typed := io.Pipe()
	b.stdin, b.stdout = stdin, out
	run := b.plan("checkpoint_interval: 1h\n"+copyJob, `path: "-", format: json, schema: {id: int64}`, `path: "-"`).Start(t.Context())
	want := ""
	for _, line := range []string{"{\"id\":1}\n", "{\"id\":2}\n"} {
		send(t, typed, line)
		want += line
		require.Eventually(t, func() bool { return out.String() == want }, patience, time.Millisecond)
	}
	typed.Close()
	assert.NoError(t, run.Wait())
}

func TestDrainKeepsAllThatStandardInputGave(t *testing.T) {
	b := newBench(t)
	stdin, typed := io.Pipe()
	defer typed.Close()
	b.stdin = stdin
	want, taken := numberedLines(2000), make(chan struct{})
	go func() {
		defer close(taken)
		send(t, typed, want)
		send(t, typed, `{"id":`) // returns only once the rows before it have been passed on
	}()
	plan := b.plan(copyJob, `path: "-", batch_rows: 1`, "path: out.jsonl")
	run := plan.Start(t.Context())
	<-taken
	run.Drain()
	require.NoError(t, run.Wait())
	assert.Equal(t, want, b.read("out.jsonl"))
}

func TestDrainBeforeAnyInput(t *testing.T) {
	b := newBench(t)
	stdin, typed := io.Pipe()
	defer typed.Close()
	b.stdin = stdin
	run := b.plan(copyJob, `path: "-", schema: {id: int64}`, "path: out.csv").Start(t.Context())
	send(t, typed, "") // returns once the source is reading
	run.Drain()
	require.NoError(t, run.Wait())
	assert.Equal(t, "id\n", b.read("out.csv"))
}
