//go:build linux

// Command bench measures Windrow beside its Python peers, and prints Markdown tables with a verdict on each target.
// Start it with bench/run, which builds the binary and installs the peers. docs/performance.md gives the method.
//
// Each section is one file and one table. The broker and the job under test are child processes, so that CPU time
// and memory are the job's alone. No figure is printed until the job's output has been checked against XGBoost's.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/pflag"
)

const usage = `usage: bench/run [--quick] [--data DIR] [kernel] [cpu] [workers] [memory] [latency] [shap] [expression] [features] [text] [formats] [train] [acceleration] [stream] [loop] [delivery] [metrics] [window] [benthos] [serve]

Runs the named sections, or all. The exit code is 1 if a check fails or, without --quick, a target is missed.
`

// sectionTimeout only ends a section that hangs.
const sectionTimeout = 20 * time.Minute

type section struct {
	name string
	run  func(context.Context, *bench) (*table, error)
}

var sections = []section{{"kernel", measureKernel}, {"cpu", measureCPU}, {"workers", measureWorkers}, {"memory", measureMemory}, {"latency", measureLatency},
	{"shap", measureShap},
	{"expression", measureExpression},
	{"features", measureFeatures},
	{"text", measureText},
	{"formats", measureFormats},
	{"stream", measureStream},
	{"loop", measureLoop},
	{"delivery", measureDelivery},
	{"metrics", measureMetrics},
	{"window", measureWindow},
	{"benthos", measureBenthos},
	{"serve", measureServe},
	{"train", measureTraining}, {"acceleration", measureAcceleration}}

// sizes says how much work each section does.
type sizes struct {
	kernelRounds, kernelModels, cpuRounds        int
	cpuMessages, memoryMessages, latencyMessages int
	fileRows, trainRows                          int
}

var (
	fullSizes  = sizes{kernelRounds: 5, kernelModels: 8, cpuRounds: 3, cpuMessages: 1_000_000, memoryMessages: 10_000_000, latencyMessages: 20_000, fileRows: 5_000_000, trainRows: 1_000_000}
	quickSizes = sizes{kernelRounds: 1, kernelModels: 1, cpuRounds: 1, cpuMessages: 200_000, memoryMessages: 1_000_000, latencyMessages: 2_000, fileRows: 200_000, trainRows: 50_000}
)

// bench is what the sections share.
type bench struct {
	sizes
	root, python string
	data         *dataset
	models       []*model
}

func main() {
	log.SetFlags(log.Ltime)
	if slices.Equal(os.Args[1:], []string{trainChild}) {
		if err := runTrainChild(); err != nil {
			log.Fatal(err)
		}
		return
	}
	quick := pflag.Bool("quick", false, "use small sizes, to see that everything works")
	data := pflag.String("data", "", "the `DIR` with magic.csv.gz (default: data in $WINDROW_SHARED, or ../shared/data)")
	root := pflag.String("root", ".", "the repository")
	pflag.Lookup("root").Hidden = true
	pflag.Usage = func() { fmt.Fprint(os.Stderr, usage, "\n", pflag.CommandLine.FlagUsages()) }
	pflag.Parse()
	chosen, err := choose(pflag.Args())
	if err != nil {
		fmt.Fprint(os.Stderr, "bench: ", err, "\n", usage)
		os.Exit(2)
	}

	b := &bench{sizes: fullSizes, python: cmp.Or(os.Getenv("WINDROW_PYTHON"), "python3")}
	if *quick {
		b.sizes = quickSizes
	}
	shared := cmp.Or(os.Getenv("WINDROW_SHARED"), filepath.Join(*root, "..", "shared"))
	missed := false
	if b.root, err = filepath.Abs(*root); err == nil {
		missed, err = b.run(cmp.Or(*data, filepath.Join(shared, "data")), chosen)
	}
	if err == nil && missed && !*quick {
		err = errors.New("a target was missed")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func choose(names []string) ([]section, error) {
	if len(names) == 0 {
		return sections, nil
	}
	var chosen []section
	for _, name := range names {
		at := slices.IndexFunc(sections, func(s section) bool { return s.name == name })
		if at < 0 {
			return nil, fmt.Errorf("no section %q", name)
		}
		chosen = append(chosen, sections[at])
	}
	return chosen, nil
}

func (b *bench) run(dataDir string, chosen []section) (missed bool, err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if b.data, err = readDataset(filepath.Join(dataDir, "magic.csv.gz")); err != nil {
		return false, fmt.Errorf("%w; --data names the folder, and docs/performance.md describes the file", err)
	}
	if b.models, err = b.train(ctx, 6, 8); err != nil {
		return false, err
	}
	for _, s := range append([]section{{"setup", describeSetup}}, chosen...) {
		ctx, cancel := context.WithTimeout(ctx, sectionTimeout)
		t, err := s.run(ctx, b)
		cancel()
		if err != nil {
			return false, fmt.Errorf("%s: %w", s.name, err)
		}
		fmt.Println(t)
		missed = missed || t.missed
	}
	return missed, nil
}

// built returns a path in the folder that bench/run builds into.
func (b *bench) built(name string) string { return filepath.Join(b.root, ".cache", "bench", name) }

func (b *bench) source(name string) string { return filepath.Join(b.root, "bench", name) }
