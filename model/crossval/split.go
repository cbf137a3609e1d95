package crossval

import (
	"cmp"
	"errors"
	"fmt"
	"math"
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
	}
	l, err := s.line(t)
	if err != nil {
		return nil, err
	}
	return l.gather(s.Folds, func(row, fold int) (train, validate bool) {
		switch count := len(l.order); s.Scheme {
		case Forward:
			start, end := (fold+1)*count/(s.Folds+1), (fold+2)*count/(s.Folds+1)
			return l.places[row]+s.Gap < l.places[l.order[start]], l.ranks[row] >= start && l.ranks[row] < end
		case Stratified:
			validate = l.ranks[row]%s.Folds == fold
		default:
			validate = int(l.places[row]*float64(s.Folds)) == fold
		}
		return !validate, validate
	})
}

// HoldOut returns one fold that validates on a share of the rows, or as near to it as whole groups
// allow. Forward, they are the latest. It ignores [Splitter.Folds].
func (s Splitter) HoldOut(t Table, share float64) (Fold, error) {
	if err := t.Check(); err != nil {
		return Fold{}, err
	}
	if !(share > 0 && share < 1) {
		return Fold{}, fmt.Errorf("the share to hold out is %v, but must be above 0 and below 1", share)
	}
	l, err := s.line(t)
	if err != nil {
		return Fold{}, err
	}
	count := len(l.order)
	held := max(1, min(int(math.Round(share*float64(count))), count-1))
	first := l.places[l.order[count-held]]
	folds, err := l.gather(1, func(row, _ int) (train, validate bool) {
		switch rank := l.ranks[row]; s.Scheme {
		case Forward:
			return l.places[row]+s.Gap < first, rank >= count-held
		case Stratified:
			validate = ((rank+1)*held+count/2)/count > (rank*held+count/2)/count
		default: // the first group is trained on, however large
			validate = l.places[row] >= first && l.places[row] > l.places[l.order[0]]
		}
		return !validate, validate
	})
	if err != nil {
		return Fold{}, err
	}
	return folds[0], nil
}

// line is a table's rows in the order of a scheme.
type line struct {
	// places has each row's hash, or its time.
	places []float64
	// order lists the rows, and ranks has each row's index there.
	order, ranks []int
	// whyNone explains it if no fold has rows on both sides.
	whyNone string
}

func (s Splitter) line(t Table) (line, error) {
	switch {
	case !(s.Gap >= 0) || s.Gap > 0 && s.Scheme != Forward:
		return line{}, fmt.Errorf("the gap is %v, but must be at least 0, and is only for forward folds", s.Gap)
	case (s.Scheme == Grouped) != (len(s.Keys) > 0):
		return line{}, errors.New("grouped folds need key columns, and no others take them")
	}
	l, count := line{whyNone: "there are too few rows"}, len(t.Labels)
	hasher := keyhash.New("folds/" + strconv.FormatUint(s.Seed, 10))
	switch s.Scheme {
	case Shuffled, Stratified:
		l.places = byPosition(count, hasher.Row)
	case Grouped:
		keys, err := keyColumns(t.Record, s.Keys)
		if err != nil {
			return line{}, err
		}
		l.places, l.whyNone = hasher.Append(nil, keys...), "there are too few groups"
	case Forward:
		if l.places, l.whyNone = t.Times, "the rows span no more time than the gap"; len(t.Times) == 0 {
			l.places = byPosition(count, func(row int) float64 { return float64(row) })
		}
	default:
		return line{}, fmt.Errorf("the scheme %q is not one of %s, %s, %s and %s", s.Scheme, Shuffled, Stratified, Grouped, Forward)
	}
	l.order, l.ranks = rank(count, func(a, b int) int {
		if s.Scheme == Stratified && t.Labels[a] != t.Labels[b] {
			return cmp.Compare(t.Labels[a], t.Labels[b])
		}
		return cmp.Compare(l.places[a], l.places[b])
	})
	return l, nil
}

func byPosition(count int, place func(row int) float64) []float64 {
	places := make([]float64, count)
	for row := range places {
		places[row] = place(row)
	}
	return places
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

func (l line) gather(count int, side func(row, fold int) (train, validate bool)) ([]Fold, error) {
	folds := make([]Fold, count)
	for i := range folds {
		for row := range l.order {
			switch train, validate := side(row, i); {
			case validate:
				folds[i].Validate = append(folds[i].Validate, int32(row))
			case train:
				folds[i].Train = append(folds[i].Train, int32(row))
			}
		}
	}
	folds = slices.DeleteFunc(folds, func(f Fold) bool { return len(f.Train) == 0 || len(f.Validate) == 0 })
	if len(folds) == 0 {
		return nil, errors.New("no fold has rows both to train on and to validate on: " + l.whyNone)
	}
	return folds, nil
}
