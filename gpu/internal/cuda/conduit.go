//go:build cuda

package cuda

import (
	"cmp"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/windrowml/windrow/internal/trees/team"
)

// conduit is a builder's stream, with the pinned memory through which all its copies pass. After a
// call fails, later ones do nothing, and err has the cause. Its methods need a current context.
type conduit struct {
	resources
	team    *team.Team
	context cu.CUContext
	queue   cu.Stream
	done    cu.Event
	// staging is for rows and results.
	staging []byte
	// A message is written to outbox and copied to inbox. They grow, so mail owns them.
	outbox []byte
	inbox  cu.DevicePtr
	mail   resources
}

// function is a kernel with the shape of its blocks.
type function struct {
	handle               cu.Function
	launching            string
	threads, sharedBytes int
}

// word is any argument of a kernel. The binding reads eight bytes for each, and the kernel the low
// ones that it needs.
type word = cu.DevicePtr

// pieceBytes of an upload are on their way while the next are written.
var pieceBytes = 8 << 20

func (c *conduit) open(stagingBytes int) {
	c.queue, c.done = c.stream(), c.event(cu.BlockingSyncEvent|cu.DisableTiming)
	c.staging = c.pinnedBytes(stagingBytes)
}

// close first waits, as after a failure earlier calls may still be running on the buffers.
func (c *conduit) close() (err error) {
	if c.staging != nil {
		err = failed("freeing GPU resources", c.queue.Synchronize())
	}
	return cmp.Or(err, c.mail.release(), c.release())
}

// upload copies rows that write puts in staging, which must hold one. Wait before the next upload.
func (c *conduit) upload(dst cu.DevicePtr, rows, rowBytes int, write func(dst []byte, from int)) {
	const taskBytes = 256 << 10
	for from, used := 0, 0; from < rows && c.err == nil; {
		if used+rowBytes > len(c.staging) {
			c.wait("copying to the device")
			used = 0
			continue
		}
		count := min(rows-from, max(1, pieceBytes/rowBytes), (len(c.staging)-used)/rowBytes)
		piece := c.staging[used:][:count*rowBytes]
		c.team.Blocks(count, max(1, taskBytes/rowBytes), func(_, start, end int) { write(piece[start*rowBytes:end*rowBytes], from+start) })
		c.copyIn(dst+cu.DevicePtr(from*rowBytes), piece)
		from, used = from+count, used+len(piece)
	}
}

func (c *conduit) uploadBytes(dst cu.DevicePtr, src []byte) {
	c.upload(dst, len(src), 1, func(piece []byte, from int) { copy(piece, src[from:]) })
}

func (c *conduit) copyIn(dst cu.DevicePtr, pinned []byte) {
	c.acquire("copying to the device", func() error {
		return cu.MemcpyHtoDAsync(dst, unsafe.Pointer(&pinned[0]), int64(len(pinned)), c.queue)
	}, nil)
}

// send returns where a message will be on the device. Wait before sending another.
func (c *conduit) send(message []byte) cu.DevicePtr {
	if c.err == nil && len(message) > len(c.outbox) {
		size := max(2*len(message), 4<<10)
		c.mail.err = c.mail.release()
		c.outbox, c.inbox = c.mail.pinnedBytes(size), c.mail.deviceMemory(size)
		c.err = c.mail.err
	}
	if c.err == nil {
		c.copyIn(c.inbox, c.outbox[:copy(c.outbox, message)])
	}
	return c.inbox
}

func (c *conduit) launch(f function, blocks int, arguments ...word) {
	if blocks == 0 {
		return
	}
	pointers := make([]unsafe.Pointer, len(arguments))
	for i := range arguments {
		pointers[i] = unsafe.Pointer(&arguments[i])
	}
	c.acquire(f.launching, func() error { return f.handle.Launch(blocks, 1, 1, f.threads, 1, 1, f.sharedBytes, c.queue, pointers) }, nil)
}

// download waits for all that was queued, and returns bytes of staging, or nil after a failure.
func (c *conduit) download(step string, src cu.DevicePtr, bytes int) []byte {
	c.acquire(step, func() error { return cu.MemcpyDtoHAsync(unsafe.Pointer(&c.staging[0]), src, int64(bytes), c.queue) }, nil)
	if c.wait(step); c.err != nil {
		return nil
	}
	return c.staging[:bytes]
}

func (c *conduit) wait(step string) {
	c.acquire(step, func() error { return c.done.Record(c.queue) }, nil)
	c.acquire(step, func() error {
		if pending, err := poll(c.done); !pending {
			return err
		}
		return sleepUntil(c.context, c.done)
	}, nil)
}
