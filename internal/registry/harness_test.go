package registry_test

import (
	"encoding/binary"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/registry"
	"github.com/windrowml/windrow/internal/registry/api"
	"github.com/windrowml/windrow/internal/registry/server"
)

// world is a registry on loopback, which answers the next failures requests with status.
type world struct {
	t                          testing.TB
	client                     *api.Client
	requests, failures, status atomic.Int64
	log                        strings.Builder
}

func newWorld(t testing.TB) *world {
	w, inner := &world{t: t}, server.New()
	listener := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if w.requests.Add(1); w.failures.Add(-1) >= 0 {
			out.WriteHeader(int(w.status.Load()))
		} else {
			inner.ServeHTTP(out, r)
		}
	}))
	t.Cleanup(listener.Close)
	w.client = api.NewClient(api.Config{URLs: []string{listener.URL}, RetryTimeout: time.Minute})
	return w
}

// register returns the frame of a schema's messages.
func (w *world) register(format registry.Format, text string) []byte {
	typeName := map[registry.Format]string{registry.Protobuf: "PROTOBUF", registry.JSONSchema: "JSON"}[format]
	found, err := w.client.Register(w.t.Context(), "t-value", api.Schema{Type: typeName, Text: text})
	require.NoError(w.t, err)
	frame := binary.BigEndian.AppendUint32([]byte{0}, found.ID)
	if format == registry.Protobuf {
		frame = append(frame, 0)
	}
	return frame[:len(frame):len(frame)]
}

// columns reads "name:type name:type".
func columns(t testing.TB, text string) *arrow.Schema {
	var fields []arrow.Field
	for entry := range strings.FieldsSeq(text) {
		name, typeName, _ := strings.Cut(entry, ":")
		field, err := arrowio.ParseField(name, typeName)
		require.NoError(t, err)
		fields = append(fields, field)
	}
	return arrow.NewSchema(fields, nil)
}

func describe(schema *arrow.Schema) string {
	var entries []string
	for _, field := range schema.Fields() {
		entries = append(entries, field.Name+":"+arrowio.TypeName(field))
	}
	return strings.Join(entries, " ")
}

func readSchema(t testing.TB, format registry.Format, text string) *registry.Schema {
	if text == "" {
		return nil
	}
	path := filepath.Join(t.TempDir(), "schema")
	require.NoError(t, os.WriteFile(path, []byte("\uFEFF"+text), 0o600))
	schema, err := registry.ReadFile(format, path, "")
	require.NoError(t, err)
	return schema
}

func (w *world) decoder(format registry.Format, declared, reader string) *registry.Decoder {
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	w.t.Cleanup(func() { mem.AssertSize(w.t, 0) })
	d, err := registry.Input{
		Format: format, Columns: columns(w.t, declared), Reader: readSchema(w.t, format, reader),
		Allocator: mem, Log: slog.New(slog.NewTextHandler(&w.log, nil)),
	}.NewDecoder(registry.NewCache(w.client))
	require.NoError(w.t, err)
	return d
}

// drain returns the batch as lines of JSON.
func drain(t testing.TB, d *registry.Decoder) string {
	rec := d.NewRecord()
	defer rec.Release()
	for _, column := range rec.Columns() {
		require.EqualValues(t, rec.NumRows(), column.Len())
	}
	encoder, err := arrowio.NewEncoder(arrowio.JSON, rec.Schema(), arrowio.EncodeOptions{})
	require.NoError(t, err)
	text, err := encoder.AppendRecord(nil, rec)
	require.NoError(t, err)
	return strings.TrimSpace(string(text))
}

// example is one message, and the row that it gives or a part of its error.
type example struct {
	name, writer, reader, columns string
	payload                       any
	row, fault                    string
}

// check reads the message twice in one batch, so that whatever the first leaves behind shows.
func (e example) check(t *testing.T, format registry.Format, payload []byte) {
	w := newWorld(t)
	message, d := append(w.register(format, e.writer), payload...), w.decoder(format, e.columns, e.reader)
	for range 2 {
		if err := d.Append(message, nil); e.fault != "" {
			require.ErrorContains(t, err, e.fault)
		} else {
			require.NoError(t, err)
		}
	}
	require.Equal(t, strings.TrimSpace(e.row+"\n"+e.row), drain(t, d))
}

// fuzz holds that no payload panics, and that a refused one leaves its batch as it was.
func fuzz(f *testing.F, format registry.Format, writer, declared string, good []byte) {
	w := newWorld(f)
	frame, d := w.register(format, writer), w.decoder(format, declared, "")
	require.NoError(f, d.Append(append(frame, good...), nil))
	want := drain(f, d)
	for size := range good {
		f.Add(good[:size])
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		require.NoError(t, d.Append(append(frame, good...), nil))
		refusal := d.Append(append(frame, payload...), nil)
		require.NoError(t, d.Append(append(frame, good...), nil))
		rows := strings.Split(drain(t, d), "\n")
		if refusal == nil {
			require.Len(t, rows, 3)
			rows = []string{rows[0], rows[2]}
		}
		require.Equal(t, []string{want, want}, rows)
	})
}
