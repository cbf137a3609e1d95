// Package testtable reads a data set as one record, and compares features with a peer's, for tests and benchmarks.
package testtable

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/arrowio"
)

// Read returns a whole file, in which no record may be bad.
func Read(ctx context.Context, path string) (arrow.Record, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader, err := arrowio.NewReader(ctx, file, path, arrowio.ReadOptions{})
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	pieces := make([][]arrow.Array, reader.Schema().NumFields())
	for {
		chunk, err := reader.Next(ctx)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		record, bad := chunk.Decode()
		if len(bad) > 0 {
			return nil, fmt.Errorf("%s has a bad record", path)
		}
		for i, values := range record.Columns() {
			pieces[i] = append(pieces[i], values)
		}
	}
	columns := make([]arrow.Array, len(pieces))
	for i := range columns {
		if columns[i], err = array.Concatenate(pieces[i], memory.DefaultAllocator); err != nil {
			return nil, err
		}
	}
	return array.NewRecord(reader.Schema(), columns, -1), nil
}

// Compare checks rows against the little-endian float32s at the start of peer, and returns the rest of those.
// It allows for one rounding.
func Compare(peer []byte, rows int, appendRow func(dst []float32, row int) []float32) ([]byte, error) {
	var values []float32
	for row := range rows {
		if values = appendRow(values[:0], row); len(peer) < 4*len(values) {
			return nil, errors.New("the peer has fewer values")
		}
		for i, value := range values {
			got, want := float64(value), float64(math.Float32frombits(binary.LittleEndian.Uint32(peer[4*i:])))
			if math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > 0x1p-23*min(math.Abs(got), math.Abs(want))+1e-12 {
				return nil, fmt.Errorf("row %d, feature %d is %v, and the peer's is %v", row, i, got, want)
			}
		}
		peer = peer[4*len(values):]
	}
	return peer, nil
}
