package pebbledb_test

import (
	"fmt"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/operators/internal/pebbledb"
)

// fill writes, flushes and compacts, and returns how many keys were on disk before anything failed.
func fill(t *testing.T, db *pebbledb.DB) (safe int) {
	for i := range 3 {
		require.NoError(t, db.Set(fmt.Append(nil, i), make([]byte, 10_000), pebble.NoSync))
		require.NoError(t, db.Set([]byte("overlap"), nil, pebble.NoSync))
		if require.NoError(t, db.Flush()); db.Err() == nil {
			safe = i + 1
		}
	}
	_ = db.Compact(t.Context(), []byte("0"), []byte("z"), false) // it fails if the disk does
	return safe
}

func TestADiskThatFillsAtAnyWriteIsAnErrorAndKeepsWhatWasFlushed(t *testing.T) {
	for room := int64(0); ; room++ {
		disk := vfs.NewMem()
		var left atomic.Int64
		left.Store(1 << 40)
		full := errorfs.InjectorFunc(func(op errorfs.Op) error {
			switch op.Kind { //nolint:exhaustive // the others need no room
			case errorfs.OpCreate, errorfs.OpFileWrite, errorfs.OpFileSync, errorfs.OpFileSyncData, errorfs.OpRename:
				if left.Add(-1) < 0 {
					return syscall.ENOSPC
				}
			}
			return nil
		})
		db, err := pebbledb.Open("", pebbledb.Options{FS: errorfs.Wrap(disk, full)})
		require.NoError(t, err)
		left.Store(room)
		safe := fill(t, db)
		_ = db.Close()
		if left.Load() >= 0 {
			require.NoError(t, db.Err())
			require.Greater(t, room, int64(20))
			return
		}
		require.ErrorIs(t, db.Err(), syscall.ENOSPC)

		db, err = pebbledb.Open("", pebbledb.Options{FS: disk, MustExist: true})
		require.NoError(t, err, "room for %d writes", room)
		for i := range safe {
			_, closer, err := db.Get(fmt.Append(nil, i))
			require.NoError(t, err, "room for %d writes", room)
			require.NoError(t, closer.Close())
		}
		require.NoError(t, db.Close())
	}
}
