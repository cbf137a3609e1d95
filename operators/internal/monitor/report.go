package monitor

import (
	"math"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// Why a report is made.
const (
	byRows     = "rows"
	byTime     = "time"
	byDrift    = "drift"
	byEviction = "evicted"
	byEnd      = "end"
)

// Report is one row of the output. Empty text and NaN are null there.
type Report struct {
	Trigger                        string
	Seen                           int64
	Version, Role, Metric, Feature string
	Value                          float64
	Baseline                       *float64
	Rows                           int64
	Drifted                        *bool
	Detail                         string
}

// Schema is that of the output.
var Schema = arrow.NewSchema([]arrow.Field{
	{Name: "time", Type: arrow.FixedWidthTypes.Timestamp_us},
	{Name: "trigger", Type: arrow.BinaryTypes.String},
	{Name: "seen", Type: arrow.PrimitiveTypes.Int64},
	{Name: "model_version", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "role", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "metric", Type: arrow.BinaryTypes.String},
	{Name: "feature", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "value", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
	{Name: "baseline", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
	{Name: "rows", Type: arrow.PrimitiveTypes.Int64},
	{Name: "drifted", Type: arrow.FixedWidthTypes.Boolean, Nullable: true},
	{Name: "detail", Type: arrow.BinaryTypes.String, Nullable: true},
}, nil)

// NewRecord returns reports as a record of [Schema], or nil for none.
func NewRecord(mem memory.Allocator, reports []Report, now time.Time) arrow.Record {
	if len(reports) == 0 {
		return nil
	}
	b := array.NewRecordBuilder(mem, Schema)
	defer b.Release()
	for _, r := range reports {
		for i, value := range [...]any{
			arrow.Timestamp(now.UnixMicro()), r.Trigger, r.Seen, r.Version, r.Role, r.Metric, r.Feature,
			&r.Value, r.Baseline, r.Rows, r.Drifted, r.Detail,
		} {
			if !appendValue(b.Field(i), value) {
				b.Field(i).AppendNull()
			}
		}
	}
	return b.NewRecord()
}

// appendValue reports whether there was a value to append.
func appendValue(b array.Builder, value any) bool {
	switch value := value.(type) {
	case arrow.Timestamp:
		b.(*array.TimestampBuilder).Append(value)
	case int64:
		b.(*array.Int64Builder).Append(value)
	case string:
		if value == "" {
			return false
		}
		b.(*array.StringBuilder).Append(strings.ToValidUTF8(value, "?"))
	case *float64:
		if value == nil || math.IsNaN(*value) || math.IsInf(*value, 0) {
			return false
		}
		b.(*array.Float64Builder).Append(*value)
	case *bool:
		if value == nil {
			return false
		}
		b.(*array.BooleanBuilder).Append(*value)
	}
	return true
}
