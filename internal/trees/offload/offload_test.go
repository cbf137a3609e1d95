package offload

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/trees/bins"
	"github.com/windrowml/windrow/internal/trees/grow"
)

// fake takes a given time for a tree, and writes its letter in a log.
type fake struct {
	grow.Builder
	letter string
	each   time.Duration
	// failsAt counts trees from 1.
	failsAt, trees int
	log            *strings.Builder
}

var errLost = errors.New("lost")

func (f *fake) Search([]grow.Node, []int) error {
	time.Sleep(f.each)
	if f.trees++; f.trees == f.failsAt {
		f.log.WriteString("!")
		return errLost
	}
	f.log.WriteString(f.letter)
	return nil
}

func (f *fake) Name() string { return "gpu" }

func (f *fake) Close() error {
	f.log.WriteString(")")
	return nil
}

func TestWhereTreesAreGrown(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		required  bool
		cpu, gpu  time.Duration
		failsAt   int
		openErr   error
		limit     int    // on the trees, of which 10 are grown
		want      string // the device is open between the brackets
		wantWarns int
		wantErr   error
	}{
		"a short fit":             {cpu: 100 * ms, want: "cccccccccc"},
		"a fit that stops early":  {cpu: ms, limit: 1e6, want: "cccccccccc"},
		"a long fit":              {cpu: time.Second, gpu: ms, want: "c(ggggggggg)"},
		"many quick trees":        {cpu: 100 * ms, gpu: ms, limit: 1000, want: "ccc(ggggggg)"},
		"a slower device":         {cpu: time.Second, gpu: 2 * time.Second, want: "c(ggg)cccccc"},
		"a lost device":           {cpu: time.Second, failsAt: 5, want: "c(gggg!)ccccc", wantWarns: 1},
		"one that does not open":  {cpu: time.Second, openErr: errLost, want: "c(ccccccccc", wantWarns: 1},
		"one that does not suit":  {cpu: time.Second, openErr: fmt.Errorf("%w: too wide", ErrUnsuited), want: "c(ccccccccc"},
		"required, though slower": {required: true, gpu: time.Second, want: "(gggggggggg)"},
		"required and lost":       {required: true, failsAt: 2, want: "(g!)", wantErr: Failure{errLost}},
		"required and unsuited":   {required: true, openErr: ErrUnsuited, want: "(", wantErr: Failure{ErrUnsuited}},
	} {
		synctest.Test(t, func(t *testing.T) {
			var log strings.Builder
			open := func(Work) (Builder, error) {
				log.WriteString("(")
				return &fake{letter: "g", each: c.gpu, failsAt: c.failsAt, log: &log}, c.openErr
			}
			device := Optional(open, time.Second)
			if c.required {
				device = Required(open)
			}
			s := NewSwitch(device, Work{Matrix: &bins.Matrix{Features: make([]bins.Feature, 1)}}, &fake{letter: "c", each: c.cpu, log: &log})
			var err error
			for tree := 0; tree < 10 && err == nil; tree++ {
				err = s.Tree(max(c.limit, 10)-tree, func() error { return s.Search(nil, nil) })
			}
			require.NoError(t, s.Close(), name)
			require.Equal(t, c.wantErr, err, name)
			require.Equal(t, c.want, log.String(), name)
			require.Len(t, s.Warnings, c.wantWarns, name)
			if err == nil {
				require.Equal(t, strings.HasSuffix(c.want, "c"), s.Used == "cpu", name)
			}
		})
	}
}
