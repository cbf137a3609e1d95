package crossval

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/keyhash"
)

// Scheme names a way to cut rows into folds.
type Scheme string

// The schemes.
const (
	// Shuffled places a row by a hash of its position, so folds are only about equal in size.
	Shuffled Scheme = "shuffled"
	// Stratified deals the rows out in the order of their labels, so every fold has the same mix.
	Stratified Scheme = "stratified"
	// Grouped places a row by a hash of its key, so rows that share a key stay together.
	Grouped Scheme = "grouped"
	// Forward cuts the rows, in time order, into one more block than there are folds. Fold i trains
	// on the first i blocks and is validated on the next.
	Forward Scheme = "forward"
)

// MaxFolds limits [Splitter.Folds].
const MaxFolds = 1000

// Splitter says how to cut a table into folds.
type Splitter struct {
	Scheme Scheme
	Folds  int
	Seed   uint64
	// Keys names the columns that make a row's key, for [Grouped].
	Keys []string
	// Gap, for [Forward], is how long a label takes to arrive, in the unit of [Table.Times] or else in
	// rows. A fold trains only on rows that are more than this before its first validation row.
	Gap float64
}

// Fold lists the rows of a table to train on and those to validate on. Both ascend.
type Fold struct{ Train, Validate []int32 }

// Split returns the folds, less any that has no rows on one side.
func (s Splitter) Split(t Table) ([]Fold, error) {
	if err := t.Check(); err != nil {
		return nil, err
	}
	switch count := len(t.Labels); {
	case s.Folds < 2 || s.Folds > MaxFolds:
		return nil, fmt.Errorf("the number of folds must be from 2 to %d, not %d", MaxFolds, s.Folds)
	case count < s.Folds:
		return nil, fmt.Errorf("there are fewer rows (%d) than folds (%d)", count, s.Folds)
	case !(s.Gap >= 0) || s.Gap > 0 && s.Scheme != Forward:
		return nil, fmt.Errorf("the gap is %v, but must be at least 0, and is only for forward folds", s.Gap)
	case (s.Scheme == Grouped) != (len(s.Keys) > 0):
		return nil, errors.New("grouped folds need key columns, and no others take them")
	}
	folds, whyNone, err := s.cut(t)
	if err != nil {
		return nil, err
	}
	folds = slices.DeleteFunc(folds, func(f Fold) bool { return len(f.Train) == 0 || len(f.Validate) == 0 })
	if len(folds) == 0 {
		return nil, errors.New("no fold has rows both to train on and to validate on: " + whyNone)
	}
	return folds, nil
}

func (s Splitter) cut(t Table) (folds []Fold, whyNone string, err error) {
	hasher := keyhash.New("folds/" + strconv.FormatUint(s.Seed, 10))
	switch s.Scheme {
	case Shuffled:
		return s.byHash(positionHashes(hasher, len(t.Labels))), "there are too few rows", nil
	case Stratified:
		return s.dealt(t.Labels, positionHashes(hasher, len(t.Labels))), "there are too few rows", nil
	case Grouped:
		keys, err := keyColumns(t.Record, s.Keys)
		if err != nil {
			return nil, "", err
		}
		return s.byHash(hasher.Append(nil, keys...)), "there are too few groups", nil
	case Forward:
		return s.forward(t), "the rows span no more time than the gap", nil
	}
	return nil, "", fmt.Errorf("the scheme %q is not one of %s, %s, %s and %s", s.Scheme, Shuffled, Stratified, Grouped, Forward)
}

func positionHashes(hasher *keyhash.Hasher, count int) []float64 {
	hashes := make([]float64, count)
	for row := range hashes {
		hashes[row] = hasher.Row(row)
	}
	return hashes
}

func keyColumns(record arrow.Record, names []string) ([]arrow.Array, error) {
	var keys []arrow.Array
	for _, name := range names {
		found := record.Schema().FieldIndices(name)
		if len(found) != 1 {
			return nil, fmt.Errorf("%d columns have the name of the key %q", len(found), name)
		}
		key := record.Column(found[0])
		if !keyhash.Supports(key.DataType()) {
			return nil, fmt.Errorf("column %q has type %s, which cannot be a key", name, key.DataType())
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func (s Splitter) byHash(hashes []float64) []Fold {
	return s.gather(len(hashes), func(row, fold int) (train, validate bool) {
		validate = int(hashes[row]*float64(s.Folds)) == fold
		return !validate, validate
	})
}

func (s Splitter) dealt(labels, hashes []float64) []Fold {
	_, ranks := rank(len(labels), func(a, b int) int {
		return cmp.Or(cmp.Compare(labels[a], labels[b]), cmp.Compare(hashes[a], hashes[b]))
	})
	return s.gather(len(labels), func(row, fold int) (train, validate bool) {
		validate = ranks[row]%s.Folds == fold
		return !validate, validate
	})
}

func (s Splitter) forward(t Table) []Fold {
	count, timeOf := len(t.Labels), func(row int) float64 { return float64(row) }
	if len(t.Times) > 0 {
		timeOf = func(row int) float64 { return t.Times[row] }
	}
	order, ranks := rank(count, func(a, b int) int { return cmp.Compare(timeOf(a), timeOf(b)) })
	return s.gather(count, func(row, fold int) (train, validate bool) {
		start, end := (fold+1)*count/(s.Folds+1), (fold+2)*count/(s.Folds+1)
		return timeOf(row)+s.Gap < timeOf(order[start]), ranks[row] >= start && ranks[row] < end
	})
}

// rank returns the rows in order, and each row's place in that order. Ties keep the table's order.
func rank(count int, compare func(a, b int) int) (order, ranks []int) {
	order, ranks = make([]int, count), make([]int, count)
	for row := range order {
		order[row] = row
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(compare(a, b), a-b) })
	for place, row := range order {
		ranks[row] = place
	}
	return order, ranks
}

func (s Splitter) gather(count int, side func(row, fold int) (train, validate bool)) []Fold {
	folds := make([]Fold, s.Folds)
	for i := range folds {
		for row := range count {
			switch train, validate := side(row, i); {
			case validate:
				folds[i].Validate = append(folds[i].Validate, int32(row))
			case train:
				folds[i].Train = append(folds[i].Train, int32(row))
			}
		}
	}
	return folds
}
