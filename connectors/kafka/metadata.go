package kafka

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/internal/suggest"
)

// MetadataColumn is a column that holds a part of the message other than its value.
type MetadataColumn struct {
	// Name is the column's.
	Name string
	// Part is "key", "key_bytes", "header.NAME", "header_bytes.NAME", "headers", "topic", "partition", "offset" or "time".
	Part string
}

func partNames() []string {
	return []string{"key", "key_bytes", "header.NAME", "header_bytes.NAME", "headers", "topic", "partition", "offset", "time"}
}

// part fills one metadata column.
type part struct {
	dataType arrow.DataType
	append   func(array.Builder, *kgo.Record)

	// text, if set, returns bytes that must be UTF-8, or notText rejects the message.
	text    func(*kgo.Record) []byte
	notText error
}

func parsePart(name string) (part, error) {
	if header, ok := strings.CutPrefix(name, "header."); ok && header != "" {
		return textPart(headerOf(header), fmt.Errorf("header %q is not UTF-8 text; read it as header_bytes.%s", header, header)), nil
	}
	if header, ok := strings.CutPrefix(name, "header_bytes."); ok && header != "" {
		return bytesPart(headerOf(header)), nil
	}
	switch name {
	case "key":
		return textPart(keyOf, errKeyNotText), nil
	case "key_bytes":
		return bytesPart(keyOf), nil
	case "headers":
		return part{dataType: arrow.MapOf(arrow.BinaryTypes.String, arrow.BinaryTypes.String), append: appendHeaders}, nil
	case "topic":
		return part{dataType: arrow.BinaryTypes.String, append: func(b array.Builder, m *kgo.Record) {
			b.(*array.StringBuilder).Append(m.Topic)
		}}, nil
	case "partition":
		return part{dataType: arrow.PrimitiveTypes.Int32, append: func(b array.Builder, m *kgo.Record) {
			b.(*array.Int32Builder).Append(m.Partition)
		}}, nil
	case "offset":
		return part{dataType: arrow.PrimitiveTypes.Int64, append: func(b array.Builder, m *kgo.Record) {
			b.(*array.Int64Builder).Append(m.Offset)
		}}, nil
	case "time":
		return part{dataType: arrow.FixedWidthTypes.Timestamp_ms, append: appendTime}, nil
	}
	hint := cmp.Or(suggest.Hint(name, partNames()), "; it has "+strings.Join(partNames(), ", "))
	return part{}, fmt.Errorf("a message has no part %q%s", name, hint)
}

var errKeyNotText = errors.New("the key is not UTF-8 text; read it as key_bytes, or set key_format if it is in Schema Registry format")

func keyOf(m *kgo.Record) []byte { return m.Key }

// headerOf takes the last header of a name, as the Java client does.
func headerOf(name string) func(*kgo.Record) []byte {
	return func(m *kgo.Record) []byte {
		for _, h := range slices.Backward(m.Headers) {
			if h.Key == name {
				return h.Value
			}
		}
		return nil
	}
}

func bytesPart(get func(*kgo.Record) []byte) part {
	return part{dataType: arrow.BinaryTypes.Binary, append: func(b array.Builder, m *kgo.Record) {
		appendBytes(b.(*array.BinaryBuilder), get(m))
	}}
}

func textPart(get func(*kgo.Record) []byte, notText error) part {
	return part{dataType: arrow.BinaryTypes.String, text: get, notText: notText, append: func(b array.Builder, m *kgo.Record) {
		appendBytes(b.(*array.StringBuilder).BinaryBuilder, get(m))
	}}
}

func appendBytes(b *array.BinaryBuilder, value []byte) {
	if value == nil {
		b.AppendNull()
	} else {
		b.Append(value)
	}
}

// appendHeaders replaces what is not UTF-8, so that one binary header does not reject every message.
func appendHeaders(b array.Builder, m *kgo.Record) {
	const replacement = string(utf8.RuneError)
	headers := b.(*array.MapBuilder)
	headers.Append(true)
	for _, h := range m.Headers {
		value := h.Value
		if !utf8.Valid(value) {
			value = bytes.ToValidUTF8(value, []byte(replacement))
		}
		headers.KeyBuilder().(*array.StringBuilder).Append(strings.ToValidUTF8(h.Key, replacement))
		appendBytes(headers.ItemBuilder().(*array.StringBuilder).BinaryBuilder, value)
	}
}

func appendTime(b array.Builder, m *kgo.Record) {
	// Kafka writes -1 for no time.
	if millis := m.Timestamp.UnixMilli(); millis >= 0 {
		b.(*array.TimestampBuilder).Append(arrow.Timestamp(millis))
	} else {
		b.AppendNull()
	}
}

func (p *part) check(m *kgo.Record) error {
	if p.text != nil && !utf8.Valid(p.text(m)) {
		return p.notText
	}
	return nil
}

func (p *part) column(allocator memory.Allocator, rows []*kgo.Record) arrow.Array {
	b := array.NewBuilder(allocator, p.dataType)
	defer b.Release()
	b.Reserve(len(rows))
	for _, m := range rows {
		p.append(b, m)
	}
	return b.NewArray()
}
