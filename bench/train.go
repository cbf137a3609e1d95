//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/internal/trainset"
)

// trainChild, as the only argument, has this program do what peer/train.py does, with Windrow.
const trainChild = "train-child"

// fitReport is a child's answer. Before and After are its status from /proc, around the fit.
type fitReport struct {
	Seconds       float64
	Before, After string
}

// fitCost is the least time, and the least memory in MB, of several fits. added leaves out the
// runtime and the rows.
type fitCost struct{ seconds, peak, added, loss float64 }

func measureTraining(ctx context.Context, b *bench) (*table, error) {
	magic, err := trainset.Read(b.data.path)
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	t := newTable("Training", "data", "trees", "threads", "Windrow, s", "XGBoost, s", "ratio", "Windrow, peak MB (added by the fit)",
		"XGBoost, peak MB (added by the fit)", "no slower, no larger")
	for _, c := range []struct {
		name           string
		set            trainset.Set
		trees, repeats int
	}{
		{"magic", magic, 500, b.kernelRounds},
		{count(b.trainRows) + " × 50", trainset.Generate(b.trainRows, 50), 100, b.cpuRounds},
	} {
		task, err := c.set.Write(b.built("rows"), map[string]string{"n_estimators": fmt.Sprint(c.trees), "max_depth": "6", "learning_rate": "0.1"})
		if err != nil {
			return nil, err
		}
		defer os.Remove(task.Path)
		for _, threads := range []string{"1", "2"} {
			log.Printf("train: %s, threads: %s", c.name, threads)
			task.Settings["nthread"] = threads
			var ours, theirs fitCost
			for range c.repeats {
				if err := cmp.Or(ours.measure(ctx, task, c.set, self, trainChild), theirs.measure(ctx, task, c.set, b.python, b.source("peer/train.py"))); err != nil {
					return nil, err
				}
			}
			if !(math.Abs(ours.loss/theirs.loss-1) < 0.02) {
				return nil, fmt.Errorf("%s: the training loss is %v, but XGBoost's is %v", c.name, ours.loss, theirs.loss)
			}
			t.add(c.name, count(c.trees), threads, fmt.Sprintf("%.2f", ours.seconds), fmt.Sprintf("%.2f", theirs.seconds),
				fmt.Sprintf("%.1f×", theirs.seconds/ours.seconds), ours.memory(), theirs.memory(),
				t.judge(ours.seconds <= theirs.seconds && ours.peak <= theirs.peak))
		}
	}
	return t, nil
}

func (c *fitCost) memory() string { return fmt.Sprintf("%s (%s)", count(c.peak), count(c.added)) }

// measure runs one fit in a new process.
func (c *fitCost) measure(ctx context.Context, task trainset.Task, set trainset.Set, args ...string) error {
	request, err := json.Marshal(task)
	if err != nil {
		return err
	}
	cmd := command(ctx, args...)
	cmd.Stdin, cmd.Env = bytes.NewReader(request), append(cmd.Env, "OMP_NUM_THREADS="+task.Settings["nthread"], "GOMAXPROCS="+task.Settings["nthread"])
	out, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(args[1]), cmp.Or(ctx.Err(), err))
	}
	var report fitReport
	errReport := json.Unmarshal(out, &report)
	before, errBefore := parseResident([]byte(report.Before))
	after, errAfter := parseResident([]byte(report.After))
	e, errModel := format.Load(task.Model, format.Options{})
	if err := errors.Join(errReport, errBefore, errAfter, errModel, os.Remove(task.Model)); err != nil {
		return err
	}
	if c.seconds == 0 {
		*c = fitCost{seconds: math.Inf(1), peak: math.Inf(1), added: math.Inf(1)}
	}
	c.seconds, c.peak, c.added = min(c.seconds, report.Seconds), min(c.peak, after.peak), min(c.added, after.peak-before.now)
	c.loss, err = set.MeanLoss(e)
	return err
}

func runTrainChild() error {
	var task trainset.Task
	if err := json.NewDecoder(os.Stdin).Decode(&task); err != nil {
		return err
	}
	set, errRows := task.Read()
	config, errConfig := trainset.Configure(task.Settings)
	before, errBefore := os.ReadFile("/proc/self/status")
	if err := errors.Join(errRows, errConfig, errBefore); err != nil {
		return err
	}
	start := time.Now()
	result, err := train.Fit(context.Background(), config, set.Dataset, train.Options{Loss: set.Loss})
	if err != nil {
		return err
	}
	seconds := time.Since(start).Seconds()
	after, errAfter := os.ReadFile("/proc/self/status")
	model, errModel := format.ExportXGBoost(result.Ensemble)
	return errors.Join(errAfter, errModel, os.WriteFile(task.Model, model, 0o600),
		json.NewEncoder(os.Stdout).Encode(fitReport{seconds, string(before), string(after)}))
}

func measureAcceleration(ctx context.Context, b *bench) (*table, error) {
	t := newTable("Acceleration: trees to the target (best held-out loss)", "data", "target", "plain, rate 0.1", "Nesterov, rate 0.1",
		"plain, rate 0.3", "Nesterov in at most 2/3 of plain's trees")
	for _, name := range []string{"magic", "adult", "bike_hourly"} {
		log.Printf("acceleration: %s", name)
		set, err := trainset.Read(filepath.Join(filepath.Dir(b.data.path), name+".csv.gz"))
		if err != nil {
			return nil, err
		}
		plain, errPlain := set.Curve(ctx, train.Plain, 0.1, 500)
		nesterov, errNesterov := set.Curve(ctx, train.Nesterov, 0.1, 500)
		faster, errFaster := set.Curve(ctx, train.Plain, 0.3, 500)
		if err := cmp.Or(errPlain, errNesterov, errFaster); err != nil {
			return nil, err
		}
		target := plain.Target()
		cell := func(c trainset.Curve) string {
			trees := "never"
			if n := c.Reaches(target); n > 0 {
				trees = count(n)
			}
			return fmt.Sprintf("%s (%.4g)", trees, slices.Min(c))
		}
		trees := nesterov.Reaches(target)
		t.add(name, fmt.Sprintf("%.4g", target), cell(plain), cell(nesterov), cell(faster), t.judge(trees > 0 && 3*trees <= 2*plain.Reaches(target)))
	}
	return t, nil
}
