package catboost

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format/internal/document"
	"github.com/windrowml/windrow/internal/derived"
)

// mostPriors bounds a table's counters for each count that a key has, and so the table's memory.
// CatBoost's default is 3.
const mostPriors = 32

// counter is one way to turn a key's counts into a feature.
type counter struct {
	class                  int
	numerator, denominator float32
	shift, scale           float32
}

func (c *counter) value(good, total float32) float32 {
	return float32(float32(float32(good+c.numerator)/float32(total+c.denominator))+c.shift) * c.scale
}

func (c *counter) compare(d *counter) int {
	return cmp.Or(cmp.Compare(c.class, d.class), slices.Compare(
		[]float32{c.numerator, c.denominator, c.shift, c.scale}, []float32{d.numerator, d.denominator, d.shift, d.scale}))
}

// errCountsLost is for a model that had several sets of counts for one combination of features.
// They share an identifier, so the file keeps only the last, and even CatBoost scores it wrongly.
var errCountsLost = errors.New("CatBoost's JSON loses counts of a model with counters for several targets, or of a sum of models: " +
	"train one model with one target, or raise one_hot_max_size until it needs no counters")

// counterSet is the counters that share their counts.
type counterSet struct {
	first    document.Value
	counters []counter
	// feature is that of the first counter.
	feature int
}

func (r *reader) readCounters(ctrs []document.Value, data document.Value) {
	var order []string
	sets, owners := map[string]*counterSet{}, []*counterSet(nil)
	for _, ctr := range ctrs {
		name := ctr.Get("identifier").Text()
		if sets[name] == nil {
			sets[name], order = &counterSet{first: ctr}, append(order, name)
		}
		set := sets[name]
		for _, border := range r.Floats(ctr, "borders") {
			r.counters = append(r.counters, boost.NodeSpec{Feature: len(set.counters), Threshold: float64(border), MissingLeft: true})
			owners = append(owners, set)
		}
		set.counters = append(set.counters, counter{
			class:     r.Count(ctr, "target_border_idx", boost.MaxOutputs),
			numerator: r.float(ctr, "prior_numerator"), denominator: r.float(ctr, "prior_denomerator"),
			shift: r.float(ctr, "shift"), scale: r.float(ctr, "scale"),
		})
	}
	counts := data.Members()
	for _, name := range order {
		set := sets[name]
		table, err := r.counterTable(set, counts[name])
		if r.Fail("ctr_data", err); r.Err != nil {
			return
		}
		set.feature = r.addTable(table)
	}
	for i, set := range owners {
		r.counters[i].Feature += set.feature
	}
}

func (r *reader) counterTable(set *counterSet, data document.Value) (table derived.Table, err error) {
	for _, element := range r.Items(set.first, "elements") {
		table.Parts = append(table.Parts, r.part(element))
	}
	entries, stride := r.Items(data, "hash_map"), r.Count(data, "hash_stride", boost.MaxOutputs)
	switch {
	case data.Kind() == document.Absent:
		return table, errors.New("the counts of a counter are absent")
	case stride < 2 || len(entries) == 0 || len(entries)%stride != 0:
		return table, fmt.Errorf("%d values are not keys with their counts, %d to each", len(entries), stride)
	case len(set.counters) > mostPriors*stride:
		return table, fmt.Errorf("%d counters share their counts; the limit is %d", len(set.counters), mostPriors*stride)
	}
	t := tally{kind: set.first.Get("ctr_type").Text(), counts: make([]float64, stride-1), from: make([]float64, stride)}
	t.denominator = float64(r.Count(data, "counter_denominator", 1<<31-1))
	if err := t.check(set.counters); err != nil {
		return table, err
	}
	r.countsTargets = r.countsTargets || t.kind != "Counter" && t.kind != "FeatureFreq"
	table.Absent = t.appendValues(nil, set.counters)
	table.Values = make([]float32, 0, len(entries)/stride*len(set.counters))
	for ; len(entries) > 0; entries = entries[stride:] {
		key, err := strconv.ParseUint(entries[0].Text(), 10, 64)
		ok := err == nil
		for i := 0; ok && i < len(t.counts); i++ {
			t.counts[i], ok = entries[1+i].Double()
		}
		if !ok {
			return table, fmt.Errorf("entry %d is not a key and its counts", len(table.Keys))
		}
		table.Keys, table.Values = append(table.Keys, key), t.appendValues(table.Values, set.counters)
	}
	return table, nil
}

func (r *reader) part(element document.Value) derived.Part {
	switch kind := element.Get("combination_element").Text(); kind {
	case "cat_feature_value":
		return derived.Part{Feature: r.category(element).column, Kind: derived.HashPart}
	case "cat_feature_exact_value":
		return derived.Part{Feature: r.category(element).column, Kind: derived.EqualPart, Operand: float64(r.hash(element))}
	case "float_feature":
		f := r.floatFeature(element)
		part := derived.Part{Feature: f.column, Kind: derived.AbovePart, Operand: float64(r.float(element, "border"))}
		if f.missingHigh {
			part.Kind = derived.AboveOrNaNPart
		}
		return part
	default:
		r.Fail("combination_element", fmt.Errorf("%.40q is not supported", kind))
		return derived.Part{}
	}
}

// tally holds one key's counts.
type tally struct {
	kind        string
	denominator float64
	// from[i] is the sum of counts[i:].
	counts, from []float64
}

func (t *tally) check(counters []counter) error {
	for i := 1; i < len(counters); i++ {
		if counters[i].compare(&counters[i-1]) <= 0 { // those of one set of counts ascend
			return errCountsLost
		}
	}
	fits := true
	switch t.kind {
	case "Borders", "Buckets":
		for _, c := range counters {
			fits = fits && c.class < len(t.counts)
		}
	case "BinarizedTargetMeanValue", "FloatTargetMeanValue":
		fits = len(t.counts) == 2
	case "Counter", "FeatureFreq":
	default:
		return fmt.Errorf("the ctr_type %.40q is not supported", t.kind)
	}
	if !fits {
		return fmt.Errorf("a counter of type %s does not fit its %d counts", t.kind, len(t.counts))
	}
	return nil
}

func (t *tally) appendValues(dst []float32, counters []counter) []float32 {
	for i := len(t.counts) - 1; i >= 0; i-- {
		t.from[i] = t.counts[i] + t.from[i+1]
	}
	for _, c := range counters {
		good, total := t.counts[0], t.denominator
		switch t.kind {
		case "Borders":
			good, total = t.from[c.class+1], t.from[0]
		case "Buckets":
			good, total = t.counts[c.class], t.from[0]
		case "BinarizedTargetMeanValue", "FloatTargetMeanValue":
			total = t.counts[1]
		}
		dst = append(dst, c.value(float32(good), float32(total)))
	}
	return dst
}
