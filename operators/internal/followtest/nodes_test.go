package followtest

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/pipeline"
)

var flood = flag.Bool("flood", false, "send rows without a pause, and not in bursts, which takes far longer")

type source struct{ mem memory.Allocator }

func (s source) Read(ctx context.Context, feed *pipeline.Feed) error {
	for first := int64(0); feed.Send(ctx, pipeline.Chunk{Next: first + batchRows, Data: first}) == nil; {
		if first += batchRows; !*flood && first%(4*batchRows) == 0 {
			time.Sleep(time.Millisecond)
		}
	}
	return nil
}

func (s source) NewDecoder() (pipeline.Decoder, error) { return s, nil }
func (s source) Close() error                          { return nil }

func (s source) Decode(data any) (arrow.Record, []pipeline.Rejected, error) {
	b := array.NewRecordBuilder(s.mem, schema)
	defer b.Release()
	for id := data.(int64); id < data.(int64)+batchRows; id++ {
		b.Field(0).(*array.Int64Builder).Append(id)
		b.Field(1).(*array.Float64Builder).Append(float64(id % 2))
		b.Field(2).(*array.Float64Builder).Append(float64(1 - id%2))
	}
	return b.NewRecord(), nil, nil
}

// sink fails the job unless every row comes once, in order, with the prediction of the version that it names.
type sink struct {
	*world
	batch arrow.Record
}

func (s *sink) NewWriter() (pipeline.Writer, error) { return &sink{world: s.world}, nil }
func (s *sink) Flush(context.Context) error         { return nil }
func (s *sink) Close() error                        { return nil }

func (s *sink) Encode(batch arrow.Record) error {
	batch.Retain()
	s.batch = batch
	return nil
}

func (s *sink) Write(context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.last != nil {
		s.last.Release()
	}
	s.last = s.batch
	defer s.written.Broadcast()
	if first := column(s.batch, "id").(*array.Int64).Value(0); first != s.rows || s.batch.NumRows() != batchRows {
		return fmt.Errorf("after %d rows came %d from id %d", s.rows, s.batch.NumRows(), first)
	}
	s.rows += batchRows
	return errors.Join(s.check(""), s.check("shadow_"))
}

func (s *sink) check(prefix string) error {
	versions, isThere := column(s.batch, prefix+"model_version").(*array.String)
	if !isThere {
		return nil
	}
	results := column(s.batch, prefix+"prediction")
	for row, id := range column(s.batch, "id").(*array.Int64).Int64Values() {
		if results.IsNull(row) != versions.IsNull(row) {
			return fmt.Errorf("row %d has only one of a %sprediction and a version", id, prefix)
		}
		if results.IsNull(row) {
			continue
		}
		values, at := results, row
		if lists, ok := results.(*array.List); ok {
			values, at = lists.ListValues(), int(lists.Offsets()[row])
		}
		if got, s := values.(*array.Float64).Value(at), s.stumps[versions.Value(row)]; got != s.want(id) {
			return fmt.Errorf("row %d names %v, but has the %sprediction %v", id, s, prefix, got)
		}
	}
	return nil
}

// flaky is a backend that planning cannot see into, and that can be cut off.
type flaky struct {
	store.Backend
	noIndex, noFiles atomic.Bool
}

var errCutOff = errors.New("connection refused")

func (f *flaky) ReadIndex(ctx context.Context) ([]byte, error) {
	if f.noIndex.Load() {
		return nil, errCutOff
	}
	return f.Backend.ReadIndex(ctx)
}

func (f *flaky) Get(ctx context.Context, name string) ([]byte, error) {
	if f.noFiles.Load() {
		return nil, errCutOff
	}
	return f.Backend.Get(ctx, name)
}

// inMemory is a backend for one writer, which spares a thousand versions their syncs.
type inMemory struct{ files sync.Map }

func (m *inMemory) ReadIndex(ctx context.Context) ([]byte, error) {
	index, _ := m.Get(ctx, "")
	return index, nil
}

func (m *inMemory) SwapIndex(ctx context.Context, _, next []byte) (bool, error) {
	return true, m.Put(ctx, "", next)
}

func (m *inMemory) Put(_ context.Context, name string, content []byte) error {
	m.files.Store(name, content)
	return nil
}

func (m *inMemory) Get(_ context.Context, name string) ([]byte, error) {
	if content, ok := m.files.Load(name); ok {
		return content.([]byte), nil
	}
	return nil, fs.ErrNotExist
}

func (*inMemory) Names(context.Context) ([]string, error) { return nil, nil }
func (*inMemory) Delete(context.Context, string) error    { return nil }
func (*inMemory) Close() error                            { return nil }
