//go:build cuda

package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"

	"gorgonia.org/cu"
)

// oldestMajor and oldestMinor are the compute capability that the PTX is compiled for.
const oldestMajor, oldestMinor = 7, 5

type device struct {
	handle cu.Device
	// label is such as "GPU 0 (Tesla T4)".
	label                   string
	sharedBytes, processors int
}

// findDevice takes an index among the visible GPUs.
func findDevice(index int) (device, error) {
	count, err := cu.NumDevices()
	if err != nil {
		return device{}, failed("counting GPUs", err)
	}
	if index < 0 || index >= count {
		return device{}, fmt.Errorf("there is no GPU %d: the visible ones are numbered 0 to %d", index, count-1)
	}
	handle, err := cu.GetDevice(index)
	if err != nil {
		return device{}, failed(fmt.Sprintf("finding GPU %d", index), err)
	}
	name, nameErr := handle.Name()
	values, err := handle.Attributes(cu.ComputeCapabilityMajor, cu.ComputeCapabilityMinor, maxSharedMemoryOptIn, cu.MultiprocessorCount)
	if err := cmp.Or(nameErr, err); err != nil {
		return device{}, failed(fmt.Sprintf("reading the properties of GPU %d", index), err)
	}
	d := device{handle: handle, label: fmt.Sprintf("GPU %d (%s)", index, name), sharedBytes: values[2], processors: values[3]}
	if major, minor := values[0], values[1]; major < oldestMajor || major == oldestMajor && minor < oldestMinor {
		return device{}, fmt.Errorf("%s has compute capability %d.%d; Windrow needs %d.%d or later",
			d.label, major, minor, oldestMajor, oldestMinor)
	}
	return d, nil
}

func (d device) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", d.label, err)
}

// withContext runs f on one thread, with the context current there. It then restores the thread,
// as a program that embeds Windrow may have its own context on it.
func withContext(context cu.CUContext, f func() error) error {
	if err := hung(context); err != nil {
		return err
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cu.PushCurrentCtx(context); err != nil {
		return failed("entering the context", err)
	}
	err := f()
	_, popErr := cu.PopCurrentCtx()
	return errors.Join(err, failed("leaving the context", popErr))
}
