package arrowio

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/windrowml/windrow/arrowio/internal/columnar"
	"github.com/windrowml/windrow/arrowio/internal/jsonio"
	"github.com/windrowml/windrow/internal/column"
)

// unreadable holds the signatures of files that users mistake for ours, with the way out.
var unreadable = []struct{ signature, advice string }{
	{"PK\x03\x04", "a zip archive or an Excel workbook; unpack it, or save the sheet as CSV"},
	{"\xd0\xcf\x11\xe0", "an Excel workbook; save the sheet as CSV"},
	{"BZh91AY", "compressed with bzip2; pipe it through bzcat"},
	{"\xfd7zXZ", "compressed with xz; pipe it through xzcat"},
	{"\x04\x22\x4d\x18", "compressed with LZ4; pipe it through lz4cat"},
	{"Obj\x01", "an Avro file; convert it to Parquet or JSON"},
	{"\xff\xfe\x00\x00", "UTF-32 text; save it as UTF-8"},
	{"\x00\x00\xfe\xff", "UTF-32 text; save it as UTF-8"},
}

// open finds the compression and the format, and sets the reader up for them.
func (r *Reader) open(ctx context.Context, name string) error {
	namedFormat, namedCompression := FormatOf(name)
	compressed, err := r.decompress(ctx, namedCompression)
	if err != nil {
		return err
	}
	in := r.feed.Stream(ctx)
	if _, err := in.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	for _, kind := range unreadable {
		if in.HasPrefix(kind.signature) {
			return fmt.Errorf("the input is %s", kind.advice)
		}
	}
	format := r.opts.Format
	switch { // each signature includes a byte that no header of a CSV file has
	case format != "":
	case in.HasPrefix(columnar.ParquetMagic + "\x15"):
		format = Parquet
	case in.HasPrefix(columnar.ArrowFileMagic+"\x00") || in.HasPrefix(columnar.ArrowStreamMagic):
		format = Arrow
	default:
		format = namedFormat
	}
	switch format {
	case Parquet:
		return r.openParquet(ctx, compressed)
	case Arrow, ArrowFile:
		return r.openArrow(ctx)
	case "", JSON, CSV, TSV:
		if r.opts.InferFromAll && r.opts.Schema == nil {
			if err := r.prepareSecondReading(ctx); err != nil {
				return err
			}
		}
		r.feed = r.feed.UTF8(ctx)
		if format == "" {
			format = r.sniffText(ctx)
		}
		return r.openText(ctx, format)
	}
	return fmt.Errorf("unknown format %q", format)
}

// decompress goes by the content, since a download is often unpacked on the way and keeps its name.
func (r *Reader) decompress(ctx context.Context, named Compression) (compressed bool, err error) {
	in := r.feed.Stream(ctx)
	found := Uncompressed
	switch {
	case r.opts.Compression == Uncompressed:
		return false, nil
	case in.HasPrefix("\x1f"):
		if in.HasPrefix("\x1f\x8b") || len(in.Bytes()) == 1 {
			found = Gzip
		}
	case in.HasPrefix("\x28\xb5") || in.HasPrefix("\x50\x2a\x4d\x18"): // a frame, or the skippable one that pzstd puts first
		found = Zstd
	}
	if expected := cmp.Or(r.opts.Compression, named); expected != "" && found == Uncompressed {
		if _, err := in.Peek(2); errors.Is(err, io.EOF) {
			return false, fmt.Errorf("the %s data is truncated", expected)
		} else if err != nil {
			return false, err
		}
	}
	switch {
	case r.opts.Compression != "" && r.opts.Compression != found:
		return false, fmt.Errorf("the input is not compressed with %s", r.opts.Compression)
	case found == Gzip:
		r.feed = r.feed.Gunzip()
	case found == Zstd:
		r.feed = r.feed.Unzstd()
	}
	return found != Uncompressed, nil
}

const maxRemarkBytes = 64 << 10

// sniffText takes an object, or an array that does not start like the header [id],[name], for JSON. It looks past
// comments and code fences.
func (r *Reader) sniffText(ctx context.Context) Format {
	in := r.feed.Stream(ctx)
	inArray, atEnd := false, JSON
	for i := 0; i < column.MaxRecordBytes; i++ {
		b, err := in.Peek(i + 1)
		switch {
		case err != nil:
			return atEnd
		case b[i] == '{' || inArray && bytes.IndexByte([]byte(`[]"-0123456789`), b[i]) >= 0:
			return JSON
		case b[i] == '[':
			inArray = true
		case !inArray && bytes.IndexByte([]byte("#/`"), b[i]) >= 0:
			start := i
			atEnd = CSV // a header can start with #
			for err == nil && b[i] != '\n' && i < maxRemarkBytes {
				i++
				b, err = in.Peek(i + 1)
			}
			if err != nil || i >= maxRemarkBytes || !jsonio.IsRemark(b[start:i]) {
				return CSV
			}
		case b[i] > ' ':
			return CSV
		}
	}
	return JSON
}
