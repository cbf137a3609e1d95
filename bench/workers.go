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
	t := newTable(fmt.Sprintf("Workers from file to file, %s rows", count(b.fileRows)),
		"input", "model", "one worker, rows a second", "two workers", "ratio", fmt.Sprintf("at least %v×", workersTarget))
	for _, name := range []string{"rows.csv", "rows.jsonl"} {
		input, output := filepath.Join(dir, name), filepath.Join(dir, "scores.jsonl")
		if err := b.data.writeFile(input, b.fileRows); err != nil {
			return nil, err
		}
		for _, m := range b.models {
			log.Printf("workers: %s, %s", name, m.name)
			var rates [2]float64
			for turn := range 2 * b.cpuRounds {
				took, err := b.scoreFile(ctx, m, input, output, turn%2+1)
				if err != nil {
					return nil, fmt.Errorf("%s, %s: %w", name, m.name, err)
				}
				rates[turn%2] = max(rates[turn%2], float64(b.fileRows)/took.Seconds())
			}
			ratio := rates[1] / rates[0]
			t.add(filepath.Ext(name), m.name, count(rates[0]), count(rates[1]), times(ratio), t.judge(ratio >= workersTarget))
		}
		if err := os.Remove(input); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// scoreFile returns the wall time of the whole process, once its output has been checked.
func (b *bench) scoreFile(ctx context.Context, m *model, input, output string, workers int) (time.Duration, error) {
	out, err := os.Create(output)
	if err != nil {
		return 0, err
	}
	defer out.Close()
	cmd := command(ctx, b.built("windrow"), "score", "--log-level", "warn", "--model", m.path, "--keep", "id", "--workers", fmt.Sprint(workers), input)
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
