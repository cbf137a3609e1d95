package columnar

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/pqarrow"
	"github.com/apache/arrow/go/v15/parquet/schema"
)

const parquetFile = "Parquet file"

// ParquetReader reads a Parquet file in order, a row group at a time.
type ParquetReader struct {
	file    *file.Reader
	reader  *pqarrow.FileReader
	schema  *arrow.Schema
	records pqarrow.RecordReader
	leaves  []int // the Parquet columns to read
	scouts  []*pqarrow.ColumnReader
	group   int   // the next to open
	left    int64 // rows of the open group
}

// OpenParquet reads the footer. Records will have at most batchRows rows.
func OpenParquet(src *io.SectionReader, batchRows int) (r *ParquetReader, err error) {
	defer guard(parquetFile, &err)
	var tail [len(ParquetMagic)]byte
	if n, _ := src.ReadAt(tail[:], src.Size()-int64(len(tail))); n < len(tail) || string(tail[:]) != ParquetMagic {
		return nil, errors.New("the Parquet footer is missing: the file is truncated, encrypted or not Parquet")
	}
	mem := &cappedAllocator{each: maxExpansion(src.Size(), MaxBatchBytes), budget: math.MaxInt64}
	r = &ParquetReader{}
	if r.file, err = file.NewParquetReader(src, file.WithReadProps(parquet.NewReaderProperties(mem))); err != nil {
		return nil, fmt.Errorf("%s: the footer is %w", parquetFile, errDamaged)
	}
	// Without the writer's Arrow schema, columns get Parquet's plain types. This version of the library cannot
	// restore all the others, such as dictionaries that change within a batch.
	r.file.MetaData().FileMetaData.KeyValueMetadata = nil
	if r.reader, err = pqarrow.NewFileReader(r.file, pqarrow.ArrowReadProperties{BatchSize: int64(batchRows)}, mem); err != nil {
		return nil, fmt.Errorf("%s: %w", parquetFile, err)
	}
	r.restoreLocalTimes()
	fields := make([]arrow.Field, len(r.reader.Manifest.Fields))
	for i, field := range r.reader.Manifest.Fields {
		fields[i] = *field.Field
	}
	r.schema = arrow.NewSchema(fields, nil)
	return r, nil
}

// restoreLocalTimes takes the zone off timestamps that were saved without one, which the library calls UTC.
func (r *ParquetReader) restoreLocalTimes() {
	for leaf, field := range r.reader.Manifest.ColIndexToField {
		stored, isTimestamp := r.file.MetaData().Schema.Column(leaf).LogicalType().(*schema.TimestampLogicalType)
		if t, ok := field.Field.Type.(*arrow.TimestampType); ok && isTimestamp && !stored.IsAdjustedToUTC() {
			t.TimeZone = "" // in place, as the lists and structs above it share the type
		}
	}
}

// Schema returns the schema of the file.
func (r *ParquetReader) Schema() *arrow.Schema { return r.schema }

// Project limits reading to the columns that wanted needs, and returns the schema that records will then have.
// It must be called once, before Next.
func (r *ParquetReader) Project(wanted *arrow.Schema) *arrow.Schema {
	needed := map[string]bool{}
	for _, field := range wanted.Fields() {
		path, _ := Find(r.schema, field.Name)
		needed[r.schema.Field(path[0]).Name] = true
	}
	if len(needed) == 0 && r.schema.NumFields() > 0 { // rows are counted by reading a column
		needed[r.schema.Field(0).Name] = true
	}
	stored := r.file.MetaData().Schema
	for leaf := range stored.NumColumns() {
		if needed[stored.ColumnRoot(leaf).Name()] {
			r.leaves = append(r.leaves, leaf)
		}
	}
	return arrow.NewSchema(slices.DeleteFunc(r.schema.Fields(), func(f arrow.Field) bool { return !needed[f.Name] }), nil)
}

// Rows returns the number of rows in the file.
func (r *ParquetReader) Rows() int64 { return r.file.NumRows() }

// Next returns the next record, which is valid until the next call, or io.EOF.
func (r *ParquetReader) Next() (rec arrow.Record, err error) {
	defer guard(parquetFile, &err)
	for r.left == 0 {
		if r.group == r.file.NumRowGroups() {
			return nil, io.EOF
		}
		r.left = r.file.RowGroup(r.group).NumRows()
		r.group++
		if err := r.openGroup(r.group - 1); err != nil {
			return nil, err
		}
	}
	for _, scout := range r.scouts {
		if scout.LoadBatch(r.reader.Props.BatchSize) != nil {
			return nil, r.damaged()
		}
	}
	// The library reports some damage as an early end, so rows are counted against the footer.
	if !r.records.Next() {
		return nil, r.damaged()
	}
	rec = r.records.Record()
	if r.left -= rec.NumRows(); r.left < 0 || validate(rec) != nil {
		return nil, r.damaged()
	}
	return rec, nil
}

func (r *ParquetReader) openGroup(group int) (err error) {
	for _, leaf := range r.leaves {
		chunk, err := r.file.MetaData().RowGroup(group).ColumnChunk(leaf)
		if err != nil {
			return r.damaged()
		}
		if _, err := compress.GetCodec(chunk.Compression()); err != nil {
			return fmt.Errorf("%s: %s compression is not supported; use Snappy, zstd, gzip or Brotli", parquetFile, chunk.Compression())
		}
	}
	if err := r.openScouts(group); err != nil {
		return r.damaged()
	}
	if r.records, err = r.reader.GetRecordReader(context.Background(), r.leaves, []int{group}); err != nil {
		return r.damaged()
	}
	return nil
}

// openScouts opens a second reader for each column inside a struct. The library reads those on goroutines of its
// own, where a panic over a damaged page would end the process. A scout reads each batch first, where it can be caught.
func (r *ParquetReader) openScouts(group int) error {
	var nested []pqarrow.SchemaField
	var collect func(fields []pqarrow.SchemaField, inStruct bool)
	collect = func(fields []pqarrow.SchemaField, inStruct bool) {
		for _, field := range fields {
			if _, wanted := slices.BinarySearch(r.leaves, field.ColIndex); wanted && inStruct && len(field.Children) == 0 {
				nested = append(nested, field)
			}
			collect(field.Children, inStruct || field.Field.Type.ID() == arrow.STRUCT)
		}
	}
	collect(r.reader.Manifest.Fields, false)
	flat := *r.reader
	flat.Manifest = &pqarrow.SchemaManifest{Fields: nested}
	r.scouts = nil
	for i, field := range nested {
		scout, err := flat.GetFieldReader(context.Background(), i, map[int]bool{field.ColIndex: true}, []int{group})
		if err != nil {
			return err
		}
		r.scouts = append(r.scouts, scout)
	}
	return nil
}

func (r *ParquetReader) damaged() error {
	return fmt.Errorf("%s: row group %d is %w", parquetFile, r.group, errDamaged)
}
