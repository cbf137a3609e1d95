//go:build linux

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

const workersTarget = 1.7

// measureWorkers times "windrow score" from file to file, with one worker and with two.
func measureWorkers(ctx context.Context, b *bench) (*table, error) {
	if runtime.NumCPU() < 2 {
		return nil, errors.New("two workers need two CPUs")
	}
	dir, err := os.MkdirTemp("", "windrow-bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	pin, err := onOneCore()
	if err != nil {
		return nil, err
	}
	t := newTable(fmt.Sprintf("Workers from file to file: rows a second, over %s", count(b.fileRows)),
		"input", "model", "one worker on one core", "one worker on all", "two workers",
		fmt.Sprintf("%v× the first", workersTarget), fmt.Sprintf("%v× the second", workersTarget))
	for _, name := range []string{"rows.csv", "rows.jsonl"} {
		input, output := filepath.Join(dir, name), filepath.Join(dir, "scores.jsonl")
		if err := b.data.writeFile(input, b.fileRows); err != nil {
			return nil, err
		}
		for _, m := range b.models {
			log.Printf("workers: %s, %s", name, m.name)
			var rates [3]float64
			for range b.cpuRounds {
				for i, setting := range []struct {
					pin     []string
					workers int
				}{{pin, 1}, {nil, 1}, {nil, 2}} {
					took, err := b.scoreFile(ctx, setting.pin, setting.workers, m, input, output)
					if err != nil {
						return nil, fmt.Errorf("%s, %s: %w", name, m.name, err)
					}
					rates[i] = max(rates[i], float64(b.fileRows)/took.Seconds())
				}
			}
			over := func(rate float64) string { return times(rates[2]/rate) + " " + t.judge(rates[2]/rate >= workersTarget) }
			t.add(filepath.Ext(name), m.name, count(rates[0]), count(rates[1]), count(rates[2]), over(rates[0]), over(rates[1]))
		}
		if err := os.Remove(input); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// scoreFile returns the wall time of the whole process, once its output has been checked.
func (b *bench) scoreFile(ctx context.Context, pin []string, workers int, m *model, input, output string) (time.Duration, error) {
	out, err := os.Create(output)
	if err != nil {
		return 0, err
	}
	defer out.Close()
	cmd := command(ctx, append(slices.Clip(pin), b.built("windrow"), "score", "--log-level", "warn",
		"--model", m.path, "--keep", "id", "--workers", fmt.Sprint(workers), input)...)
	cmd.Stdout = out
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return 0, err
	}
	took := time.Since(start)

	lines, err := os.ReadFile(output)
	if err != nil {
		return 0, err
	}
	check, id := newAudit(m.want, b.fileRows), int64(0)
	for line := range bytes.Lines(lines) {
		// With the line's number as its key, the order is checked too.
		if _, err := check.message(strconv.AppendInt(nil, id, 10), bytes.TrimSuffix(line, []byte("\n"))); err != nil {
			return 0, err
		}
		id++
	}
	return took, check.complete()
}

// writeFile writes so many rows with their ids, as CSV or as JSON lines.
func (d *dataset) writeFile(path string, rows int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	// The writer keeps its first error for Flush.
	w, isCSV := bufio.NewWriter(file), filepath.Ext(path) == ".csv"
	if isCSV {
		fmt.Fprintf(w, "id,%s\n", strings.Join(d.names, ","))
	}
	for id := range rows {
		if isCSV {
			fmt.Fprintf(w, "%d,%s\n", id, d.records[id%len(d.records)])
		} else {
			fmt.Fprintf(w, "%s\n", d.message(id))
		}
	}
	// Unsynced pages would be written out while a run is timed.
	return cmp.Or(w.Flush(), file.Sync(), file.Close())
}
