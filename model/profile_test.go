package model_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/internal/randbundle"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/drift"
	"github.com/windrowml/windrow/model/internal/container"
)

func TestABundleKeepsItsProfile(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	plain, err := model.NewBundle(randbundle.Parts(t, r))
	require.NoError(t, err)
	table := randbundle.Record(t, randbundle.Rows(r, 200, false))
	profiled, err := plain.WithProfile(table, nil)
	require.NoError(t, err)
	profileOf := func(m *model.Model) *drift.Profile { b, _ := m.Bundle(); return b.Profile }
	assert.Nil(t, profileOf(plain))
	require.Len(t, profileOf(profiled).Columns(), len(plain.Inputs()))

	data, err := profiled.MarshalBinary()
	require.NoError(t, err)
	read, err := model.Parse(data, format.Options{})
	require.NoError(t, err)
	assert.Equal(t, profileOf(profiled), profileOf(read))

	// A profile of a later release costs only itself, and is kept until another replaces it.
	sections, err := container.Decode(data)
	require.NoError(t, err)
	last := &sections[len(sections)-1]
	require.Equal(t, "profile", last.Name)
	require.True(t, last.Optional)
	last.Content = []byte(`{"format":2}`)
	later, err := container.Encode(sections)
	require.NoError(t, err)
	read, err = model.Parse(later, format.Options{})
	require.NoError(t, err)
	assert.Nil(t, profileOf(read))
	again, err := read.MarshalBinary()
	require.NoError(t, err)
	assert.Equal(t, later, again)
	read, err = read.WithProfile(table, nil)
	require.NoError(t, err)
	again, err = read.MarshalBinary()
	require.NoError(t, err)
	assert.Equal(t, data, again)
}
