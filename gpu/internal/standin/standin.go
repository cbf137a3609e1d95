//go:build cuda

package standin

// // Weak, so that the same test binary also runs on the real driver, which has none of these.
// __attribute__((weak)) void standinReset(void);
// __attribute__((weak)) void standinFail(long after, int result, int forGood);
// __attribute__((weak)) void standinLimitMemory(long bytes);
// __attribute__((weak)) void standinReport(long *counts, char *complaint, int size);
// __attribute__((weak)) void standinHang(void);
// static int present(void) { return standinReset != 0; }
import "C"

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The devices that the stand-in shows after the first.
const SmallDevice, OldDevice = 1, 2

// Present reports whether the stand-in is the loaded driver.
func Present() bool { return C.present() != 0 }

// Watch fails the test if it leaves anything allocated or misuses the driver. It does nothing on
// a real driver.
func Watch(t testing.TB) {
	if !Present() {
		return
	}
	C.standinReset()
	before := Read().Live
	t.Cleanup(func() {
		after := Read()
		assert.Equal(t, before, after.Live, "driver objects still alive")
		assert.Empty(t, after.Complaint)
	})
}

// Require is Watch for a test that cannot run on a real driver.
func Require(t testing.TB) {
	if !Present() {
		t.Skip("needs the stand-in driver: run gpu/scripts/test")
	}
	Watch(t)
}

// Reset forgets faults, limits and counts, but not what is allocated.
func Reset() { C.standinReset() }

// FailOnce lets some calls that need a context pass, and fails the next one.
func FailOnce[Result ~int](after int, result Result) { C.standinFail(C.long(after), C.int(result), 0) }

// FailForGood is FailOnce, but every later call fails too, as when a device is lost.
func FailForGood[Result ~int](after int, result Result) {
	C.standinFail(C.long(after), C.int(result), 1)
}

// Hang makes the device answer no wait until the next Reset.
func Hang() { C.standinHang() }

// LimitMemory sets how many bytes of device memory are free.
func LimitMemory(bytes int) { C.standinLimitMemory(C.long(bytes)) }

// Report is what the stand-in has seen.
type Report struct {
	// Live counts allocations, streams, events, modules and references to a context.
	Live, Launches int
	// Injected is true once the failure that a test asked for has happened.
	Injected bool
	// Complaint is the first kernel fault or misuse of the driver.
	Complaint string
}

// Read returns the current report.
func Read() Report {
	var counts [3]C.long
	var text [256]C.char
	C.standinReport(&counts[0], &text[0], C.int(len(text)))
	return Report{int(counts[0]), int(counts[1]), counts[2] != 0, C.GoString(&text[0])}
}
