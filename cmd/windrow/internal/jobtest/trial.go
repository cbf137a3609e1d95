package jobtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/cmd/windrow/internal/lines"
	"github.com/windrowml/windrow/connectors/file"
	"github.com/windrowml/windrow/internal/render"
	"github.com/windrowml/windrow/internal/safefile"
	"github.com/windrowml/windrow/operators/lookup"
	"github.com/windrowml/windrow/pipeline"
)

// The kinds that are stood in for, and the sink that is added for an expectation of an operator.
const (
	kafkaSource, kafkaSink = "kafka_source", "kafka_sink"
	fileSource, fileSink   = "file_source", "file_sink"
	tapSink                = "expectation"
)

// Runner runs cases.
type Runner struct {
	// Registry has the kinds that jobs use.
	Registry *pipeline.Registry
	// Log gets the jobs' own logs.
	Log *slog.Logger
	// Update rewrites the expected files of JSON lines that differ from the output.
	Update bool
}

// Result is the outcome of a case that could be run. It has passed if there are no differences.
type Result struct {
	Differences []string
	// Recorded lists the files that were rewritten.
	Recorded []string
	// Doubts are about given rows, and fail nothing.
	Doubts []string
}

// trial is one run of a case.
type trial struct {
	*Case
	Runner
	scratch string
	// shown gives the name to show for each path that the case put in a setting.
	shown    map[string]string
	doubts   []string
	steps    []*step
	topics   map[string]*givenTopic // by node
	watched  map[string]nodeRows    // by sink
	captures map[string]*capture    // by sink
}

// Run returns a [*pipeline.JobError] if the case or its job is at fault.
func (r Runner) Run(ctx context.Context, c *Case) (Result, error) {
	scratch, err := os.MkdirTemp("", "windrow-test-")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(scratch)
	t := &trial{
		Case: c, Runner: r, shown: map[string]string{},
		topics: map[string]*givenTopic{}, watched: map[string]nodeRows{}, captures: map[string]*capture{},
	}
	if t.scratch, err = filepath.Abs(scratch); err != nil {
		return Result{}, err
	}
	plan, err := t.plan(ctx)
	if err == nil {
		err = t.produce(ctx)
	}
	if err != nil {
		return Result{}, err
	}
	failure := plan.Run(ctx)
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	if difference := t.judgeFailure(failure); difference != "" {
		return Result{Differences: []string{difference}, Doubts: t.doubts}, nil
	}
	return t.judgeOutput(ctx)
}

func (t *trial) plan(ctx context.Context) (*pipeline.Plan, error) {
	job, err := pipeline.LoadJob(t.path(t.job), func(name string) (string, bool) {
		value, ok := t.env[name]
		return value, ok
	})
	if err != nil {
		return nil, t.blame(err, `, and sees only the variables under "env"`)
	}
	if err := t.isolate(ctx, job); err != nil {
		return nil, err
	}
	t.lineUp(job)
	registry, err := t.standIns()
	if err != nil {
		return nil, err
	}
	plan, err := job.Plan(ctx, registry, pipeline.Env{Stdin: strings.NewReader(""), Stdout: io.Discard, Logger: t.Log})
	return plan, t.blame(err, "")
}

// blame says which case met a job's problems, and moves those of an added sink to the test file.
func (t *trial) blame(err error, remark string) error {
	jobErr, ok := errors.AsType[*pipeline.JobError](err)
	if !ok {
		return err
	}
	for i, p := range jobErr.Problems {
		p.Err = errors.New(t.respell(p.Err.Error()))
		if rows, ok := t.watched[p.Node]; ok && rows.node != p.Node {
			p = pipeline.Problem{File: t.File, Line: rows.line, Err: errors.New("expect" + strings.TrimPrefix(p.Err.Error(), "from"))}
		}
		jobErr.Problems[i] = p
	}
	jobErr.Problems = append(jobErr.Problems, pipeline.Problem{File: t.File, Line: t.line, Err: fmt.Errorf("case %q cannot run that job%s", t.Name, remark)})
	return jobErr
}

// respell takes the case's own paths out of a text, as they differ from run to run.
func (t *trial) respell(text string) string {
	for path, name := range t.shown {
		text = strings.ReplaceAll(text, path, name)
	}
	return text
}

func (t *trial) standIns() (*pipeline.Registry, error) {
	kinds := append(t.Registry.Kinds(), tapKind())
	for i, kind := range kinds {
		switch plan := kind.PlanOperator; {
		case kind.PlanSource != nil:
			kinds[i] = t.standInSource(kind)
		case kind.PlanSink != nil:
			kinds[i] = t.standInSink(kind)
		case kind.Name == "lookup":
			kinds[i] = lookup.Kind(file.Table(), t.standInTable())
		default:
			kinds[i].PlanOperator = func(ctx context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
				p, err := plan(ctx, cfg, in)
				if p.EmitEvery > 0 {
					p.EmitEvery = never
				}
				return p, err
			}
		}
	}
	registry := pipeline.NewRegistry()
	return registry, registry.Add(kinds...)
}

func (t *trial) judgeFailure(failure error) string {
	at := pipeline.Problem{File: t.File, Line: t.failureLine}
	switch {
	case failure == nil && t.failure != "":
		at.Err = fmt.Errorf("the job succeeded, want an error with %q", t.failure)
	case failure == nil:
		return ""
	case t.failure == "":
		at.Line, at.Err = t.line, fmt.Errorf("the job failed: %s", t.respell(failure.Error()))
	case !strings.Contains(t.respell(failure.Error()), t.failure):
		at.Err = fmt.Errorf("want an error with %q, got: %s", t.failure, t.respell(failure.Error()))
	default:
		return ""
	}
	return at.Error()
}

func (t *trial) judgeOutput(ctx context.Context) (Result, error) {
	result := Result{Doubts: t.doubts}
	for _, expected := range t.expect {
		output := t.outputOf(expected.node)
		c := comparison{Case: t.Case, expected: expected, schema: output.schema, ignored: slices.Concat(t.ignore, output.clocked)}
		want, err := t.wanted(ctx, c)
		differences := c.differences(want, output.rows)
		if (err != nil || differences != nil) && t.Update && expected.recordable {
			if err := c.record(output.rows); err != nil {
				return result, err
			}
			result.Recorded = append(result.Recorded, t.path(expected.file))
			continue
		}
		if err != nil {
			return result, err
		}
		result.Differences = append(result.Differences, differences...)
	}
	return result, nil
}

// outputOf also gives the dead letters of a file the name that the case has for it.
func (t *trial) outputOf(node string) (output *capture) {
	for sink, rows := range t.watched {
		if rows.node == node {
			output = t.captures[sink]
		}
	}
	for _, r := range output.rows {
		for i, m := range r {
			if name, ok := t.shown[string(lines.Unquoted(m.value))]; ok {
				r[i].value = render.AppendJSONString(nil, name)
			}
		}
	}
	return output
}

func (t *trial) wanted(ctx context.Context, c comparison) ([]entry, error) {
	if _, err := os.Stat(t.path(c.expected.file)); errors.Is(err, os.ErrNotExist) {
		return nil, t.badf(c.expected.line, "there is no file %s; --update records one whose name ends in .jsonl", c.expected.file)
	}
	want, err := t.entries(ctx, c.expected, c.schema, arrowio.DateOptions{})
	if i := slices.IndexFunc(want, func(e entry) bool { return e.row == nil }); i >= 0 {
		return nil, t.badEntry(c.expected, i, want[i], errors.New("not a JSON object"))
	}
	return want, err
}

func (c comparison) record(rows []row) error {
	var text []byte
	for _, r := range rows {
		text = append(append(text, r.without(c.ignored).json()...), '\n')
	}
	path := c.path(c.expected.file)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return safefile.WriteFile(path, text)
}
