//go:build cuda

package cuda

import (
	"cmp"
	"slices"
	"unsafe"

	"gorgonia.org/cu"
)

// resources owns driver objects. After a step fails, later ones do nothing, so that a run of them
// needs one check of err. Its methods need a current context.
type resources struct {
	err      error
	releases []func() error
}

// acquire runs a step and, if it works, keeps the way to undo it. release may be nil.
func (r *resources) acquire(step string, get, release func() error) {
	if r.err != nil {
		return
	}
	if r.err = failed(step, get()); r.err == nil && release != nil {
		r.releases = append(r.releases, release)
	}
}

// beforeRelease adds a step that runs before anything acquired so far is freed.
func (r *resources) beforeRelease(step func() error) {
	if r.err == nil {
		r.releases = append(r.releases, step)
	}
}

// release frees everything, even past a failure, and returns the first.
func (r *resources) release() (first error) {
	for _, release := range slices.Backward(r.releases) {
		first = cmp.Or(first, failed("freeing GPU resources", release()))
	}
	r.releases = nil
	return first
}

// deviceMemory allocates at least one byte, as the driver refuses none.
func (r *resources) deviceMemory(bytes int) (p cu.DevicePtr) {
	r.acquire("allocating device memory",
		func() (err error) { p, err = cu.MemAlloc(int64(max(bytes, 1))); return err },
		func() error { return cu.MemFree(p) })
	return p
}

func (r *resources) pinnedMemory(bytes int) (p unsafe.Pointer) {
	r.acquire("allocating pinned memory",
		func() (err error) { p, err = allocPinned(max(bytes, 1)); return err },
		func() error { return cu.MemFreeHost(p) })
	return p
}

// pinnedBytes is nil after a failure.
func (r *resources) pinnedBytes(bytes int) []byte {
	if p := r.pinnedMemory(bytes); r.err == nil {
		return unsafe.Slice((*byte)(p), bytes)
	}
	return nil
}

// module loads PTX, and returns the way to find its kernels.
func (r *resources) module(ptx string) func(name string) cu.Function {
	var module cu.Module
	r.acquire("loading the kernels",
		func() (err error) { module, err = cu.LoadData(ptx); return err },
		func() error { return module.Unload() })
	return func(name string) (fn cu.Function) {
		r.acquire("finding kernel "+name, func() (err error) { fn, err = module.Function(name); return err }, nil)
		return fn
	}
}

// stream does not wait for the default stream, so that loading another model does not stall it.
func (r *resources) stream() (s cu.Stream) {
	r.acquire("creating a stream",
		func() (err error) { s, err = cu.MakeStream(cu.NonBlocking); return err },
		func() error { return s.Destroy() })
	return s
}

func (r *resources) event(flags cu.EventFlags) (e cu.Event) {
	r.acquire("creating an event",
		func() (err error) { e, err = cu.MakeEvent(flags); return err },
		func() error { return cu.DestroyEvent(&e) })
	return e
}

// upload copies values to new device memory. The driver has let go of them when it returns, but
// they may still be on their way: synchronise the default stream before another stream reads them.
func upload[T any](r *resources, values []T) cu.DevicePtr {
	bytes := len(values) * int(unsafe.Sizeof(values[0]))
	p := r.deviceMemory(bytes)
	if bytes > 0 {
		r.acquire("copying the model",
			func() error { return cu.MemcpyHtoD(p, unsafe.Pointer(&values[0]), int64(bytes)) }, nil)
	}
	return p
}
