package pipeline

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAPauseExcusesOneFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		running := watchPauses()
		defer running.stop()
		time.Sleep(time.Minute)
		require.False(t, running.take())

		stopped := &pauses{pulse: time.Now()}
		time.Sleep(time.Minute)
		require.True(t, stopped.take())
		require.False(t, stopped.take())
	})
}
