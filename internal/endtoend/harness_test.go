package endtoend

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"text/template"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/windrowml/windrow/internal/testenv"
)

// harness is a built binary, trained models in dir, and a running `windrow broker`.
type harness struct {
	dir, windrow, kcat, brokers string
}

// binary is built once for all tests.
var binary struct {
	path  string
	build func() error
}

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "windrow")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	binary.path = filepath.Join(dir, "windrow.exe")
	binary.build = sync.OnceValue(func() error {
		return runQuietly(exec.Command("go", "build", "-o", binary.path, filepath.Join("..", "..", "cmd", "windrow")))
	})
	m.Run()
}

func runQuietly(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

// newHarness has XGBoost and LightGBM train on the data sets, if any.
func newHarness(t *testing.T, dataSets ...string) *harness {
	h := &harness{dir: t.TempDir(), windrow: binary.path, kcat: testenv.Program(t, "kcat")}
	testenv.Program(t, "go")
	testenv.Shared(t, "data")
	var group errgroup.Group
	if len(dataSets) > 0 {
		train := exec.Command(testenv.Python(t, "xgboost", "lightgbm", "pandas"), filepath.Join("testdata", "train_and_predict.py"), h.dir)
		for _, name := range dataSets {
			train.Args = append(train.Args, testenv.Shared(t, "data", name+".csv.gz"))
		}
		group.Go(func() error { return runQuietly(train) })
	}
	group.Go(binary.build)
	require.NoError(t, group.Wait())

	broker := command(t, h.windrow, "broker", "--listen", "127.0.0.1:0")
	line, err := bufio.NewReader(startReading(t, broker)).ReadString('\n')
	require.NoError(t, err)
	h.brokers = strings.TrimSpace(strings.TrimPrefix(line, "listening on "))
	return h
}

// command returns a process that ends with the test, and whose errors go to the test's log.
func command(t *testing.T, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = t.Output()
	return cmd
}

func startReading(t *testing.T, cmd *exec.Cmd) io.Reader {
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // it has been killed
	return stdout
}

// job scores a topic with both models of a data set, into TOPIC-scores.
type job struct{ Data, Topic, Format, Schema string }

func (h *harness) run(t *testing.T, j job, stopAtEnd bool) *exec.Cmd {
	var text bytes.Buffer
	require.NoError(t, template.Must(template.ParseFiles(filepath.Join("testdata", "job.yaml.tmpl"))).Execute(&text, j))
	path := filepath.Join(h.dir, j.Topic+".yaml")
	require.NoError(t, os.WriteFile(path, text.Bytes(), 0o600))
	cmd := command(t, h.windrow, "run", path)
	cmd.Env = append(os.Environ(), "BROKERS="+h.brokers, "STOP_AT_END="+strconv.FormatBool(stopAtEnd))
	return cmd
}

// producer sends each line of its input, which is a key, a tab and a value.
func (h *harness) producer(t *testing.T, topic string, input io.Reader) *exec.Cmd {
	cmd := command(t, h.kcat, "-P", "-b", h.brokers, "-t", topic, "-K", "\t")
	cmd.Stdin = input
	return cmd
}

// keyed gives each row its number as key.
func keyed(rows []string) []string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = fmt.Sprintf("%d\t%s\n", i, row)
	}
	return lines
}

func (h *harness) readLines(t *testing.T, name string) []string {
	text, err := os.ReadFile(filepath.Join(h.dir, name))
	require.NoError(t, err)
	return lines(text)
}

func lines(text []byte) []string {
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
}

type answer struct {
	XGBoostMargin      float64 `json:"xgboost_margin"`
	XGBoostPrediction  float64 `json:"xgboost_prediction"`
	LightGBMMargin     float64 `json:"lightgbm_margin"`
	LightGBMPrediction float64 `json:"lightgbm_prediction"`
}

// matches leaves room only for rounding: XGBoost works in float32, and LightGBM in float64.
func (a answer) matches(want answer) bool {
	near := func(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance*math.Abs(want) }
	return near(a.XGBoostMargin, want.XGBoostMargin, 1e-6) && near(a.XGBoostPrediction, want.XGBoostPrediction, 1e-6) &&
		near(a.LightGBMMargin, want.LightGBMMargin, 1e-12) && near(a.LightGBMPrediction, want.LightGBMPrediction, 1e-12)
}

// verify reads the job's output with kcat, and requires the libraries' answers for every row. It counts the repeats.
func (h *harness) verify(t *testing.T, j job) (repeats int) {
	expected := h.readLines(t, j.Data+".expected.jsonl")
	out, err := command(t, h.kcat, "-C", "-b", h.brokers, "-t", j.Topic+"-scores", "-e", "-q", "-K", "\t").Output()
	require.NoError(t, err)
	messages, seen := lines(out), make([]bool, len(expected))
	for _, message := range messages {
		key, value, _ := strings.Cut(message, "\t")
		row, err := strconv.Atoi(key)
		require.NoError(t, err, message)
		var got, want answer
		require.NoError(t, json.Unmarshal([]byte(value), &got))
		require.NoError(t, json.Unmarshal([]byte(expected[row]), &want))
		if seen[row] = true; !got.matches(want) {
			t.Fatalf("row %d is %+v, but the libraries give %+v", row, got, want)
		}
	}
	for row, found := range seen {
		require.True(t, found, "row %d is missing from the output", row)
	}
	return len(messages) - len(expected)
}
