package learn

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/gpu"
	"github.com/windrowml/windrow/internal/setting"
)

const (
	deviceKey = "device"
	gpuKey    = "gpu"

	autoDevice = "auto"
	cpuDevice  = "cpu"
	cudaDevice = "cuda"
)

var deviceKeys = []Key{
	{Name: deviceKey, Default: autoDevice, Doc: "Where trees are grown: auto, cpu or cuda. It never changes the model"},
	{Name: gpuKey, Default: "0", Doc: "The index of the GPU, among those that are visible"},
}

// readDevice also takes XGBoost's spellings: gpu for cuda, and cuda:1 for a card.
func (s *Settings) readDevice() error {
	s.device = autoDevice
	index, indexGiven := s.given[gpuKey]
	if value, given := s.given[deviceKey]; given {
		name, card, hasCard := strings.Cut(setting.Normal(value), ":")
		if s.device = name; name == "gpu" {
			s.device = cudaDevice
		}
		switch {
		case s.device != cudaDevice && (hasCard || name != autoDevice && name != cpuDevice):
			return fmt.Errorf("%s is %.60q, but must be auto, cpu or cuda", deviceKey, value)
		case hasCard && indexGiven && card != index:
			return fmt.Errorf("%s is %.60q, but %s is %.60q", deviceKey, value, gpuKey, index)
		case hasCard:
			index, indexGiven = card, true
		}
	}
	if indexGiven {
		var err error
		if s.gpu, err = strconv.Atoi(index); err != nil || s.gpu < 0 {
			return fmt.Errorf("the index of the GPU is %.60q, but must be a whole number from 0", index)
		}
	}
	switch {
	case s.device != cudaDevice:
		return nil
	case s.isLinear:
		return errors.New("device=cuda is for trees; a linear model trains on the CPU")
	case !gpu.Built:
		return fmt.Errorf("device=cuda: %w", gpu.ErrNotBuilt)
	}
	return nil
}

// Device is where trees are to be grown.
func (s Settings) Device() train.Device {
	switch s.device {
	case cudaDevice:
		return gpu.Trainer(s.gpu)
	case autoDevice:
		return gpu.AutoTrainer(s.gpu)
	}
	return train.Device{}
}

// DescribeDevice says for a plan where training will run. It touches no device.
func (s Settings) DescribeDevice() string {
	switch {
	case s.device == cudaDevice:
		return fmt.Sprintf("cuda on GPU %d", s.gpu)
	case s.device == autoDevice && gpu.Built && !s.isLinear:
		return fmt.Sprintf("cpu, or cuda on GPU %d in a long fit that times it as faster", s.gpu)
	}
	return cpuDevice
}

// lineage is [Settings.Given] without the device, which leaves no trace in a model.
func (s Settings) lineage() map[string]string {
	given := s.Given()
	delete(given, deviceKey)
	delete(given, gpuKey)
	return given
}
