package arrowio

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/arrowio/internal/feed"
	"github.com/windrowml/windrow/internal/column"
)

const defaultChunkRows = 4096

// ReadOptions adjusts a Reader. The zero value detects and infers everything.
type ReadOptions struct {
	Format      Format
	Compression Compression
	CSV         CSVOptions
	Dates       DateOptions
	// Allocator provides the memory of decoded columns. The default is Arrow's. Columns that pass unchanged from an
	// Arrow or Parquet file are the garbage collector's.
	Allocator memory.Allocator

	// Schema lists exactly the columns to read, and turns inference off.
	Schema *arrow.Schema
	// InferFromAll takes the types of text from all its records instead of the first ones, so that no later value can
	// surprise them, and whole numbers are int64. The input is then read twice, and a pipe first copied to a temporary file.
	InferFromAll bool
	// Columns, unless nil, limits inference to these columns, so that the others cost little and cannot fail. Names
	// that the input lacks are left out.
	Columns []string
	// Types overrule inference for some columns. One that the sample lacks is added for JSON, where the key may still
	// come, and is an error for the other formats.
	Types []arrow.Field
	// Hints give the types that the caller would like, such as those of a model's features. They settle what the
	// sample leaves in doubt, such as a column with no values or with quoted numbers. A key that a JSON sample lacks
	// is added; see [Reader.Absent]. A string hint always holds for text input. A dictionary hint, for categories
	// that are numbers or booleans, leaves the type open, and so does the null type.
	//
	// Any but a null hint also finds its column, which keeps its name, where a training library has respelt that: a_b finds
	// "a b", and Column_3 finds f3.
	Hints []arrow.Field

	// ChunkRows is the most records in a chunk; 4,096 by default.
	ChunkRows int
}

// Reader cuts a file or a stream into chunks. Next and Close are for one goroutine at a time, the rest for any.
type Reader struct {
	opts      ReadOptions
	dates     column.Dates
	schema    *arrow.Schema
	columns   []string // that the input has
	next      func(context.Context) (*Chunk, error)
	err       error
	feed      *feed.Feed
	file      *io.SectionReader // nil unless the source is seekable, and so never idle
	spool     *os.File
	reopen    func(context.Context) (*feed.Feed, error) // gives the text again; nil unless all of it is sampled
	bytesRead atomic.Int64
	findings  findings
}

// NewReader reads the start of src to settle its format and schema. The name's extensions give the format, and where
// they do not, the content does. Errors do not repeat the name.
//
// A pipe is sampled for at most a quarter of a second after its first record. The reader never closes src.
func NewReader(ctx context.Context, src io.Reader, name string, opts ReadOptions) (*Reader, error) {
	dates, err := opts.Dates.parse()
	if err := errors.Join(err, opts.CSV.check()); err != nil {
		return nil, err
	}
	if opts.ChunkRows <= 0 {
		opts.ChunkRows = defaultChunkRows
	}
	opts.Allocator = orDefault(opts.Allocator)
	r := &Reader{opts: opts, dates: dates, file: section(src)}
	r.feed = feed.New(countingReader{src, &r.bytesRead})
	// Looking for a signature takes an ended context for a mismatch, so the context is checked once more.
	if err := r.open(ctx, name); err != nil || ctx.Err() != nil {
		return nil, errors.Join(cmp.Or(ctx.Err(), err), r.Close())
	}
	return r, nil
}

// section returns the rest of src if it can be read at any position, or nil.
func section(src io.Reader) *io.SectionReader {
	file, ok := src.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil
	}
	if f, ok := src.(fs.File); ok { // a terminal may claim to seek
		if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
			return nil
		}
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	end, err := file.Seek(0, io.SeekEnd)
	if _, back := file.Seek(start, io.SeekStart); err != nil || back != nil {
		return nil
	}
	return io.NewSectionReader(file, start, end-start)
}

type countingReader struct {
	src   io.Reader
	count *atomic.Int64
}

func (c countingReader) Read(p []byte) (int, error) {
	n, err := c.src.Read(p)
	c.count.Add(int64(n))
	return n, err
}

// Schema returns the schema of every chunk's record.
func (r *Reader) Schema() *arrow.Schema { return r.schema }

// Unread returns the names in the header, the sample or the stored schema that Schema leaves out.
func (r *Reader) Unread() []string {
	return slices.DeleteFunc(slices.Clone(r.columns), r.schema.HasField)
}

// Next returns the next chunk, or io.EOF. From a slow pipe it returns what has arrived. An error is final, unless
// it is the context's.
func (r *Reader) Next(ctx context.Context) (*Chunk, error) {
	if err := cmp.Or(r.err, ctx.Err()); err != nil {
		return nil, err
	}
	chunk, err := r.next(ctx)
	if !errors.Is(err, ctx.Err()) {
		r.err = err
	}
	return chunk, err
}

// BytesRead returns how much of the source has been read, to compare with its size. It runs a little ahead of Next.
func (r *Reader) BytesRead() int64 { return r.bytesRead.Load() }

// Close stops reading ahead. A Read that is waiting on a pipe goes on until the caller closes the pipe.
func (r *Reader) Close() (err error) {
	r.err = fs.ErrClosed
	r.stopFeed()
	if r.spool != nil {
		err = r.spool.Close()
		if removal := os.Remove(r.spool.Name()); !errors.Is(removal, fs.ErrNotExist) {
			err = errors.Join(err, removal)
		}
		r.spool = nil
	}
	return err
}

func (r *Reader) stopFeed() {
	if r.feed != nil {
		r.feed.Close(r.file != nil)
		r.feed = nil
	}
}
