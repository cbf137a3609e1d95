//go:build linux

package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/testtable"
	"github.com/windrowml/windrow/transform"
)

const (
	featuresTarget = 5
	// featuresPasses is the number of timings that each side takes in a round. The peer takes a third in each type of string.
	featuresPasses = 6
	// featuresBatch is a file source's default. The peer gets the whole table at once, which suits it best.
	featuresBatch = 4096
)

// featuresCases holds the steps for numbers and for categories. The latter also name the case in peer/adult.py.
var featuresCases = []struct{ numbers, names string }{{"impute, scale", "one_hot"}, {"number", "ordinal"}, {"bins", "target"}}

// featuresAnswer is what peer/adult.py prints.
type featuresAnswer struct {
	Version        string
	NS             float64
	Numbers, Names []string
}

func measureFeatures(ctx context.Context, b *bench) (*table, error) {
	t := newTable("Featurizers on adult", "numbers", "categories", "features", "Windrow, ns a row", "ColumnTransformer, ns a row", "ratio",
		fmt.Sprintf("at least %d×", featuresTarget))
	path, saved := filepath.Join(filepath.Dir(b.data.path), "adult.csv.gz"), b.built("adult.f32")
	defer os.Remove(saved)
	rows, err := testtable.Read(ctx, path)
	if err != nil {
		return nil, err
	}
	labels := make([]float64, rows.NumRows())
	cell.CastAll(labels, rows.Column(int(rows.NumCols())-1))
	var peer featuresAnswer
	for _, c := range featuresCases {
		log.Printf("features: %s", c.names)
		ours, theirs, width := math.Inf(1), math.Inf(1), 0
		for range b.kernelRounds {
			if err := b.askPeer(ctx, &peer, "adult.py", path, c.names, fmt.Sprint(featuresPasses/3), saved); err != nil {
				return nil, err
			}
			recipe, err := peer.recipe(c.numbers, c.names)
			if err != nil {
				return nil, err
			}
			fitted, _, err := transform.Fit(ctx, recipe, rows, transform.FitOptions{Labels: labels, Classes: 2})
			if err != nil {
				return nil, err
			}
			ns, err := timeFeatures(fitted, rows, saved)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.names, err)
			}
			ours, theirs, width = min(ours, ns), min(theirs, peer.NS), fitted.Width()
		}
		t.add(c.numbers, c.names, count(width), count(ours), count(theirs), fmt.Sprintf("%.1f×", theirs/ours), t.judge(theirs/ours >= featuresTarget))
	}
	t.title += ", against scikit-learn " + peer.Version
	return t, nil
}

func (a *featuresAnswer) recipe(forNumbers, forNames string) (*transform.Recipe, error) {
	yaml := []byte("columns:\n")
	for _, name := range a.Numbers {
		yaml = fmt.Appendf(yaml, "  %s: [%s]\n", name, forNumbers)
	}
	for _, name := range a.Names {
		yaml = fmt.Appendf(yaml, "  %s: [%s]\n", name, forNames)
	}
	return transform.ParseRecipe(yaml)
}

// timeFeatures returns the least CPU time per row from Arrow columns to features, which must be those that the peer saved.
func timeFeatures(fitted *transform.Transform, rows arrow.Record, saved string) (ns float64, err error) {
	want, err := os.ReadFile(saved)
	if err != nil {
		return 0, err
	}
	if features := len(want) / 4 / int(rows.NumRows()); features != fitted.Width() {
		return 0, fmt.Errorf("%d features, and scikit-learn has %d", fitted.Width(), features)
	}
	binding, err := fitted.Bind(rows.Schema(), nil)
	if err != nil {
		return 0, err
	}
	var batches []arrow.Record
	applier := binding.NewApplier()
	for first := int64(0); first < rows.NumRows(); first += featuresBatch {
		batch := rows.NewSlice(first, min(first+featuresBatch, rows.NumRows()))
		matrix, err := applier.Apply(batch)
		if err != nil {
			return 0, err
		}
		if want, err = testtable.Compare(want, matrix.Rows, matrix.AppendRow); err != nil {
			return 0, fmt.Errorf("the batch from row %d: %w", first, err)
		}
		batches = append(batches, batch)
	}
	ns = math.Inf(1)
	for range featuresPasses {
		start := processTime()
		for _, batch := range batches {
			if _, err := applier.Apply(batch); err != nil {
				return 0, err
			}
		}
		ns = min(ns, float64(processTime()-start)/float64(rows.NumRows()))
	}
	return ns, nil
}
