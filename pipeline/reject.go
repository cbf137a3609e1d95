package pipeline

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/suggest"
)

// typeErrorPolicy is the type of on_error, which only the engine declares.
const typeErrorPolicy Type = "policy"

const (
	keyDeadLetter = "dead_letter"

	// A source logs its first few bad records, and after that one in each interval.
	rejectLogBurst    = 10
	rejectLogInterval = 10 * time.Second
)

var onErrorField = Field{
	Name: "on_error", Type: typeErrorPolicy, Default: "fail",
	Doc: "What to do with a record that cannot be decoded: `fail` stops the job at it, `skip` counts and drops it, " +
		"and `{dead_letter: NODE}` sends its bytes, position and cause to a node.",
}

// errorPolicy is on_error. The zero value is fail.
type errorPolicy struct {
	skip       bool
	deadLetter string
}

func (p errorPolicy) fails() bool { return p == errorPolicy{} }

func (p errorPolicy) String() string {
	switch {
	case p.fails():
		return "fail"
	case p.skip:
		return "skip"
	}
	return "{dead_letter: " + describeValue(p.deadLetter) + "}"
}

func convertErrorPolicy(value any) (errorPolicy, error) {
	const wants = "must be fail, skip or {dead_letter: NODE}"
	if word, err := toText(value); err == nil {
		if skip := strings.EqualFold(word, "skip"); skip || strings.EqualFold(word, "fail") {
			return errorPolicy{skip: skip}, nil
		}
		return errorPolicy{}, fmt.Errorf("%s, not %.80q%s", wants, word, suggest.Hint(word, []string{"fail", "skip"}))
	}
	entries, _ := toMap(value)
	if len(entries) != 1 {
		return errorPolicy{}, errors.New(wants)
	}
	node, _ := toText(entries[0].Value)
	if entries[0].Key != keyDeadLetter || node == "" {
		return errorPolicy{}, errors.New(wants + suggest.Hint(entries[0].Key, []string{keyDeadLetter}))
	}
	return errorPolicy{deadLetter: node}, nil
}

func badRecordError(p Partition, bad Rejected) *BadRecordError {
	return &BadRecordError{Partition: p, Offset: bad.Offset, Line: bad.Line, Cause: bad.Cause}
}

// rejectLog limits how often a source logs its bad records.
type rejectLog struct {
	mu     sync.Mutex
	logged int
	last   time.Time
}

func (l *rejectLog) allow() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.logged >= rejectLogBurst && time.Since(l.last) < rejectLogInterval {
		return false
	}
	l.logged, l.last = l.logged+1, time.Now()
	return true
}

func (n *runNode) countRejects(p Partition, rejected []Rejected) {
	before := n.rejected.Add(int64(len(rejected))) - int64(len(rejected))
	for i, bad := range rejected {
		if n.onError.fails() || !n.rejects.allow() {
			return
		}
		n.cfg.Env().Logger.Warn("bad record", "at", badRecordError(p, bad).Position(), "cause", bad.Cause, "count", before+int64(i)+1)
	}
}

func (n *runNode) logRejectTotal() {
	switch total := n.rejected.Load(); {
	case total == 0:
	case n.onError.skip:
		n.cfg.Env().Logger.Warn("bad records were skipped", "count", total)
	case n.deadLetter != nil:
		n.cfg.Env().Logger.Warn("bad records were set aside", "count", total, keyDeadLetter, n.deadLetter.to.Name)
	}
}

var deadLetterSchema = arrow.NewSchema([]arrow.Field{
	{Name: "source", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "stream", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "partition", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	{Name: "offset", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	{Name: "line", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	{Name: "error", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "key", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "key_base64", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "value", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "value_base64", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "headers_base64", Type: arrow.BinaryTypes.String, Nullable: true},
}, nil)

func deadLetters(mem memory.Allocator, source string, p Partition, rejected []Rejected) arrow.Record {
	b := array.NewRecordBuilder(mem, deadLetterSchema)
	defer b.Release()
	column := func(name string) array.Builder { return b.Field(deadLetterSchema.FieldIndices(name)[0]) }
	text := func(name, value string, valid bool) {
		column(name).(*array.StringBuilder).AppendValues([]string{strings.ToValidUTF8(value, "\uFFFD")}, []bool{valid})
	}
	number := func(name string, value int64, valid bool) {
		column(name).(*array.Int64Builder).AppendValues([]int64{value}, []bool{valid})
	}
	// Bytes go to one of two columns, so that they are exact in any format and readable where they can be.
	original := func(name string, data []byte) {
		if utf8.Valid(data) {
			text(name, string(data), data != nil)
			text(name+"_base64", "", false)
		} else {
			text(name, "", false)
			text(name+"_base64", base64.StdEncoding.EncodeToString(data), true)
		}
	}
	for _, bad := range rejected {
		text("source", source, true)
		text("stream", p.Stream, true)
		number("partition", int64(p.Index), bad.Line == 0)
		number("offset", bad.Offset, bad.Line == 0)
		number("line", bad.Line, bad.Line > 0)
		text("error", fmt.Sprint(bad.Cause), true)
		original("key", bad.Key)
		original("value", bad.Value)
		headers, _ := json.Marshal(bad.Headers) // which cannot fail, and gives bytes in base64
		text("headers_base64", string(headers), len(bad.Headers) > 0)
	}
	return b.NewRecord()
}
