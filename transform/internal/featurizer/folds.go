package featurizer

import (
	"math/rand/v2"

	"github.com/windrowml/windrow/transform/internal/step"
)

// dealFolds returns each row's fold, with every class spread evenly. Without shuffling, the folds are those of
// scikit-learn's KFold and StratifiedKFold.
func dealFolds(training *step.Training, count int, shuffle bool) []uint8 {
	var strata [][]int // the rows of each class, in the order in which classes appear
	places := map[float64]int{}
	for row, label := range training.Labels {
		if training.Classes == 0 {
			label = 0
		}
		place, seen := places[label]
		if !seen {
			place, places[label], strata = len(strata), len(strata), append(strata, nil)
		}
		strata[place] = append(strata[place], row)
	}
	folds, random, turn := make([]uint8, len(training.Labels)), rand.New(rand.NewPCG(training.Seed, 0)), 0
	for _, rows := range strata {
		if shuffle {
			random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		}
		sizes := make([]int, count)
		for range rows {
			sizes[turn%count]++
			turn++
		}
		for fold, size := range sizes {
			for _, row := range rows[:size] {
				folds[row] = uint8(fold)
			}
			rows = rows[size:]
		}
	}
	return folds
}
