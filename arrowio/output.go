package arrowio

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// output compresses and buffers. It keeps its first error, since the Parquet library drops some.
type output struct {
	buffer     *bufio.Writer
	compressor interface {
		io.WriteCloser
		Reset(io.Writer)
	}
	open bool // a gzip member or zstd frame awaits its end; at first too, as an empty file is neither
	err  error
}

func newOutput(dst io.Writer, compression Compression) (o *output, err error) {
	o = &output{buffer: bufio.NewWriterSize(dst, 64<<10), open: true}
	switch compression {
	case "", Uncompressed:
	case Gzip:
		o.compressor = gzip.NewWriter(o.buffer)
	case Zstd:
		o.compressor, err = zstd.NewWriter(o.buffer, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
	default:
		err = fmt.Errorf("unknown compression %q", compression)
	}
	return o, err
}

func (o *output) fail(err error) error {
	o.err = cmp.Or(o.err, err)
	return o.err
}

func (o *output) Write(b []byte) (n int, err error) {
	switch {
	case o.err != nil || len(b) == 0:
	case o.compressor == nil:
		n, err = o.buffer.Write(b)
	default:
		o.open = true
		n, err = o.compressor.Write(b)
	}
	return n, o.fail(err)
}

func (o *output) flush() error {
	if o.err == nil && o.compressor != nil && o.open {
		o.err, o.open = o.compressor.Close(), false
		o.compressor.Reset(o.buffer)
	}
	if o.err == nil {
		o.err = o.buffer.Flush()
	}
	return o.err
}
