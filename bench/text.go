//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"path/filepath"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/transform"
)

const (
	textTarget = 5
	// textFitted is the number of messages that the vocabulary comes from, so that the rest hold unseen words.
	textFitted = 4000
	// textPasses is the number of timings that each side takes in a round. The peer takes half in each width of float.
	textPasses = 4
)

// textCases holds settings that a recipe and TfidfVectorizer spell alike.
var textCases = []struct{ name, settings string }{
	{"words (the defaults)", `{"ngram_range": [1, 1]}`},
	{"words and pairs", `{"ngram_range": [1, 2], "min_df": 2, "sublinear_tf": true}`},
	{"2 to 4 characters in words", `{"ngram_range": [2, 4], "analyzer": "char_wb"}`},
}

// textAnswer is what peer/sms.py prints.
type textAnswer struct {
	Version         string
	NS              float64
	Texts           []string
	Width           int
	Starts, Indexes []int32
	Values          []float64
}

func measureText(ctx context.Context, b *bench) (*table, error) {
	t := newTable("TF-IDF on sms_spam", "terms", "features", "Windrow, ns a message", "scikit-learn, ns a message", "ratio",
		fmt.Sprintf("at least %d×", textTarget))
	data := filepath.Join(filepath.Dir(b.data.path), "sms_spam.csv.gz")
	var peer textAnswer
	for _, c := range textCases {
		log.Printf("text: %s", c.name)
		ours, theirs := math.Inf(1), math.Inf(1)
		for range b.kernelRounds {
			if err := b.askPeer(ctx, &peer, "sms.py", data, fmt.Sprint(textFitted), fmt.Sprint(textPasses/2), c.settings); err != nil {
				return nil, err
			}
			ns, err := timeText(ctx, c.settings, &peer)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			ours, theirs = min(ours, ns), min(theirs, peer.NS)
		}
		t.add(c.name, count(peer.Width), count(ours), count(theirs), fmt.Sprintf("%.1f×", theirs/ours), t.judge(theirs/ours >= textTarget))
	}
	t.title += ", against scikit-learn " + peer.Version
	return t, nil
}

// timeText returns the least CPU time per message from an Arrow column to sparse rows, which must be the peer's.
func timeText(ctx context.Context, settings string, peer *textAnswer) (ns float64, err error) {
	column := array.NewStringBuilder(memory.DefaultAllocator)
	column.AppendValues(peer.Texts, nil)
	schema := arrow.NewSchema([]arrow.Field{{Name: "message", Type: column.Type()}}, nil)
	messages := array.NewRecord(schema, []arrow.Array{column.NewArray()}, -1)
	recipe, err := transform.ParseRecipe([]byte("columns: {message: {text: " + settings + "}}"))
	if err != nil {
		return 0, err
	}
	fitted, _, err := transform.Fit(ctx, recipe, messages.NewSlice(0, min(textFitted, messages.NumRows())), transform.FitOptions{})
	if err != nil {
		return 0, err
	}
	binding, err := fitted.Bind(schema, nil)
	if err != nil {
		return 0, err
	}
	applier, ns := binding.NewApplier(), math.Inf(1)
	var matrix *transform.Matrix
	for range textPasses {
		start := processTime()
		if matrix, err = applier.Apply(messages); err != nil {
			return 0, err
		}
		ns = min(ns, float64(processTime()-start)/float64(matrix.Rows))
	}
	return ns, peer.check(matrix.Blocks[0])
}

func (want *textAnswer) check(got transform.Block) error {
	if got.Width != want.Width || !slices.Equal(got.Starts, want.Starts) || !slices.Equal(got.Indexes, want.Indexes) {
		return errors.New("the rows have other terms than scikit-learn's")
	}
	for i, value := range want.Values {
		if !(math.Abs(float64(got.Values[i])/value-1) < 1e-7) {
			return fmt.Errorf("entry %d is %v, and scikit-learn's is %v", i, got.Values[i], value)
		}
	}
	return nil
}
