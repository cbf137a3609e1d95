package training

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/cmd/windrow/internal/table"
	"github.com/windrowml/windrow/internal/span"
	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/model/crossval"
)

// Folding holds the flags that say how rows are cut into folds.
type Folding struct {
	Folds            int
	Split, Time, Gap string
	Group            []string
}

var schemes = []string{string(crossval.Shuffled), string(crossval.Stratified), string(crossval.Grouped), string(crossval.Forward)}

// Check finds flags that disagree, and settles the scheme if they imply one.
func (f *Folding) Check() error {
	switch f.Split = strings.ToLower(f.Split); {
	case f.Split == "" && len(f.Group) > 0:
		f.Split = string(crossval.Grouped)
	case f.Split == "" && (f.Time != "" || f.Gap != ""):
		f.Split = string(crossval.Forward)
	}
	switch scheme := crossval.Scheme(f.Split); {
	case f.Folds < 0 || f.Folds == 1 || f.Folds > crossval.MaxFolds:
		return fmt.Errorf("--folds must be 0, or from 2 to %d", crossval.MaxFolds)
	case scheme != "" && !slices.Contains(schemes, f.Split):
		return fmt.Errorf("--split must be one of %s, not %.40q%s", strings.Join(schemes, ", "), f.Split, suggest.Hint(f.Split, schemes))
	case (scheme == crossval.Grouped) != (len(f.Group) > 0):
		return errors.New("--group and --split grouped go together")
	case scheme != crossval.Forward && (f.Time != "" || f.Gap != ""):
		return fmt.Errorf("--time and --gap are for forward folds, not %s ones", scheme)
	}
	return nil
}

// splitter also fills in the table's times.
func (f *Folding) splitter(t *crossval.Table, classes int, seed uint64) (crossval.Splitter, error) {
	s := crossval.Splitter{Scheme: crossval.Scheme(f.Split), Folds: f.Folds, Seed: seed, Keys: f.Group}
	switch {
	case s.Scheme == "" && classes > 0:
		s.Scheme = crossval.Stratified
	case s.Scheme == "":
		s.Scheme = crossval.Shuffled
	}
	var inSeconds bool
	var err error
	if f.Time != "" {
		if t.Times, inSeconds, err = readTimes(t.Record, f.Time); err != nil {
			return s, fmt.Errorf("--time: %w", err)
		}
	}
	s.Gap, err = parseGap(f.Gap, inSeconds)
	return s, err
}

// readTimes gives dates and timestamps in seconds, and numbers as they are.
func readTimes(rows arrow.Record, name string) (times []float64, inSeconds bool, err error) {
	column := rows.Column(rows.Schema().FieldIndices(name)[0])
	var seconds func(row int) float64
	switch column := column.(type) {
	case *array.Timestamp:
		perSecond := float64(time.Second / column.DataType().(*arrow.TimestampType).Unit.Multiplier())
		seconds = func(row int) float64 { return float64(column.Value(row)) / perSecond }
	case *array.Date32:
		seconds = func(row int) float64 { return float64(column.Value(row).ToTime().Unix()) }
	case *array.Date64:
		seconds = func(row int) float64 { return float64(column.Value(row).ToTime().Unix()) }
	default:
		if times, err = table.ReadNumbers(rows, name); err != nil {
			err = fmt.Errorf("%w; if it holds dates, give --type %s=timestamp", err, name)
		}
		return times, false, err
	}
	times = make([]float64, column.Len())
	for row := range times {
		if column.IsNull(row) {
			return nil, false, fmt.Errorf("column %q has no value in row %d", name, row+1)
		}
		times[row] = seconds(row)
	}
	return times, true, nil
}

func parseGap(text string, inSeconds bool) (float64, error) {
	if text == "" || text == "0" {
		return 0, nil
	}
	gap, want := math.NaN(), "a number: of rows, or with --time in that column's unit"
	if inSeconds {
		want = "a duration such as 90m, 36h or 30d, as --time holds dates"
		if duration, err := span.Parse(text); err == nil {
			gap = duration.Seconds()
		}
	} else if number, err := strconv.ParseFloat(text, 64); err == nil {
		gap = number
	}
	if !(gap >= 0) {
		return 0, fmt.Errorf("--gap is %.40q, but must be %s", text, want)
	}
	return gap, nil
}
