package arrowio

import "github.com/apache/arrow/go/v15/arrow"

// BadRecord is a record that could not be decoded.
type BadRecord struct {
	Line int64  // where it starts, from 1; the row's number in Arrow and Parquet
	Row  int    // how many of the chunk's good rows come before it
	Data []byte // as in the input, once that is decompressed and UTF-8; the row as JSON in Arrow and Parquet
	Err  error  // a *DecodeError
}

// Chunk is a run of whole records that are yet to be decoded.
type Chunk struct {
	end     int64
	content interface {
		decode() (arrow.Record, []BadRecord)
		release()
	}
}

// End returns the position after the last record: in bytes of text, or in rows of Arrow and Parquet.
func (c *Chunk) End() int64 { return c.end }

// Decode returns the good rows, which may be none, and the bad records. It releases the chunk, so it can be called
// only once. Different chunks can be decoded at the same time, and after the reader is closed.
func (c *Chunk) Decode() (arrow.Record, []BadRecord) {
	defer c.Release()
	return c.content.decode()
}

// Release gives up a chunk without decoding it. It does nothing the second time.
func (c *Chunk) Release() {
	if c.content != nil {
		c.content.release()
		c.content = nil
	}
}
