package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASecondDemoFindsAnotherPortOnLoopback(t *testing.T) {
	first, err := listenForDemo()
	require.NoError(t, err)
	defer func() { assert.NoError(t, first.Shutdown(t.Context())) }()
	second, err := listenForDemo()
	require.NoError(t, err)
	defer func() { assert.NoError(t, second.Shutdown(t.Context())) }()
	assert.NotEqual(t, first.Addr(), second.Addr())
	assert.True(t, strings.HasPrefix(second.Addr(), "127.0.0.1:"), second.Addr())
}
