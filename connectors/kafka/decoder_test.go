package kafka_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"
	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/connectors/kafka"
	"github.com/windrowml/windrow/pipeline"
)

var idSchema = arrow.NewSchema([]arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64, Nullable: true}}, nil)

func ExampleDecoder() {
	decoder, err := kafka.NewDecoder(kafka.DecoderConfig{
		Schema:   arrow.NewSchema([]arrow.Field{{Name: "amount", Type: arrow.PrimitiveTypes.Float64, Nullable: true}}, nil),
		Metadata: []kafka.MetadataColumn{{Name: "card", Part: "key"}},
	})
	if err != nil {
		panic(err)
	}
	rec, rejected := decoder.Decode([]kafkago.Message{
		{Key: []byte("a"), Value: []byte(`{"amount": 12.5}`)},
		{Key: []byte("b")},
		{Key: []byte("c"), Value: []byte(`{"amount": 3}`)},
	})
	defer rec.Release()
	fmt.Println(rec.Column(0), rec.Column(1))
	fmt.Println(rejected[0].Index, rejected[0].Err)
	// Output:
	// [12.5 3] ["a" "c"]
	// 1 the message is a tombstone: it has no value
}

func TestDecoderReadsDatesAsTold(t *testing.T) {
	decoder, err := kafka.NewDecoder(kafka.DecoderConfig{
		Schema: arrow.NewSchema([]arrow.Field{{Name: "at", Type: arrow.FixedWidthTypes.Timestamp_us, Nullable: true}}, nil),
		Dates:  arrowio.DateOptions{Order: arrowio.MonthFirst, Zone: time.FixedZone("", 3600)},
	})
	require.NoError(t, err)
	rec, rejected := decoder.Decode([]kafkago.Message{{Value: []byte(`{"at":"03/04/2020 09:30"}`)}})
	defer rec.Release()
	require.Empty(t, rejected)
	require.Equal(t, "2020-03-04T08:30:00Z", string(arrowio.AppendText(nil, rec.Column(0), 0)))
}

func TestMetadataColumnsFromEitherClient(t *testing.T) {
	at := time.Date(2024, 5, 6, 7, 8, 9, 123e6, time.UTC)
	given := []kafkago.Message{
		{Key: []byte("k"), Value: []byte(`[{"id":1},{"id":2}]`), Headers: []kafkago.Header{
			{Key: "h", Value: []byte("old")}, {Key: "h", Value: []byte("new")}, {Key: "raw", Value: []byte{0xff}},
		}},
		{Value: []byte(`{"id":`)},
		{Key: []byte{0xff}, Value: []byte(`{"id":3}`)},
		{Value: []byte(`{"id":4}`), Headers: []kafkago.Header{{Key: "h", Value: []byte{0xff}}}},
		{Key: []byte("gone")},
		{Value: []byte(`[]`)},
		{Value: []byte(`{"id":5}`)},
	}
	first := `"key":"k","key_bytes":"aw==","header.h":"new","header_bytes.raw":"/w==","headers":{"h":"old","h":"new","raw":"` + "\ufffd" +
		`"},"topic":"in","partition":1,"offset":0,"time":"2024-05-06T07:08:09.123Z"}`
	want := []string{`{"id":1,` + first, `{"id":2,` + first,
		`{"id":5,"key":null,"key_bytes":null,"header.h":null,"header_bytes.raw":null,"headers":{},` +
			`"topic":"in","partition":1,"offset":6,"time":"2024-05-06T07:08:09.123Z"}`,
	}
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer mem.AssertSize(t, 0)
	cfg, metadata := kafka.DecoderConfig{Schema: idSchema, Allocator: mem}, pipeline.Map{}
	for part := range strings.FieldsSeq("key key_bytes header.h header_bytes.raw headers topic partition offset time") {
		cfg.Metadata = append(cfg.Metadata, kafka.MetadataColumn{Name: part, Part: part})
		metadata = append(metadata, pipeline.Entry{Key: part, Value: part})
	}

	w := newWorld(t, 2)
	for i, m := range given {
		given[i].Topic, given[i].Partition, given[i].Offset, given[i].Time = "in", 1, int64(i), at
		r := &kgo.Record{Partition: 1, Key: m.Key, Value: m.Value, Timestamp: at}
		for _, h := range m.Headers {
			r.Headers = append(r.Headers, kgo.RecordHeader(h))
		}
		w.send(r)
	}
	require.Equal(t, want, w.job(settings{"stop_at_end": true, "on_error": "skip", "metadata": metadata}).start().finish())

	decoder, err := kafka.NewDecoder(cfg)
	require.NoError(t, err)
	rec, rejected := decoder.Decode(given)
	defer rec.Release()
	encoder, err := arrowio.NewEncoder(arrowio.JSON, decoder.Schema(), arrowio.EncodeOptions{})
	require.NoError(t, err)
	lines, err := encoder.AppendRecord(nil, rec)
	require.NoError(t, err)
	require.Equal(t, want, strings.Fields(string(lines)))

	require.Len(t, rejected, 4)
	for i, cause := range []string{"byte 6", "read it as key_bytes", "read it as header_bytes.h", "tombstone"} {
		require.Equal(t, []int{i + 1, 2}, []int{rejected[i].Index, rejected[i].Row})
		require.ErrorContains(t, rejected[i].Err, cause)
	}
	require.ErrorIs(t, rejected[3].Err, kafka.ErrTombstone)

	empty, rejected := decoder.Decode(nil)
	defer empty.Release()
	require.Zero(t, empty.NumRows())
	require.Empty(t, rejected)
}

func TestDecoderConfigIsChecked(t *testing.T) {
	_, err := kafka.NewDecoder(kafka.DecoderConfig{})
	require.ErrorContains(t, err, "a schema is required")
	_, err = kafka.NewDecoder(kafka.DecoderConfig{Schema: idSchema, Format: arrowio.Parquet})
	require.ErrorContains(t, err, "not a format for messages")
}
