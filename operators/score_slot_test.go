package operators

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/windrowml/windrow/boost"
)

type closeCounter struct {
	boost.Scorer
	closes int
}

func (c *closeCounter) Close() error {
	c.closes++
	return nil
}

func TestAScorerIsClosedOnceAfterItsLastBatchAndRole(t *testing.T) {
	log, scorer := slog.New(slog.DiscardHandler), &closeCounter{}
	serving, canary, m := slot{log: log}, slot{log: log}, &runningModel{scorer: scorer}
	m.users.Store(1)
	canary.swap(m)
	serving.swap(canary.acquire())
	first, second := canary.acquire(), serving.acquire()

	canary.swap(nil)
	canary.release(first)
	serving.swap(nil)
	assert.Zero(t, scorer.closes)
	assert.Nil(t, serving.acquire())
	serving.release(second)
	assert.Equal(t, 1, scorer.closes)
}
