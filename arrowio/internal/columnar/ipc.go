package columnar

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/column"
)

// What the binary formats start with.
const (
	ArrowFileMagic   = "ARROW1"
	ArrowStreamMagic = "\xff\xff\xff\xff"
	ParquetMagic     = "PAR1"
)

const arrowData = "Arrow data"

var (
	errNotArrow  = errors.New("not Arrow IPC data")
	errTruncated = errors.New("the Arrow data is truncated")
)

// Input is a source of bytes that can wait for more without losing any.
type Input interface {
	// Peek returns at least the next n bytes, or all that remain and io.EOF, or another error.
	Peek(n int) ([]byte, error)
	Discard(n int)
}

// IPCReader reads Arrow's stream format, and its file format front to back, so that both work on a pipe.
type IPCReader struct {
	queue    messageQueue
	queued   int64 // bytes
	reader   *ipc.Reader
	mem      cappedAllocator
	isFile   bool
	maxBytes int
}

// OpenIPC reads the schema. No record batch may be larger than maxBytes, nor any of its buffers once decompressed.
func OpenIPC(in Input, maxBytes int) (r *IPCReader, err error) {
	defer guard(arrowData, &err)
	r = &IPCReader{maxBytes: maxBytes}
	head, err := in.Peek(8)
	if r.isFile = bytes.HasPrefix(head, []byte(ArrowFileMagic)); r.isFile {
		for more := err == nil; more; more = err == nil && binary.LittleEndian.Uint64(head) == 0 { // padding follows
			in.Discard(8)
			head, err = in.Peek(8)
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if !r.isFile && !bytes.HasPrefix(head, []byte(ArrowStreamMagic)) {
		return nil, errNotArrow
	}
	if _, err := r.enqueue(in); errors.Is(err, io.EOF) {
		return nil, errNotArrow
	} else if err != nil {
		return nil, err
	}
	if r.reader, err = ipc.NewReaderFromMessageReader(&r.queue, ipc.WithAllocator(&r.mem)); err != nil {
		return nil, fmt.Errorf("%s: the schema is %w", arrowData, errDamaged)
	}
	return r, nil
}

// Schema returns the schema of the records.
func (r *IPCReader) Schema() *arrow.Schema { return r.reader.Schema() }

// Next returns the next record, which is valid until the next call, or io.EOF. If the input fails with an error of
// its own, Next may be called again.
func (r *IPCReader) Next(in Input) (rec arrow.Record, err error) {
	defer guard(arrowData, &err)
	for kind := ipc.MessageNone; kind != ipc.MessageRecordBatch; {
		if kind, err = r.enqueue(in); err != nil {
			return nil, err
		}
	}
	r.mem.each, r.queued = maxExpansion(r.queued, r.maxBytes), 0
	r.mem.budget = 4 * int64(r.mem.each)
	if !r.reader.Next() {
		return nil, fmt.Errorf("%s: a record batch is %w", arrowData, errDamaged)
	}
	if err := validate(r.reader.Record()); err != nil {
		return nil, fmt.Errorf("%s: %w", arrowData, err)
	}
	return r.reader.Record(), nil
}

func need(in Input, n int) ([]byte, error) {
	b, err := in.Peek(n)
	if errors.Is(err, io.EOF) {
		err = errTruncated
	}
	return b, err
}

// enqueue moves one whole message from the input to the queue, or nothing.
func (r *IPCReader) enqueue(in Input) (ipc.MessageType, error) {
	b, err := need(in, 8)
	if err != nil {
		return 0, err
	}
	size := int(int32(binary.LittleEndian.Uint32(b[4:])))
	if marked := string(b[:4]) == ArrowStreamMagic; size == 0 && marked || r.isFile && !marked {
		return 0, r.checkEnd(in)
	} else if !marked || size < 0 || size > column.MaxRecordBytes {
		return 0, fmt.Errorf("%s: %w", arrowData, errDamaged)
	}
	if b, err = need(in, 8+size); err != nil {
		return 0, err
	}
	meta := bytes.Clone(b[8 : 8+size])
	kind, bodySize, ok := inspect(meta)
	if !ok {
		return 0, fmt.Errorf("%s: %w", arrowData, errDamaged)
	}
	if bodySize > uint64(r.maxBytes-8-size) {
		return 0, fmt.Errorf("%s: a record batch is over the limit of %d MiB", arrowData, (r.maxBytes+1)>>20)
	}
	total := 8 + size + int(bodySize)
	if b, err = need(in, total); err != nil {
		return 0, err
	}
	body := b[8+size : total]
	if kind != ipc.MessageRecordBatch { // it waits in the queue while the input moves on
		body = bytes.Clone(body)
	}
	r.queue = append(r.queue, ipc.NewMessage(memory.NewBufferBytes(meta), memory.NewBufferBytes(body)))
	r.queued += int64(total)
	in.Discard(total)
	return kind, nil
}

func inspect(meta []byte) (kind ipc.MessageType, bodySize uint64, ok bool) {
	message := table{buf: meta}.follow(0)
	if pos := message.field(messageHeaderType); pos != 0 {
		kind = ipc.MessageType(meta[pos])
	}
	if pos := message.field(messageBodyLength); pos != 0 {
		bodySize = binary.LittleEndian.Uint64(meta[pos:])
	}
	if kind == ipc.MessageSchema {
		budget := len(meta) / 4
		return kind, bodySize, message.follow(message.field(messageHeader)).fieldsFit(schemaFields, schemaMetadata, 0, &budget)
	}
	return kind, bodySize, kind == ipc.MessageRecordBatch || kind == ipc.MessageDictionaryBatch
}

// checkEnd returns io.EOF if what remains is a stream's end marker or a file's footer.
func (r *IPCReader) checkEnd(in Input) error {
	n := 9
	if r.isFile {
		n = column.MaxRecordBytes
	}
	rest, err := in.Peek(n)
	switch {
	case err == nil:
		return fmt.Errorf("%s: more bytes follow its end", arrowData)
	case r.isFile && errors.Is(err, io.EOF) && !bytes.HasSuffix(rest, []byte(ArrowFileMagic)):
		return errTruncated
	}
	return err
}

// messageQueue hands checked messages to the library.
type messageQueue []*ipc.Message

func (q *messageQueue) Message() (*ipc.Message, error) {
	if len(*q) == 0 {
		return nil, errTruncated
	}
	m := (*q)[0]
	(*q)[0], *q = nil, (*q)[1:]
	return m, nil
}

func (*messageQueue) Retain()  {}
func (*messageQueue) Release() {}
