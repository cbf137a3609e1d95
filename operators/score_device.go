package operators

import (
	"fmt"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/gpu"
	"github.com/windrowml/windrow/pipeline"
)

const (
	auto = "auto"
	cpu  = "cpu"
	cuda = "cuda"
)

var deviceFields = []pipeline.Field{
	{Name: "kernel", Type: pipeline.TypeString, Default: auto, Choices: []string{auto, "go", "portable", "avx2", "avx512", "neon", cuda},
		Doc: "The code that scores. All give the same bits; `auto` picks the fastest that the device has."},
	{Name: "device", Type: pipeline.TypeString, Default: auto, Choices: []string{auto, cpu, cuda},
		Doc: "Where to score. In the CUDA build, `auto` times both while planning, sends the GPU the batches on which it " +
			"wins, and falls back to the CPU if it fails. With `cuda`, a GPU that fails stops the job."},
	{Name: "gpu", Type: pipeline.TypeInt, Default: 0, Min: 0, Doc: "The index of the GPU, among those that are visible."},
}

// devicePlan is where a model will be scored.
type devicePlan struct {
	description string
	// open returns the scorer that all workers share. CPU kernels hold nothing that needs closing before then.
	open func() (boost.Scorer, error)
}

// wantedDevice returns the device that the kernel and device settings come to, and the setting that decided it.
func wantedDevice(cfg *pipeline.Config) (device, setting string) {
	switch cfg.String("kernel") {
	case auto:
		return cfg.String("device"), "device"
	case cuda:
		return cuda, "kernel"
	}
	return cpu, "kernel"
}

func checkDevice(cfg *pipeline.Config) error {
	device, setting := wantedDevice(cfg)
	switch given := cfg.String("device"); {
	case given != auto && given != device:
		return cfg.Errorf("kernel", "kernel %s does not run on device %s; leave one of them at auto", cfg.String("kernel"), given)
	case device == cuda && !gpu.Built:
		return cfg.Errorf(setting, "%w", gpu.ErrNotBuilt)
	}
	return nil
}

func planDevice(cfg *pipeline.Config, e *boost.Ensemble) (devicePlan, error) {
	device, _ := wantedDevice(cfg)
	options := gpu.Options{Device: cfg.Int("gpu")}
	if device == cuda {
		return devicePlan{fmt.Sprintf("cuda on GPU %d", options.Device), func() (boost.Scorer, error) { return gpu.New(e, options) }}, nil
	}
	onCPU, err := kernel.New(cfg.String("kernel"), e)
	if err != nil {
		return devicePlan{}, cfg.Errorf("kernel", "%w", err)
	}
	if device == cpu {
		return devicePlan{kernel.Describe(onCPU), func() (boost.Scorer, error) { return onCPU, nil }}, nil
	}
	choice := gpu.Choose(e, onCPU, options)
	return devicePlan{choice.String(), func() (boost.Scorer, error) { return choice.Open(cfg.Env().Logger), nil }}, nil
}
