//go:build cuda

package standin

import (
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"gorgonia.org/cu"
)

func enterContext(t *testing.T) {
	Require(t)
	t.Cleanup(Reset)
	runtime.LockOSThread()
	context, err := cu.Device(0).RetainPrimaryCtx()
	require.NoError(t, err)
	require.NoError(t, cu.PushCurrentCtx(context))
	t.Cleanup(func() {
		_, err := cu.PopCurrentCtx()
		require.NoError(t, err)
		require.NoError(t, cu.Device(0).ReleasePrimaryCtx())
		runtime.UnlockOSThread()
	})
}

func deviceWords(t *testing.T) cu.DevicePtr {
	p, err := cu.MemAlloc(4 * 32)
	require.NoError(t, err)
	t.Cleanup(func() { _ = cu.MemFree(p) }) // fails after a fault, but frees
	return p
}

func TestCatchesFaultyKernels(t *testing.T) {
	for name, want := range map[string]string{
		"sound":             "",
		"overrunsDevice":    "thread 31: access out of bounds",
		"overrunsShared":    "thread 31: access out of bounds",
		"readsUnwritten":    "nothing wrote",
		"readsTooSoon":      "race with another thread's write",
		"writesTooSoon":     "race with another thread's read",
		"skipsBarrier":      "only some threads reached a barrier",
		"addsAtomically":    "",
		"readsUnderAtomics": "race with another thread's read of device memory",
		"addsToUnwritten":   "nothing wrote what was read from device memory",
		"sound twice":       "block 0, thread 0: race with another thread's write to device memory",
	} {
		t.Run(name, func(t *testing.T) {
			blocks := 1
			kernel, twice := strings.CutSuffix(name, " twice")
			if twice {
				blocks = 2
			}
			enterContext(t)
			module, err := cu.LoadData(".entry " + kernel + "(")
			require.NoError(t, err)
			defer func() { _ = module.Unload() }()
			function, err := module.Function(kernel)
			require.NoError(t, err)
			out := deviceWords(t)
			require.NoError(t, function.Launch(blocks, 1, 1, 32, 1, 1, 4*32, cu.Stream{}, []unsafe.Pointer{unsafe.Pointer(&out)}))

			if err = (cu.Stream{}).Synchronize(); want == "" {
				require.NoError(t, err)
				return
			}
			require.ErrorIs(t, err, cu.IllegalAddress)
			require.Contains(t, Read().Complaint, want)
		})
	}
}

func TestRefusesAsynchronousCopyFromGoMemory(t *testing.T) {
	enterContext(t)
	words := make([]uint32, 32)
	require.Error(t, cu.MemcpyHtoDAsync(deviceWords(t), unsafe.Pointer(&words[0]), 4*32, cu.Stream{}))
	require.Contains(t, Read().Complaint, "pinned")
}

func TestRefusesCallsFromAnotherThread(t *testing.T) {
	enterContext(t)
	result := make(chan error)
	go func() {
		_, err := cu.MemAlloc(1)
		result <- err
	}()
	require.ErrorIs(t, <-result, cu.InvalidContext)
}

func TestCountsWhatIsAlive(t *testing.T) {
	enterContext(t)
	before := Read().Live
	deviceWords(t)
	require.Equal(t, before+1, Read().Live)
}
