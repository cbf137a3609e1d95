package pending

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// Keys lists all that the database holds.
func (s *Store) Keys(t *testing.T) (keys []string) {
	iter, err := s.db.NewIter(nil)
	require.NoError(t, err)
	for iter.First(); iter.Valid(); iter.Next() {
		keys = append(keys, string(iter.Key()))
	}
	require.NoError(t, iter.Close())
	return keys
}
