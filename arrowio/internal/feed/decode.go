package feed

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
)

// maxZstdWindow allows zstd --long=28, and keeps a damaged header from claiming gigabytes.
const maxZstdWindow = 256 << 20

// through returns a feed of f's bytes after decoding. It takes f over.
func (f *Feed) through(encoding string, open func(io.Reader) (io.Reader, error)) *Feed {
	above := New(&decoder{encoding: encoding, open: open, src: f.Stream(context.Background())})
	above.below = f
	return above
}

// decoder opens its decoding on the first Read, as that may wait for input, and names it in errors.
type decoder struct {
	encoding string
	open     func(io.Reader) (io.Reader, error)
	src      Stream
	decoded  io.Reader
}

func (d *decoder) Read(p []byte) (n int, err error) {
	if d.decoded == nil {
		d.decoded, err = d.open(d.src)
	}
	if err == nil {
		n, err = d.decoded.Read(p)
	}
	switch {
	case err == nil || errors.Is(err, io.EOF) || errors.Is(err, d.src.err):
		return n, err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return n, fmt.Errorf("the %s data is truncated", d.encoding)
	}
	return n, fmt.Errorf("the %s data is damaged: %w", d.encoding, err)
}

// Gunzip returns a feed of the decompressed bytes, and takes f over.
func (f *Feed) Gunzip() *Feed {
	return f.through("gzip", func(r io.Reader) (io.Reader, error) {
		return &gzipMembers{src: bufio.NewReader(r), between: true}, nil
	})
}

// gzipMembers reads one member at a time. The library would hold a member's last bytes until the next one arrives.
type gzipMembers struct {
	src     *bufio.Reader
	member  gzip.Reader
	between bool
}

func (g *gzipMembers) Read(p []byte) (int, error) {
	if g.between {
		if _, err := g.src.Peek(1); err != nil {
			return 0, err
		}
		if err := g.member.Reset(g.src); errors.Is(err, io.EOF) {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, err
		}
		g.member.Multistream(false)
	}
	n, err := g.member.Read(p)
	if g.between = errors.Is(err, io.EOF); g.between {
		return n, nil
	}
	return n, err
}

// Unzstd returns a feed of the decompressed bytes, and takes f over.
func (f *Feed) Unzstd() *Feed {
	return f.through("zstd", func(r io.Reader) (io.Reader, error) {
		// With a concurrency of 1 the decoder starts no goroutine, and needs no Close.
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	})
}

// UTF8 returns a feed of the text as UTF-8 with no byte-order mark, and takes f over. UTF-16 is known by its mark, or
// by the zero byte in its first character.
func (f *Feed) UTF8(ctx context.Context) *Feed {
	s := f.Stream(ctx)
	if s.HasPrefix("\xef\xbb\xbf") {
		f.Discard(3)
		return f
	}
	head, err := s.Peek(2)
	var order unicode.Endianness
	switch {
	case err != nil:
		return f
	case string(head[:2]) == "\xff\xfe" || head[0] != 0 && head[1] == 0:
		order = unicode.LittleEndian
	case string(head[:2]) == "\xfe\xff" || head[0] == 0 && head[1] != 0:
		order = unicode.BigEndian
	default:
		return f
	}
	return f.through("UTF-16", func(r io.Reader) (io.Reader, error) {
		return unicode.UTF16(order, unicode.UseBOM).NewDecoder().Reader(r), nil
	})
}
