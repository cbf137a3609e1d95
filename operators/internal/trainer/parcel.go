package trainer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/operators/internal/rowcodec"
	"github.com/windrowml/windrow/operators/internal/sized"
)

// A parcel is some rows on their way to the copy that trains. It is one byte of format, the rows' [rowcodec.Layout] as
// JSON, and the rows. Each part after the first byte has its length in front, as a uvarint.
const (
	parcelFormat = 1
	parcelBytes  = 256 << 10
)

var errNewerParcel, errDamagedParcel = errors.New("rows were gathered by a newer version of Windrow"), errors.New("they are damaged")

// Outbox packs the rows of one copy. It is safe for concurrent use.
type Outbox struct {
	header []byte

	mu      sync.Mutex
	parcels [][]byte
	row     []byte
}

// NewOutbox takes a schema from [rowcodec.Schema].
func NewOutbox(schema *arrow.Schema) *Outbox {
	layout, _ := json.Marshal(rowcodec.LayoutOf(schema)) // it has only strings
	return &Outbox{header: sized.Append([]byte{parcelFormat}, layout)}
}

// Add copies the rows.
func (o *Outbox) Add(record arrow.Record) {
	encode := rowcodec.Encoder(record, 0)
	o.mu.Lock()
	defer o.mu.Unlock()
	for i := range int(record.NumRows()) {
		if len(o.parcels) == 0 || len(o.parcels[len(o.parcels)-1]) >= len(o.header)+parcelBytes {
			o.parcels = append(o.parcels, bytes.Clone(o.header))
		}
		last := &o.parcels[len(o.parcels)-1]
		o.row = encode(o.row[:0], i)
		*last = sized.Append(*last, o.row)
	}
}

// Hand implements membership.Gatherer.
func (o *Outbox) Hand(put func([]byte) error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, parcel := range o.parcels {
		if err := put(parcel); err != nil {
			return err
		}
	}
	o.parcels = nil
	return nil
}

// unpack matches columns by name, and leaves null those that the parcel lacks.
func unpack(parcel []byte, schema *arrow.Schema) (arrow.Record, error) {
	if len(parcel) == 0 {
		return nil, errDamagedParcel
	}
	var layout rowcodec.Layout
	text, rest, ok := sized.Cut(parcel[1:])
	if !ok || !json.Valid(text) || parcel[0] < 1 { // no format may change this much
		return nil, errDamagedParcel
	}
	if parcel[0] > parcelFormat {
		return nil, fmt.Errorf("%w, in format %d", errNewerParcel, parcel[0])
	}
	if json.Unmarshal(text, &layout) != nil || len(rest) == 0 {
		return nil, errDamagedParcel
	}
	columns, err := rowcodec.Columns(layout, rowcodec.LayoutOf(schema))
	if err != nil {
		return nil, err
	}
	rows := rowcodec.NewBuilder(schema, map[int][]int{0: columns})
	for len(rest) > 0 {
		var row []byte
		if row, rest, ok = sized.Cut(rest); !ok || rows.Append(row) != nil {
			return nil, errDamagedParcel
		}
	}
	return rows.NewRecord(memory.NewGoAllocator()), nil
}
