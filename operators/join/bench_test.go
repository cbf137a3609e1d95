//go:build linux

package join_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/pipeline"
)

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// runStream returns the rows that the sources gave.
func runStream(b *testing.B, s *stream, dir, job string, each func([]int64), more ...pipeline.Kind) (rows int64) {
	out := 0
	count := &tally{each: func(numbers []int64) { out += len(numbers); each(numbers) }}
	run := setup{dir: dir, mem: memory.DefaultAllocator, kinds: append(more, s.kind(), count.kind("tally"))}.start(b.Context(), b, job)
	require.NoError(b, run.Wait())
	require.Equal(b, s.events, out)
	for _, node := range run.Stats().Nodes {
		if node.Role == pipeline.RoleSource {
			rows += node.RowsOut
		}
	}
	return rows
}

// BenchmarkJoin counts events and labels for each second of the whole process's CPU time, compaction included.
func BenchmarkJoin(b *testing.B) {
	for _, ids := range []string{"serial", "random"} {
		for _, period := range []int{1000, 3} {
			b.Run(fmt.Sprintf("%s ids, 3 labels in %d events", ids, period), func(b *testing.B) {
				var rows int64
				began := cpuTime(b)
				for b.Loop() {
					s := &stream{events: 1_000_000, within: 200_000, period: period, batch: 4096, serialIDs: ids == "serial", skew: 20_000}
					rows += runStream(b, s, b.TempDir(), s.job(""), func([]int64) {})
				}
				b.ReportMetric(float64(rows)/(cpuTime(b)-began).Seconds(), "rows/cpu-s")
			})
		}
	}
}

// BenchmarkMemory logs the resident size and the disk in use after each million of ten, with a million waiting.
func BenchmarkMemory(b *testing.B) {
	for b.Loop() {
		dir, out := b.TempDir(), 0
		s := &stream{events: 10_000_000, within: 1_000_000, period: 300, batch: 1024, skew: 20_000}
		began := cpuTime(b)
		rows := runStream(b, s, dir, s.job("grace: 1s"), func(numbers []int64) {
			if out += len(numbers); out%1_000_000 < len(numbers) {
				status, _ := os.ReadFile("/proc/self/status")
				_, resident, _ := bytes.Cut(status, []byte("VmRSS:"))
				b.Logf("%d million out: %s KiB resident, %d MiB on disk", out/1_000_000, bytes.Fields(resident)[0], diskUse(dir)>>20)
			}
		})
		b.ReportMetric(float64(rows)/(cpuTime(b)-began).Seconds(), "rows/cpu-s")
	}
}

func diskUse(dir string) (total int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			total += info.Size()
		}
		return nil
	})
	return total
}

// BenchmarkLatency times a branch beside the join, on one worker, from when each batch of 10 events is due at
// 4,000 events a second.
func BenchmarkLatency(b *testing.B) {
	const gap = 250 * time.Microsecond
	for _, name := range []string{"alone", "beside a join"} {
		b.Run(name, func(b *testing.B) {
			var delays []time.Duration
			used := cpuTime(b)
			for b.Loop() {
				s := &stream{events: 60_000, within: 15_000, period: 30, batch: 10}
				began := time.Now().Add(time.Second)
				due := func(n int) time.Time { return began.Add(time.Duration(n) * gap) }
				s.pace = func(_ string, n int) { time.Sleep(time.Until(due(min(n, s.events)))) }
				scores := &tally{each: func(numbers []int64) { delays = append(delays, time.Since(due(int(numbers[0])))) }}
				job := s.job("") + "  scores: {from: events, scores: }\nworkers: 1\n"
				if name == "alone" {
					lines := strings.Split(job, "\n")
					job = strings.Join(slices.Replace(lines, 4, 7, "  count: {from: events, tally: }"), "\n")
				}
				runStream(b, s, b.TempDir(), job, func([]int64) {}, scores.kind("scores"))
			}
			slices.Sort(delays)
			b.ReportMetric((cpuTime(b)-used).Seconds()*1e3/float64(len(delays)), "cpu-ms/batch")
			b.ReportMetric(delays[len(delays)/2].Seconds()*1e3, "p50-ms")
			b.ReportMetric(delays[len(delays)*99/100].Seconds()*1e3, "p99-ms")
		})
	}
}
