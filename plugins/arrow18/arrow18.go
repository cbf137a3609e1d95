// Package arrow18 passes records between arrow-go/v18 and the v15 that Windrow uses, with no copy and no cgo.
//
//	record, err := arrow18.ToV15(batch)
//	defer record.Release()
//
// Both versions lay data out alike, so a converted record is a new set of headers over the same bytes. It holds a
// reference to the arrays that it came from until its last buffer is released. So the caller releases both records, in
// either order, and the memory goes back to the allocator that gave it.
//
// Every type that both versions have is converted, with its metadata. That leaves out decimal32 and decimal64, and an
// extension type that is not registered with the other version. Metadata of a batch itself, as opposed to that of its
// schema, has no place in v15 and is dropped.
package arrow18

import (
	v18 "github.com/apache/arrow-go/v18/arrow"
	v15 "github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/plugins/arrow18/internal/to15"
	"github.com/windrowml/windrow/plugins/arrow18/internal/to18"
)

//go:generate go test -run TestTheDirectionsMirrorEachOther -update

// ToV15 returns a record that shares the batch's memory. The batch is borrowed, and the caller releases the result.
func ToV15(batch v18.RecordBatch) (v15.Record, error) { return to15.Record(batch) }

// ToV18 returns a batch that shares the record's memory. The record is borrowed, and the caller releases the result.
func ToV18(record v15.Record) (v18.RecordBatch, error) { return to18.Record(record) }

// SchemaToV15 returns the schema that [ToV15] gives a batch of this one.
func SchemaToV15(schema *v18.Schema) (*v15.Schema, error) { return to15.Schema(schema) }

// SchemaToV18 returns the schema that [ToV18] gives a record of this one.
func SchemaToV18(schema *v15.Schema) (*v18.Schema, error) { return to18.Schema(schema) }
