//go:build linux

package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/boost/kernel"
)

const (
	// kernelBudget is the CPU time that each side may spend on passes for one cell.
	kernelBudget = 250 * time.Millisecond
	// kernelTolerance is absolute, and the one that peer/kernel_time.py holds the peers to.
	kernelTolerance = 2e-5
	kernelChart     = "peers.svg"
	kernelBatch     = 4096 // a job's default
)

// kernelShapes gives each batch size, and the rows in a pass. The first rows of the model's sample are used.
var kernelShapes = [][2]int{{1, 1024}, {64, 2048}, {1024, 4096}, {16384, 16384}}

// kernelModel is one of the models that peer/kernel_models.py trains.
type kernelModel struct {
	Name, Title, Library, File string

	ensemble *boost.Ensemble
	kernel   string
	ours     []timing // one for each of kernelShapes
	peers    []peerResult
}

// peerResult has a peer's timings in each of its ways. The remark says why it has none, or what is wrong with them.
type peerResult struct {
	Peer, Remark string
	Timings      []timing
}

type timing struct {
	Batch  int
	NS     float64 // of CPU for each row
	Python bool    // whether a call from Python is included

	allocates bool
}

func measureKernel(ctx context.Context, b *bench) (*table, error) {
	pin, err := onOneCore()
	if err != nil {
		return nil, err
	}
	var set struct {
		Versions string
		Models   []*kernelModel
	}
	data := filepath.Dir(b.data.path)
	if err := b.askKernelPeers(ctx, &set, nil, "models", data); err != nil {
		return nil, err
	}
	models := set.Models[:min(b.kernelModels, len(set.Models))]
	shapes, err := json.Marshal(kernelShapes)
	if err != nil {
		return nil, err
	}
	for _, m := range models {
		log.Printf("kernel: %s", m.Title)
		if err := m.timeOurs(); err != nil {
			return nil, fmt.Errorf("%s: %w", m.Title, err)
		}
		if err := b.askKernelPeers(ctx, &m.peers, pin, "time", data, m.Name, fmt.Sprint(kernelBudget.Seconds()), string(shapes)); err != nil {
			return nil, err
		}
	}

	t := kernelTable(models)
	t.note("The peers are %s, and dmitryikh/leaves of July 2023.", set.Versions)
	if len(models) < len(set.Models) {
		return t, nil
	}
	t.note("![Windrow's speed against the fastest peer, for each model and batch size](%s)", kernelChart)
	return t, os.WriteFile(filepath.Join(b.root, "docs", kernelChart), drawKernelChart(models), 0o644)
}

// askKernelPeers runs peer/kernel_time.py in the environment that bench/run has made for it.
func (b *bench) askKernelPeers(ctx context.Context, answer any, prefix []string, args ...string) error {
	python := cmp.Or(os.Getenv("WINDROW_KERNEL_PYTHON"), b.python)
	out, err := command(ctx, slices.Concat(prefix, []string{python, b.source("peer/kernel_time.py")}, args)...).Output()
	if err != nil {
		return fmt.Errorf("kernel_time.py %s: %w", args[0], cmp.Or(ctx.Err(), err))
	}
	return json.Unmarshal(out, answer)
}

func (m *kernelModel) timeOurs() (err error) {
	if m.ensemble, err = format.Load(m.File, format.Options{}); err != nil {
		return err
	}
	rows, err := readNumbers[float32](filepath.Join(filepath.Dir(m.File), "rows.f32"))
	if err != nil {
		return err
	}
	want, err := readNumbers[float64](filepath.Join(filepath.Dir(m.File), "want.f64"))
	if err != nil {
		return err
	}
	scorer, err := kernel.New("auto", m.ensemble)
	if err != nil {
		return err
	}
	defer scorer.Close()
	m.kernel = scorer.Name()

	unpin, err := pinThisThread()
	if err != nil {
		return err
	}
	defer unpin()
	features := m.ensemble.NumFeatures()
	wanted := len(want) / (len(rows) / features)
	for _, shape := range kernelShapes {
		batch, count := shape[0], shape[1]
		predictions := make([]float64, count*m.ensemble.NumOutputs())
		fastest, err := timeKernel(scorer, m.ensemble, inColumns(rows[:count*features], features, batch), predictions)
		if err == nil {
			err = checkPredictions(predictions, want[:count*wanted], count)
		}
		if err != nil {
			return fmt.Errorf("batches of %d: %w", batch, err)
		}
		m.ours = append(m.ours, fastest)
	}
	return nil
}

// timeKernel returns the fastest pass from float32 columns to predictions.
func timeKernel(scorer boost.Scorer, e *boost.Ensemble, batches []boost.Batch, predictions []float64) (timing, error) {
	size := len(predictions) / len(batches)
	fastest := timing{Batch: batches[0].Rows, NS: math.Inf(1), allocates: true}
	var before, after runtime.MemStats
	for end := processTime() + kernelBudget; processTime() < end; {
		runtime.ReadMemStats(&before)
		start := processTime()
		for i, batch := range batches {
			dst := predictions[i*size:][:size]
			if err := cmp.Or(scorer.Margins(dst, batch), e.Predictions(dst, dst)); err != nil {
				return timing{}, err
			}
		}
		fastest.NS = min(fastest.NS, float64(processTime()-start)/float64(len(batches)*fastest.Batch))
		runtime.ReadMemStats(&after)
		// One clean pass is proof, as the first makes a work area, and the count includes the runtime's own goroutines.
		fastest.allocates = fastest.allocates && after.Mallocs > before.Mallocs
	}
	return fastest, nil
}

// inColumns cuts rows into batches of this size.
func inColumns(rows []float32, features, size int) (batches []boost.Batch) {
	for part := range slices.Chunk(rows, size*features) {
		batch, values := boost.Batch{Rows: size, Columns: make([]boost.Column, features)}, make([]float32, len(part))
		for i, value := range part {
			values[i%features*size+i/features] = value
		}
		for i := range batch.Columns {
			batch.Columns[i].Float32 = values[i*size:][:size]
		}
		batches = append(batches, batch)
	}
	return batches
}

// checkPredictions compares the last predictions of each row, as want has only the second of two classes.
func checkPredictions(got, want []float64, rows int) error {
	outputs, wanted := len(got)/rows, len(want)/rows
	for i, w := range want {
		row := i / wanted
		if g := got[(row+1)*outputs-wanted+i%wanted]; !(math.Abs(g-w) <= kernelTolerance) {
			return fmt.Errorf("row %d has the prediction %v, and its library's is %v", row, g, w)
		}
	}
	return nil
}

func readNumbers[T float32 | float64](path string) ([]T, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	numbers := make([]T, len(data)/binary.Size(T(0)))
	_, err = binary.Decode(data, binary.LittleEndian, numbers)
	return numbers, err
}

func processTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now) // it fails only for an unknown clock
	return time.Duration(now.Nano())
}
