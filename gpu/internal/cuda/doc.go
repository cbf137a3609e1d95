// Package cuda scores compiled ensembles and grows trees on a device, through gorgonia.org/cu. That binding links the
// driver at load and exits when there is no device, so all code here is behind the cuda build tag.
//
// A context is current on a thread, not in a goroutine, so every call that needs one is made with
// the goroutine locked to its thread. Asynchronous copies touch only pinned memory that the driver
// allocated, never Go's.
package cuda
