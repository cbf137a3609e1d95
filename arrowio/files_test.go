package arrowio_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/arrowio"
)

var fileNames = strings.Fields("x.jsonl x.jsonl.gz x.csv x.tsv.zst x.arrows x.arrows.gz x.arrow x.parquet x.parquet.zst")

const (
	everySchema = "id:uint64 s:string x:float32 ok:bool at:timestamp day:date raw:binary l:list<int64>"
	everyValue  = `{"id":18446744073709551615,"s":" a,\"b\"\n","x":3e-8,"ok":true,"at":"2024-01-31T09:30:00.000001Z","day":"2024-01-31","raw":"AP8=","l":[1,null]}
{"id":null,"s":null,"x":null,"ok":null,"at":null,"day":null,"raw":null,"l":null}
{"id":0,"s":"","x":"NaN","ok":false,"at":"1960-01-01T00:00:00Z","day":"1960-01-01","raw":"","l":[]}
`
)

// pipe hides all but Read.
type pipe struct{ io.Reader }

func TestRoundTrip(t *testing.T) {
	rec := recordOf(t, everySchema, everyValue)
	for _, name := range fileNames {
		t.Run(name, func(t *testing.T) {
			data := write(t, name, rec, rec)
			opts := arrowio.ReadOptions{Schema: rec.Schema(), ChunkRows: 2}
			got := read(t, bytes.NewReader(data), name, opts)
			require.NoError(t, got.err)
			assert.Equal(t, everyValue+everyValue, got.rows)
			assert.Equal(t, got.rows, read(t, pipe{bytes.NewReader(data)}, "-", opts).rows, "detected from the content")

			empty := read(t, bytes.NewReader(write(t, name, recordOf(t, everySchema, "[]"))), name, opts)
			require.NoError(t, empty.err)
			assert.Empty(t, empty.rows)
		})
	}
}

func TestTruncatedFilesAreErrors(t *testing.T) {
	rec := recordOf(t, "a:int64 s:string", `{"a":1,"s":"x"}{"a":2}`)
	for _, name := range []string{"x.jsonl.gz", "x.csv.zst", "x.arrows", "x.arrow", "x.parquet"} {
		data := write(t, name, rec)
		for cut := range len(data) {
			require.Error(t, read(t, bytes.NewReader(data[:cut]), name, arrowio.ReadOptions{}).err, "%s cut at %d of %d", name, cut, len(data))
		}
	}
}

func TestConvertingColumnarFiles(t *testing.T) {
	rec := recordOf(t, "n:string l:list<string>", `{"n":"1","l":["a"]}{"n":"x","l":[]}{"n":"3"}`)
	nested := columnOf(t, arrow.StructOf(arrow.Field{Name: "a", Type: arrow.PrimitiveTypes.Int32, Nullable: true}), `[{"a":1},null]`)
	for _, name := range []string{"x.arrow", "x.parquet"} {
		got := read(t, bytes.NewReader(write(t, name, rec)), name, arrowio.ReadOptions{Types: fieldsOf(t, "n:int32")})
		assert.Equal(t, `{"n":1,"l":["a"]}`+"\n! 2 `{\"n\":\"x\",\"l\":[]}`: column \"n\": not a number\n"+`{"n":3,"l":null}`+"\n", got.rows)

		got = read(t, bytes.NewReader(write(t, name, rec)), name, arrowio.ReadOptions{Columns: []string{"l"}})
		assert.Equal(t, "{\"l\":[\"a\"]}\n{\"l\":[]}\n{\"l\":null}\n", got.rows)

		got = read(t, bytes.NewReader(write(t, name, nested)), name, arrowio.ReadOptions{Schema: schemaOf(t, "v.a:float64")})
		assert.Equal(t, "{\"v.a\":1}\n{\"v.a\":null}\n", got.rows)

		got = read(t, bytes.NewReader(write(t, name, rec)), name, arrowio.ReadOptions{Types: fieldsOf(t, "other:int32")})
		assert.EqualError(t, got.err, `no column "other"`)
	}
}

func TestDictionariesMayDifferBetweenBatches(t *testing.T) {
	first, second := columnOf(t, dictionaryOfStrings, `["a","b"]`), columnOf(t, dictionaryOfStrings, `["b",null,"c"]`)
	for _, name := range fileNames {
		got := read(t, bytes.NewReader(write(t, name, first, second)), name, arrowio.ReadOptions{})
		want := `{"v":"a"} {"v":"b"} {"v":"b"} {"v":null} {"v":"c"} `
		if strings.Contains(name, "sv") {
			want = strings.Replace(want, "null", `""`, 1) // a line cannot be empty
		}
		assert.Equal(t, want, strings.ReplaceAll(got.rows, "\n", " "), name)
	}
}

func TestSlowPipeYieldsWhatHasArrived(t *testing.T) {
	rec := recordOf(t, "a:float64 b:string", `{"a":1,"b":"x"}`)
	for _, name := range []string{"x.jsonl", "x.csv", "x.jsonl.gz", "x.csv.zst", "x.arrows"} {
		synctest.Test(t, func(t *testing.T) {
			src, dst := io.Pipe()
			defer src.Close()
			var opts arrowio.WriteOptions
			opts.Format, opts.Compression = arrowio.FormatOf(name)
			go func() {
				w, err := arrowio.NewWriter(dst, rec.Schema(), opts)
				for range 2 {
					assert.NoError(t, err)
					assert.NoError(t, w.Write(rec))
					err = w.Flush()
					time.Sleep(time.Hour)
				}
				dst.CloseWithError(w.Close())
			}()
			start := time.Now()
			r, err := arrowio.NewReader(t.Context(), src, "-", arrowio.ReadOptions{})
			require.NoError(t, err)
			defer r.Close()
			for hour := range time.Duration(2) {
				chunk, err := r.Next(t.Context())
				require.NoError(t, err)
				assert.Less(t, time.Since(start), hour*time.Hour+time.Second, name)
				got, _ := chunk.Decode()
				assert.Equal(t, `{"a":1,"b":"x"}`+"\n", consume(t, got))

				impatient, cancel := context.WithTimeout(t.Context(), time.Minute)
				_, err = r.Next(impatient)
				cancel()
				require.ErrorIs(t, err, context.DeadlineExceeded)
			}
			_, err = r.Next(t.Context())
			require.ErrorIs(t, err, io.EOF)
		})
	}
}

func TestWorkersDecodeAndEncodeSideBySide(t *testing.T) {
	var lines strings.Builder
	for i := range 30_000 {
		fmt.Fprintf(&lines, `{"id":%d,"s":"é%[1]d"}`+"\n", i)
	}
	rec := recordOf(t, "id:int64 s:string", lines.String())
	for _, name := range fileNames {
		data := write(t, name, rec)
		r, err := arrowio.NewReader(t.Context(), bytes.NewReader(data), name, arrowio.ReadOptions{ChunkRows: 999, Allocator: checkedAllocator(t)})
		require.NoError(t, err)
		var out bytes.Buffer
		w, err := arrowio.NewWriter(&out, r.Schema(), arrowio.WriteOptions{})
		require.NoError(t, err)
		var workers sync.WaitGroup
		var encoded []*[]byte
		for chunk, err := r.Next(t.Context()); err == nil; chunk, err = r.Next(t.Context()) {
			text := new([]byte)
			encoded = append(encoded, text)
			workers.Go(func() {
				rec, _ := chunk.Decode()
				defer rec.Release()
				*text, _ = w.NewEncoder().AppendRecord(nil, rec)
			})
		}
		assert.EqualValues(t, len(data), r.BytesRead(), name)
		require.NoError(t, r.Close())
		workers.Wait()
		for _, text := range encoded {
			require.NoError(t, w.WriteEncoded(*text))
		}
		require.NoError(t, w.Close())
		assert.True(t, lines.String() == out.String(), name)
	}
}

type fullDisk struct{ room int }

func (d *fullDisk) Write(b []byte) (int, error) {
	if d.room -= len(b); d.room < 0 {
		return 0, syscall.ENOSPC
	}
	return len(b), nil
}

func TestFullDiskIsReported(t *testing.T) {
	var lines strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&lines, `{"a":%d}`, i*i)
	}
	rec := recordOf(t, "a:int64", lines.String())
	for _, name := range fileNames {
		for _, room := range []int{0, len(write(t, name, rec)) / 2} {
			var opts arrowio.WriteOptions
			opts.Format, opts.Compression = arrowio.FormatOf(name)
			w, err := arrowio.NewWriter(&fullDisk{room}, rec.Schema(), opts)
			require.NoError(t, err)
			_ = w.Write(rec) // may or may not reach the disk; Close must say either way
			require.ErrorIs(t, w.Close(), syscall.ENOSPC, name)
			require.ErrorIs(t, w.Flush(), syscall.ENOSPC, name)
		}
	}
}

func TestDamagedColumnarFilesNeverPanic(t *testing.T) {
	list := arrow.ListOf(arrow.BinaryTypes.String)
	rec := columnOf(t, arrow.StructOf(arrow.Field{Name: "l", Type: list, Nullable: true}, arrow.Field{Name: "d", Type: arrow.PrimitiveTypes.Int32}),
		`[{"l":["x","yz"],"d":1},null,{"l":[],"d":2}]`)
	for _, name := range []string{"x.arrows", "x.parquet"} {
		data, refused, step := write(t, name, rec), 0, 1
		if testing.Short() {
			step = 7
		}
		for i := 0; i < len(data); i += step {
			for _, mask := range []byte{0x02, 0x70} {
				data[i] ^= mask
				if read(t, bytes.NewReader(data), name, arrowio.ReadOptions{}).err != nil {
					refused++
				}
				data[i] ^= mask
			}
		}
		assert.Greater(t, refused, len(data)/step/4, name)
	}
}
