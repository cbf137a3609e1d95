//go:build cuda

package gpu

import (
	"flag"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/gpu/internal/standin"
	"github.com/windrowml/windrow/internal/trainset"
	"github.com/windrowml/windrow/internal/trees/offload"
)

// These tests run on the stand-in driver and on real devices alike.

var randomFits = flag.Uint64("fits", 0, "how many random fits to compare, if not the usual number")

// smallCard is the stand-in with little shared memory and one processor, if there is one.
func smallCard() int {
	if standin.Present() {
		return standin.SmallDevice
	}
	return 0
}

func requireSameFit(t *testing.T, fit trainset.Fit, device train.Device, note ...any) *train.Result {
	t.Helper()
	result, err := compareFit(t.Context(), fit, device)
	require.NoError(t, err, note...)
	return result
}

func configured(t *testing.T, set trainset.Set, settings map[string]string) trainset.Fit {
	config, err := trainset.Configure(settings)
	require.NoError(t, err)
	return trainset.Fit{Set: set, Config: config}
}

func TestRandomFitsGrowTheCPUsTrees(t *testing.T) {
	standin.Watch(t)
	fits, splits := uint64(2000), 0
	if standin.Present() || testing.Short() {
		fits = 120
	}
	if *randomFits > 0 {
		fits = *randomFits
	}
	for seed := range fits {
		rows := []int{20, 60, 150, 300, 500}[seed%5]
		if seed%23 == 0 {
			rows = 5000
		}
		// With no room for histograms, each step has one job, and nothing is subtracted.
		room := []int{histogramBytes, histogramBytes, 40 << 10, 0}[seed%4]
		device := offload.Required(builderOn(smallCard()*int(seed%3%2), room))
		result := requireSameFit(t, trainset.RandomFit(1000+seed, rows), device, "seed %d", 1000+seed)
		require.Contains(t, result.Device, "cuda on GPU")
		if slices.Max(result.Importance) > 0 {
			splits++
		}
	}
	require.Greater(t, splits, int(fits)*2/3, "most fits must have splits to compare")
}

func TestUnusualShapesGrowTheCPUsTrees(t *testing.T) {
	standin.Watch(t)
	manyCategories := trainset.Generate(3000, 2)
	for row, x := range manyCategories.Columns[0].Float32 {
		manyCategories.Columns[0].Float32[row] = float32(int(math.Abs(float64(x))*400) * 7 % 3001)
	}
	manyCategories.Categorical = []int{0}
	for name, fit := range map[string]trainset.Fit{
		"several groups of features":   configured(t, trainset.Generate(700, 20), map[string]string{"max_depth": "2"}),
		"more features than a group":   configured(t, trainset.Generate(100, 140), map[string]string{"max_depth": "2", "max_bin": "4", "colsample_bynode": "0.5"}),
		"more bins than shared memory": configured(t, trainset.Generate(6000, 2), map[string]string{"max_depth": "2", "max_bin": "5000"}),
		"many categories":              configured(t, manyCategories, map[string]string{"max_depth": "2", "max_cat_threshold": "500"}),
		"no limit on depth":            configured(t, trainset.Generate(400, 2), map[string]string{"max_depth": "0", "min_child_weight": "0"}),
		"an empty sample":              configured(t, trainset.Generate(50, 2), map[string]string{"subsample": "1e-9"}),
		"a full last block":            configured(t, trainset.Generate(4096, 1), map[string]string{"max_depth": "3"}),
	} {
		fit.Config.Rounds = 2
		requireSameFit(t, fit, Trainer(smallCard()), name)
	}
}

// Random rows seldom make these decide a tree.
func TestCloseCallsGoAsOnTheCPU(t *testing.T) {
	standin.Watch(t)
	// The device keeps sparse features after dense ones, but the earlier in the rows must win a tie.
	twins, block := trainset.Generate(100, 1), boost.Sparse{Width: 1, Starts: []int32{0}, Indexes: make([]int32, 100)}
	for row := range int32(100) {
		block.Starts = append(block.Starts, row+1)
	}
	block.Values = twins.Columns[0].Float32
	twins.Sparse = []boost.Sparse{block}

	// Beside one heavy row, the others' hessians are a few units of the sums, and must be rounded up.
	light := trainset.Generate(100, 2)
	light.Loss, light.Weights = loss.Loss{}, slices.Repeat([]float64{1.03}, light.Rows)
	light.Weights[0] = 1e14

	// Children that are held to one weight gain only by rounding, which for large labels is enough.
	large := trainset.Generate(300, 2)
	large.Loss = loss.Loss{}
	for row, x := range large.Columns[0].Float32 {
		large.Labels[row] = 1e6 * (float64(x) + large.Labels[row])
	}

	// Huber's hessian underflows for a far label, which leaves bins with a gradient but no weight.
	far := trainset.Generate(100, 2)
	far.Loss = loss.Loss{Kind: loss.Huber}
	for row := 0; row < far.Rows; row += 3 {
		far.Labels[row] = 1e18
	}

	for name, fit := range map[string]trainset.Fit{
		"twins": configured(t, twins, nil),
		"light": configured(t, light, nil),
		"large": configured(t, large, map[string]string{"max_delta_step": "0.3", "monotone_constraints": "(-1,1)"}),
		"far":   configured(t, far, nil),
	} {
		fit.Config.Rounds, fit.Config.MaxDepth = 3, 4
		requireSameFit(t, fit, Trainer(0), name)
	}
}

func TestFitsShareADevice(t *testing.T) {
	standin.Watch(t)
	var fits errgroup.Group
	for seed := range uint64(4) {
		fits.Go(func() error {
			_, err := compareFit(t.Context(), trainset.RandomFit(seed, 100), Trainer(0))
			return err
		})
	}
	require.NoError(t, fits.Wait())
}

func TestComparisonSeesAnotherModel(t *testing.T) {
	fit := configured(t, trainset.Generate(100, 2), map[string]string{"n_estimators": "1"})
	want, err := fit.Run(t.Context(), train.Device{})
	require.NoError(t, err)
	fit.Config.Lambda += 1e-4
	got, err := fit.Run(t.Context(), train.Device{})
	require.NoError(t, err)
	require.ErrorContains(t, sameModel(want, got), "other trees")
}

func TestWideSparseRowsAreLeftToTheCPU(t *testing.T) {
	standin.Watch(t)
	const rows = 1025
	set, block := trainset.Generate(rows, 1), boost.Sparse{First: 1, Width: rows, Starts: []int32{0}}
	for row := range int32(rows) {
		block.Indexes, block.Values, block.Starts = append(block.Indexes, row), append(block.Values, 1), append(block.Starts, row+1)
	}
	set.Sparse = []boost.Sparse{block}
	fit := configured(t, set, map[string]string{"n_estimators": "2"})

	_, err := fit.Run(t.Context(), Trainer(0))
	require.EqualError(t, err, "these rows need the CPU: 1025 of their features are sparse, and the GPU takes 1024; set device to auto or cpu")
	result := requireSameFit(t, fit, eager(0))
	require.Equal(t, "cpu", result.Device)
	require.Empty(t, result.Warnings)
}

// eager is AutoTrainer if opening a device cost nothing: it tries the device from the second tree.
func eager(index int) train.Device { return offload.Optional(builderOn(index, histogramBytes), 0) }

// BenchmarkTraining fits 100 trees to ten million rows of 50 features, binning included. It reports
// how many times faster than one CPU core that is, with all the host's cores helping.
func BenchmarkTraining(b *testing.B) {
	if standin.Present() {
		b.Skip("needs a real device: run gpu/scripts/test --device")
	}
	const rows, features, rounds = 10_000_000, 50, 100
	set := trainset.Generate(rows, features)
	core, err := timeFit(b.Context(), set, rounds, 1, train.Device{})
	require.NoError(b, err)
	var device timedFit
	for b.Loop() {
		device, err = timeFit(b.Context(), set, rounds, 0, Trainer(0))
		require.NoError(b, err)
	}
	require.NoError(b, sameModel(core.Result, device.Result))
	b.ReportMetric((core.first+(rounds-1)*core.each).Seconds()*float64(b.N)/b.Elapsed().Seconds(), "x-one-core")
	b.ReportMetric(core.each.Seconds()/device.each.Seconds(), "x-one-core/tree")
	b.ReportMetric(device.first.Seconds(), "s-to-first-tree")
	b.ReportMetric(1e3*device.each.Seconds(), "ms/tree")
}
