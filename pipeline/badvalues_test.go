package pipeline_test

import (
	"regexp"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/pipeline"
)

// countIn runs five batches of ten rows, 25 seconds apart, and returns the counts and the warnings.
func countIn(t *testing.T, count func(*pipeline.Config)) (counts []pipeline.BadValueCount, logged []string) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.fill("in", 50)
		const job = "workers: 1\nnodes: {in: {topic: {}}, mid: {from: in, custom: {}}, out: {from: mid, store: {}}}"
		run := w.planWith(job, func(cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, pipeline.Operator) {
			return pipeline.OperatorPlan{Schema: in.Schema}, function(func(arrow.Record) (arrow.Record, error) {
				time.Sleep(25 * time.Second)
				count(cfg)
				return nil, nil
			})
		}).Start(t.Context())
		require.NoError(t, run.Wait())
		counts, logged = run.Stats().Nodes[1].BadValues, regexp.MustCompile("level=.*").FindAllString(w.logs.String(), -1)
	})
	return counts, logged
}

func TestBadValuesAreLoggedFirstThenEachMinuteAndLast(t *testing.T) {
	counts, logged := countIn(t, func(cfg *pipeline.Config) {
		cfg.Counter("shop", pipeline.CauseUnseen).Add(2)
		cfg.Counter("shop", pipeline.CauseNull).Add(1)
		cfg.Counter("note", pipeline.CauseEmpty).Add(0)
	})
	assert.Equal(t, []pipeline.BadValueCount{
		{Column: "shop", Cause: pipeline.CauseUnseen, Count: 10}, {Column: "shop", Cause: pipeline.CauseNull, Count: 5},
	}, counts)
	assert.Equal(t, []string{
		`level=WARN msg="bad values" node=mid counts="shop: 2 unseen" rows=10`,
		`level=WARN msg="bad values" node=mid counts="shop: 8 unseen" rows=40`,
		`level=WARN msg="bad values" node=mid counts="shop: 10 unseen" rows=50`,
	}, logged)
}

func TestNullsAloneAreNoWarning(t *testing.T) {
	counts, logged := countIn(t, func(cfg *pipeline.Config) { cfg.Counter("shop", pipeline.CauseNull).Add(1) })
	assert.Len(t, counts, 1)
	assert.Empty(t, logged)
}

func TestALogLineHoldsTenCounts(t *testing.T) {
	counts, logged := countIn(t, func(cfg *pipeline.Config) {
		for _, column := range "abcdefghijkl" {
			cfg.Counter(string(column), pipeline.CauseEmpty).Add(1)
		}
	})
	assert.Len(t, counts, 12)
	assert.Contains(t, logged[0], `j: 1 empty, and 2 more"`)
}
