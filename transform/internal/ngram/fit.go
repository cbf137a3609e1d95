package ngram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/windrowml/windrow/transform/internal/vocab"
)

// maxDistinct limits the terms that a fit keeps count of, to some gigabytes.
const maxDistinct = 1 << 26

// Frequency is a number of texts, or a share of them.
type Frequency struct {
	Value float64
	Share bool
}

func (f Frequency) of(texts int) float64 {
	if f.Share {
		return f.Value * float64(texts)
	}
	return f.Value
}

// Pruning chooses the terms of a vocabulary. The zero value keeps all.
type Pruning struct {
	// MinDF and MaxDF bound how many texts use a term. A zero MaxDF is no bound.
	MinDF, MaxDF Frequency
	// MaxFeatures, if not 0, keeps that many of the commonest terms. Of equally common ones the first in order win.
	MaxFeatures int
}

// Fit learns the vocabulary and the document frequencies, as far as the options need them. The vocabulary is in the
// order of code points, and may be empty.
func Fit(ctx context.Context, options Options, pruning Pruning, texts iter.Seq[[]byte]) (*Vectorizer, error) {
	counting := State{Options: options}
	if err := counting.Check(); err != nil {
		return nil, err
	}
	counting.Weight, counting.SublinearTF = Counts, false
	v, err := New(counting)
	if err != nil {
		return nil, err
	}
	c := census{hashed: options.Buckets, terms: vocab.NewTable(), uses: make([]use, options.Buckets)}
	if options.Buckets == 0 || options.Weight == TFIDF {
		if err := c.take(ctx, &v.NewEncoder().analyzer, texts); err != nil {
			return nil, err
		}
	}
	state := State{Options: options}
	if options.Buckets == 0 {
		if state.Terms, err = c.prune(pruning, options.Weight == Binary); err != nil {
			return nil, err
		}
	}
	if options.Weight == TFIDF {
		state.Texts = int(c.texts)
		for _, u := range c.uses {
			state.Frequencies = append(state.Frequencies, u.texts)
		}
	}
	return New(state)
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

func (c *census) take(ctx context.Context, a *analyzer, texts iter.Seq[[]byte]) error {
	note := c.note
	for text := range texts {
		if c.texts%256 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		c.texts++
		a.terms(text, note)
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
	least, most := p.MinDF.of(int(c.texts)), math.Inf(1)
	if p.MaxDF.Value > 0 {
		most = p.MaxDF.of(int(c.texts))
	}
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
	if len(kept) > MaxWidth {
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
