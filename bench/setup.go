//go:build linux

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format"
)

type model struct {
	name, path string
	ensemble   *boost.Ensemble
	want       []float64 // XGBoost's prediction for each row of the data set
}

func (b *bench) train(ctx context.Context, depths ...int) (models []*model, err error) {
	for _, depth := range depths {
		m := &model{name: fmt.Sprint("depth ", depth), path: b.built(fmt.Sprintf("depth%d.ubj", depth))}
		log.Printf("training %s", m.name)
		if err := b.askPython(ctx, &m.want, "train", b.data.path, m.path, fmt.Sprint(depth)); err != nil {
			return nil, err
		}
		if m.ensemble, err = format.Load(m.path, format.Options{}); err != nil {
			return nil, err
		}
		models = append(models, m)
	}
	return models, nil
}

func (b *bench) askPython(ctx context.Context, answer any, args ...string) error {
	return b.askPeer(ctx, answer, "magic.py", args...)
}

// askPeer runs a script in peer/ that prints JSON.
func (b *bench) askPeer(ctx context.Context, answer any, script string, args ...string) error {
	out, err := command(ctx, append([]string{b.python, b.source("peer/" + script)}, args...)...).Output()
	if err != nil {
		return fmt.Errorf("%s %s: %w", script, args[0], cmp.Or(ctx.Err(), err))
	}
	return json.Unmarshal(out, answer)
}

func describeSetup(ctx context.Context, b *bench) (*table, error) {
	var peers string
	if err := b.askPython(ctx, &peers, "versions"); err != nil {
		return nil, err
	}
	cpus, err := os.ReadFile("/proc/cpuinfo")
	if err != nil {
		return nil, err
	}
	load, err := os.ReadFile("/proc/loadavg")
	if err != nil {
		return nil, err
	}
	cpu := runtime.GOARCH
	if name := procField(cpus, "model name"); name != "" {
		cpu = fmt.Sprintf("%s (family %s, model %s)", name, procField(cpus, "cpu family"), procField(cpus, "model"))
	}
	build, _ := debug.ReadBuildInfo()

	t := newTable("Setup", "part", "version or size")
	t.add("machine", fmt.Sprintf("%s, %d CPUs, load average %s", cpu, runtime.NumCPU(), strings.Fields(string(load))[0]))
	t.add("Windrow", build.Main.Version+", "+runtime.Version())
	t.add("peers", peers)
	for _, m := range b.models {
		t.add(m.name, describeSize(m.ensemble))
	}
	return t, nil
}

func describeSize(e *boost.Ensemble) string {
	leaves := 0
	for i := range e.NumTrees() {
		leaves += e.Tree(i).NumLeaves()
	}
	return fmt.Sprintf("%s trees, %s leaves", count(e.NumTrees()), count(leaves))
}
