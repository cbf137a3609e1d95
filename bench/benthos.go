//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// benthosTarget is the share of Benthos's CPU time that a job must stay under.
const benthosTarget = 0.5

// fileRun is a program that turns the messages in $INPUT into lines of an id and a prediction in $OUTPUT.
type fileRun struct {
	name      string
	args, env []string
	config    string // if set, it is saved in a file whose path follows args
	want      []float64
}

// measureBenthos compares a job that scores with a Benthos pipeline that only parses, maps and writes.
func measureBenthos(ctx context.Context, b *bench) (*table, error) {
	dir, err := os.MkdirTemp("", "windrow-bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	c := &benthosContest{bench: b, dir: dir, messages: b.cpuMessages / 2}
	if c.pin, err = onOneCore(); err != nil {
		return nil, err
	}
	best, trials, err := c.findBest(ctx)
	if err != nil {
		return nil, err
	}
	runs := []fileRun{c.copying(best)}
	for _, m := range b.models {
		runs = append(runs, fileRun{name: "Windrow job, " + m.name, env: []string{"MODEL=" + m.path}, want: m.want,
			args: slices.Concat(c.pin, []string{b.built("windrow"), "run", "--log-level", "warn", b.source("benthos_job.yaml")})})
	}
	scoring := c.benthos(best, benthosScoring, b.models[0].want)
	scoring.name, scoring.env = "Benthos with `windrow_score`, "+b.models[0].name, append(scoring.env, "MODEL="+b.models[0].path)
	runs = append(runs, scoring)

	ns := make([][]float64, len(runs))
	for range b.cpuRounds {
		for i, run := range runs {
			each, err := c.measure(ctx, run, c.messages)
			if err != nil {
				return nil, err
			}
			ns[i] = append(ns[i], each)
		}
	}
	t := newTable(fmt.Sprintf("Against Benthos: CPU from file to file, %s messages", count(c.messages)),
		"pipeline", "ns a message", "each round", "share of the first", fmt.Sprint("under ", benthosTarget))
	for i, run := range runs {
		share, verdict := percentile(ns[i], 50)/percentile(ns[0], 50), ""
		if i > 0 && i <= len(b.models) {
			verdict = t.judge(share < benthosTarget)
		}
		t.add(run.name, count(percentile(ns[i], 50)), count(slices.Min(ns[i]))+" to "+count(slices.Max(ns[i])), fmt.Sprintf("%.2f", share), verdict)
	}
	t.note("Benthos ran with the cheapest of these settings:\n\n%s", trials.grid())
	return t, nil
}

type benthosContest struct {
	*bench
	dir      string
	pin      []string
	messages int
}

func (c *benthosContest) findBest(ctx context.Context) (best benthosSetting, trials *table, err error) {
	trials = newTable("", "setting", "ns a message")
	ns := make([]float64, len(benthosSettings))
	for i, s := range benthosSettings {
		run := c.copying(s)
		run.name = s.String()
		if ns[i], err = c.measure(ctx, run, c.messages/2); err != nil {
			return best, nil, err
		}
		trials.add(s.String(), count(ns[i]))
	}
	return benthosSettings[slices.Index(ns, slices.Min(ns))], trials, nil
}

func (c *benthosContest) copying(s benthosSetting) fileRun {
	var want []float64
	for _, value := range c.data.columns[0] {
		want = append(want, float64(value))
	}
	return c.benthos(s, s.copying(c.data.names[0]), want)
}

func (c *benthosContest) benthos(s benthosSetting, processor string, want []float64) fileRun {
	args := []string{c.built("windrow-benthos"), "run"}
	if s.threads == 1 {
		args = slices.Concat(c.pin, args)
	}
	return fileRun{name: "Benthos, with no model", args: args, env: []string{fmt.Sprint("GOGC=", s.gogc)}, config: s.config(processor), want: want}
}

// measure returns the CPU nanoseconds for each message, without those of starting and ending.
func (c *benthosContest) measure(ctx context.Context, run fileRun, messages int) (float64, error) {
	log.Printf("benthos: %s", run.name)
	startup, err := c.time(ctx, run, startupMessages)
	if err != nil {
		return 0, err
	}
	whole, err := c.time(ctx, run, startupMessages+messages)
	return float64(whole-startup) / float64(messages), err
}

// time returns a run's CPU time, once its output has been checked.
func (c *benthosContest) time(ctx context.Context, run fileRun, messages int) (time.Duration, error) {
	input, err := c.input(messages)
	if err != nil {
		return 0, err
	}
	output := filepath.Join(c.dir, "output.jsonl")
	defer os.Remove(output) // Benthos would add to it
	cmd := command(ctx, run.args...)
	if config := filepath.Join(c.dir, "benthos.yaml"); run.config != "" {
		if err := os.WriteFile(config, []byte(run.config), 0o600); err != nil {
			return 0, err
		}
		cmd.Args = append(cmd.Args, config)
	}
	cmd.Env, cmd.Stdout = slices.Concat(cmd.Env, run.env, []string{"INPUT=" + input, "OUTPUT=" + output}), os.Stderr
	if err := cmd.Run(); err != nil {
		return 0, fmt.Errorf("%s: %w", run.name, err)
	}
	lines, err := os.ReadFile(output)
	if err != nil {
		return 0, err
	}
	check := newAudit(run.want, messages)
	for line := range bytes.Lines(lines) {
		id, _, _ := bytes.Cut(bytes.TrimPrefix(line, []byte(`{"id":`)), []byte(","))
		if _, err := check.message(id, bytes.TrimSuffix(line, []byte("\n"))); err != nil {
			return 0, fmt.Errorf("%s: %w", run.name, err)
		}
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), check.complete()
}

// input returns the path of a file of so many messages, which it writes the first time.
func (c *benthosContest) input(messages int) (string, error) {
	path := filepath.Join(c.dir, fmt.Sprint(messages, ".jsonl"))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	var text []byte
	for id := range messages {
		if text = append(append(text, c.data.message(id)...), '\n'); (id+1)%benthosBlock == 0 || id+1 == messages {
			text = append(text, '\n')
		}
	}
	return path, os.WriteFile(path, text, 0o600)
}
