package ngram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/windrowml/windrow/transform/internal/step"
	"github.com/windrowml/windrow/transform/internal/vocab"
)

// maxDistinct limits the terms that a fit keeps count of, to some gigabytes.
const maxDistinct = 1 << 26

// Pruning chooses the terms of a vocabulary.
type Pruning struct {
	// MinDF and MaxDF bound how many texts use a term. Below 1 they are shares of the texts. A MaxDF of 1 is no bound.
	MinDF, MaxDF float64
	// MaxFeatures, if not 0, keeps that many of the commonest terms. Of equally common ones the first in order win.
	MaxFeatures int
}

func (p Pruning) bounds(texts int32) (least, most float64) {
	if least, most = p.MinDF, p.MaxDF; least < 1 {
		least *= float64(texts)
	}
	if most == 1 {
		return least, math.Inf(1)
	} else if most < 1 {
		most *= float64(texts)
	}
	return least, most
}

// fit learns the vocabulary and the document frequencies, as far as the options need them. The vocabulary is in the
// order of code points, and may be empty.
func fit(ctx context.Context, options Options, pruning Pruning, rows int, text func(row int) []byte) (state State, err error) {
	state.Options = options
	if options.Buckets > 0 && options.Weight != TFIDF {
		return state, nil
	}
	c := census{hashed: options.Buckets, terms: vocab.NewTable(), uses: make([]use, options.Buckets)}
	if err = c.take(ctx, newAnalyzer(&options), rows, text); err == nil && options.Buckets == 0 {
		state.Terms, err = c.prune(pruning, options.Weight == Binary)
	}
	if err == nil && options.Weight == TFIDF {
		state.Texts = rows
		for _, u := range c.uses {
			state.Frequencies = append(state.Frequencies, u.texts)
		}
	}
	return state, err
}

// census counts the uses of each term, or of each bucket.
type census struct {
	hashed int
	terms  *vocab.Table
	uses   []use
	texts  int32
}

type use struct {
	total           int64
	texts, lastText int32
}

func (c *census) take(ctx context.Context, a *analyzer, rows int, text func(int) []byte) error {
	note := c.note
	for row := range rows {
		if row%256 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		c.texts++
		a.terms(text(row), note)
		if len(c.uses) > maxDistinct {
			return fmt.Errorf("the texts hold over %d distinct terms; shorten ngram_range, or set buckets", maxDistinct)
		}
	}
	return nil
}

func (c *census) note(term []byte) {
	var column int32
	if c.hashed > 0 {
		column, _ = vocab.Bucket(term, c.hashed)
	} else if column = c.terms.Add(term); int(column) == len(c.uses) {
		c.uses = append(c.uses, use{})
	}
	u := &c.uses[column]
	if u.total++; u.lastText != c.texts {
		u.texts, u.lastText = u.texts+1, c.texts
	}
}

// prune returns the vocabulary, and leaves the uses of its terms only, in the same order.
func (c *census) prune(p Pruning, oncePerText bool) ([]string, error) {
	least, most := p.bounds(c.texts)
	if most < least {
		return nil, fmt.Errorf("of %d texts, min_df asks for %g and max_df allows only %g", c.texts, least, most)
	}
	var kept []int
	for i, u := range c.uses {
		if n := float64(u.texts); n >= least && n <= most {
			kept = append(kept, i)
		}
		if oncePerText {
			c.uses[i].total = int64(u.texts)
		}
	}
	all := c.terms.Terms()
	byTerm := func(a, b int) int { return cmp.Compare(all[a], all[b]) }
	if p.MaxFeatures > 0 && len(kept) > p.MaxFeatures {
		slices.SortFunc(kept, func(a, b int) int { return cmp.Or(cmp.Compare(c.uses[b].total, c.uses[a].total), byTerm(a, b)) })
		kept = kept[:p.MaxFeatures]
	}
	if len(kept) > step.MaxWidth {
		return nil, errors.New("the vocabulary is too large; set min_df, max_features or buckets")
	}
	slices.SortFunc(kept, byTerm)
	terms, uses := make([]string, len(kept)), make([]use, len(kept))
	for i, k := range kept {
		terms[i], uses[i] = all[k], c.uses[k]
	}
	c.uses = uses
	return terms, nil
}
