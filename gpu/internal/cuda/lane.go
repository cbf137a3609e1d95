//go:build cuda

package cuda

import (
	"unsafe"

	"gorgonia.org/cu"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/gpu/internal/queue"
)

// lane is a stream with its own buffers. It does one launch at a time; copies and kernels overlap
// because there are several lanes. Its methods, but for score, need a current context.
type lane struct {
	resources
	program                    *program
	stream                     cu.Stream
	done                       cu.Event
	hostInput, hostMargins     unsafe.Pointer
	deviceInput, deviceMargins cu.DevicePtr
	rank, walk                 launcher
}

// newLane reports failure in the lane's err. The caller releases it either way.
func newLane(p *program, maxRows int) *lane {
	l := &lane{program: p}
	r := &l.resources
	l.stream, l.done = r.stream(), r.event(cu.BlockingSyncEvent|cu.DisableTiming)
	l.hostInput, l.hostMargins = r.pinnedMemory(maxRows*p.inputBytes()), r.pinnedMemory(maxRows*p.marginBytes())
	l.deviceInput, l.deviceMargins = r.deviceMemory(maxRows*p.inputBytes()), r.deviceMemory(maxRows*p.marginBytes())
	keys := r.deviceMemory(maxRows * p.keyBytes())
	// After a failure, earlier steps may still be running on the buffers when they are to be freed.
	r.beforeRelease(func() error { return l.stream.Synchronize() })
	l.rank, l.walk = p.rank.bind(l.deviceInput, keys), p.walk.bind(keys, l.deviceMargins)
	return l
}

func (l *lane) score(context cu.CUContext, pieces []queue.Piece, rows int) error {
	var pending bool
	err := withContext(context, func() (err error) {
		if err := l.enqueue(pieces, rows); err != nil {
			return err
		}
		pending, err = poll(l.done)
		return failed("scoring", err)
	})
	if err == nil && pending {
		err = failed("scoring", sleepUntil(context, l.done))
	}
	if err != nil {
		return err
	}
	margins := unsafe.Slice((*float64)(l.hostMargins), rows*l.program.outputs)
	for _, p := range pieces {
		margins = margins[copy(p.Margins, margins):]
	}
	return nil
}

func (l *lane) enqueue(pieces []queue.Piece, rows int) error {
	if err := l.copyIn(pieces, rows); err != nil {
		return err
	}
	if err := l.launch(rows); err != nil {
		return err
	}
	bytes := int64(rows * l.program.marginBytes())
	if err := cu.MemcpyDtoHAsync(l.hostMargins, l.deviceMargins, bytes, l.stream); err != nil {
		return failed("copying margins from the device", err)
	}
	return failed("marking the end of a batch", l.done.Record(l.stream))
}

func (l *lane) copyIn(pieces []queue.Piece, rows int) error {
	p := l.program
	if len(p.features) == 0 {
		return nil
	}
	if p.inputs == boost.Float32 {
		pack[float32](l.hostInput, p.features, pieces, rows)
	} else {
		pack[float64](l.hostInput, p.features, pieces, rows)
	}
	bytes := int64(rows * p.inputBytes())
	return failed("copying rows to the device", cu.MemcpyHtoDAsync(l.deviceInput, l.hostInput, bytes, l.stream))
}

// pack lays the pieces' rows out column after column, with no gaps, so that one copy moves them.
func pack[T float32 | float64](buffer unsafe.Pointer, features []int, pieces []queue.Piece, rows int) {
	dst := unsafe.Slice((*T)(buffer), len(features)*rows)
	for _, feature := range features {
		for _, p := range pieces {
			if column := p.Columns[feature]; column.Float32 != nil {
				convertInto(dst, column.Float32[p.Start:p.Start+p.Rows])
			} else {
				convertInto(dst, column.Float64[p.Start:p.Start+p.Rows])
			}
			dst = dst[p.Rows:]
		}
	}
}

func (l *lane) launch(rows int) error {
	if err := l.rank.launch(l.stream, rows); err != nil {
		return failed("launching the rank kernel", err)
	}
	return failed("launching the walk kernel", l.walk.launch(l.stream, rows))
}
