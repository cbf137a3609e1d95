package trainer

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/membership"
	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/model/online"
	"github.com/windrowml/windrow/model/store"
)

// copies is a job's log of rows, and says which of its copies believe that they lead.
type copies struct {
	t        *testing.T
	location string
	parcels  [][]byte
	rows     int64
	leading  map[*rig]bool
}

func newCopies(t *testing.T) *copies {
	return &copies{t: t, location: t.TempDir(), leading: map[*rig]bool{}}
}

func (c *copies) add(count, feature int) {
	out := NewOutbox(schema)
	out.Add(rowsFrom(c.rows, count, feature))
	c.rows += int64(count)
	require.NoError(c.t, out.Hand(func(parcel []byte) error { c.parcels = append(c.parcels, parcel); return nil }))
}

func (c *copies) start(leads bool) *rig {
	r := newRigAt(c.t, c.location, c.t.TempDir(), "y")
	c.leading[r] = leads
	r.Gathered = &Gathered{
		Schema: schema, Leads: func() bool { return c.leading[r] }, Unusable: func(arrow.Record, []online.Unusable) {},
		Read: func(_ context.Context, _ string, at membership.Cursor, each func([]byte, membership.Cursor) error) (bool, error) {
			for next := at.Next; next < int64(len(c.parcels)); next++ {
				if err := each(c.parcels[next], membership.Cursor{Stream: "rows", Next: next + 1}); err != nil {
					return false, err
				}
			}
			return true, nil
		},
	}
	return r
}

func TestADeposedLeaderPublishesNothingOverTheNext(t *testing.T) {
	for _, knows := range []bool{false, true} {
		c := newCopies(t)
		old, next := c.start(true), c.start(false)
		c.add(1000, byA)
		require.NoError(t, old.step())
		require.NoError(t, next.step())
		require.Zero(t, next.Stats().Rows)

		c.add(2000, byB)
		old.run = func(work *online.Work, ctx context.Context) error {
			c.add(300, byB)
			c.leading[old], c.leading[next] = !knows, true
			require.NoError(t, next.step())
			return work.Run(ctx)
		}
		require.NoError(t, old.step())
		versions := next.versions()
		require.Equal(t, store.Promoted, versions[1].Status)
		require.Equal(t, versions[0].ID, versions[1].Against)
		require.EqualValues(t, 3300, versions[1].Rows)
		if knows {
			require.Len(t, versions, 2)
		} else {
			require.Equal(t, store.Blocked, versions[2].Status)
		}
	}
}

func TestANewLeaderDoesNotJudgeAModelOnItsOwnRows(t *testing.T) {
	c := newCopies(t)
	old, next := c.start(true), c.start(true)
	c.add(2000, byA)
	require.NoError(t, old.step())
	require.NoError(t, next.step())
	require.EqualValues(t, 2000, next.Stats().Rows)

	serving, _, err := next.Store.Serving(t.Context())
	require.NoError(t, err)
	bundle, _ := serving.Bundle()
	var learnt struct{ Seen int }
	require.NoError(t, json.Unmarshal(bundle.Lineage.Notes["online"], &learnt))
	judged := 0
	for _, fold := range next.versions()[1].Folds {
		if fold.Candidate == online.Serving {
			judged += fold.ValidationRows
		}
	}
	require.LessOrEqual(t, judged, 2000-learnt.Seen)
}

func TestParcelsOfFormat1AreReadAndOthersAreNot(t *testing.T) {
	c := newCopies(t)
	c.add(3, byA)
	parcel := testenv.Fixture(t, "testdata/parcel1.state", func() ([]byte, error) { return c.parcels[0], nil })
	record, err := unpack(parcel, schema)
	require.NoError(t, err)
	require.True(t, array.RecordEqual(rowsFrom(0, 3, byA), record))

	r := c.start(true)
	c.parcels = nil
	for size := range len(parcel) {
		c.parcels = append(c.parcels, parcel[:size])
	}
	require.NoError(t, r.step())
	require.EqualValues(t, 1+2, r.Stats().Rows, "two of the cuts fall between rows")
	require.Contains(t, r.log.String(), "leaving out gathered rows")
	c.parcels = append(c.parcels, append([]byte{parcelFormat + 1}, parcel[1:]...))
	require.ErrorContains(t, r.step(), "a newer version of Windrow, in format 2")
}
