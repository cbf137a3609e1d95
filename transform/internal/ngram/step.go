package ngram

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/windrowml/windrow/transform/internal/step"
)

// Kind is the text featurizer of recipes.
var Kind = &step.Kind{
	Name: "text", Doc: "Word or character n-grams, as sparse counts or TF-IDF.",
	Reads: step.Text, Last: true,
	Settings: []step.Setting{
		{Name: "weight", Choices: []string{TFIDF, Counts, Binary}, Default: TFIDF,
			Doc: "A term's value: its count times its inverse document frequency, its count, or 1."},
		{Name: "analyzer", Choices: []string{Words, Characters, CharactersInWords}, Default: Words,
			Doc: "What n-grams are made of: words, characters, or characters within words."},
		{Name: "ngram_range", Type: step.Int, List: true, Min: 1, Max: MaxN, Default: "1 1",
			Doc: "The least and the greatest length of an n-gram."},
		{Name: "lowercase", Type: step.Bool, Default: "true", Doc: "Whether to lower the text first."},
		{Name: "strip_accents", Choices: []string{KeepAccents, StripUnicode, StripASCII}, Default: KeepAccents,
			Doc: "Decompose characters, and drop their accents (unicode) or all that is not ASCII (ascii)."},
		{Name: "min_word_length", Type: step.Int, Min: 1, Max: 100, Default: "2", Doc: "Words of fewer characters are left out."},
		{Name: "stop_words", List: true, Doc: "Words to leave out."},
		{Name: "min_df", Type: step.Float, Max: math.MaxInt32, Default: "1",
			Doc: "Drop terms that fewer training texts use. A number below 1 is a share of the texts."},
		{Name: "max_df", Type: step.Float, Min: 1e-9, Max: math.MaxInt32, Default: "1",
			Doc: "Drop terms that more training texts use. A number up to 1 is a share of the texts."},
		{Name: "max_features", Type: step.Int, Min: 1, Max: step.MaxWidth, Doc: "Keep only this many of the commonest terms."},
		{Name: "buckets", Type: step.Int, Min: 1, Max: step.MaxWidth, Doc: "Hash terms into this many features, and keep no vocabulary."},
		{Name: "alternate_sign", Type: step.Bool, Default: "false", Doc: "With buckets, count half of all terms as -1, so that collisions tend to cancel."},
		{Name: "smooth_idf", Type: step.Bool, Default: "true", Doc: "Weigh terms as if one more text had used them all."},
		{Name: "sublinear_tf", Type: step.Bool, Default: "false", Doc: "Use 1 + ln(count) in place of the count."},
		{Name: "norm", Choices: []string{L2, L1, NoNorm}, Doc: "Scale each row to length 1. The default is l2 for tfidf, and otherwise none."},
	},
	Check: func(s step.Settings) error {
		_, _, err := readSettings(s)
		return err
	},
	Fit: fitStep,
	New: func() step.Step { return &textStep{} },
}

func readSettings(s step.Settings) (Options, Pruning, error) {
	o := Options{
		Analyzer: s.String("analyzer"), Lowercase: s.Bool("lowercase"), StripAccents: s.String("strip_accents"),
		MinWordLength: s.Int("min_word_length"), StopWords: s.Strings("stop_words"),
		Buckets: s.Int("buckets"), AlternateSign: s.Bool("alternate_sign"),
		Weight: s.String("weight"), SmoothIDF: s.Bool("smooth_idf"), SublinearTF: s.Bool("sublinear_tf"), Norm: s.String("norm"),
	}
	if o.Norm == "" {
		if o.Norm = NoNorm; o.Weight == TFIDF {
			o.Norm = L2
		}
	}
	p := Pruning{MinDF: s.Float("min_df"), MaxDF: s.Float("max_df"), MaxFeatures: s.Int("max_features")}
	lengths := s.Floats("ngram_range")
	switch {
	case len(lengths) != 2:
		return o, p, errors.New("ngram_range needs the least and the greatest length, such as [1, 2]")
	case slices.Equal(o.StopWords, []string{"english"}):
		return o, p, errors.New("there is no built-in list of stop_words; list the words, or let max_df drop the commonest")
	case o.Buckets > 0 && (s.Has("min_df") || s.Has("max_df") || s.Has("max_features")):
		return o, p, errors.New("with buckets there is no vocabulary for min_df, max_df or max_features to cut")
	}
	o.MinN, o.MaxN = int(lengths[0]), int(lengths[1])
	return o, p, o.check()
}

func fitStep(in *step.Column, s step.Settings, training *step.Training) (step.Step, error) {
	options, pruning, err := readSettings(s)
	if err != nil {
		return nil, err
	}
	state, err := fit(training.Context, options, pruning, in.Rows(), func(row int) []byte { return step.Bytes(in.Text(row)) })
	return &textStep{State: state}, err
}

type textStep struct {
	State
	vectorizer *vectorizer
}

func (t *textStep) Prepare() (shape step.Shape, err error) {
	t.vectorizer, err = newVectorizer(&t.State)
	return step.Shape{Width: t.width(), Sparse: true, Name: t.name}, err
}

func (t *textStep) name(input string, i int) string {
	if t.Buckets > 0 {
		return input + "#" + strconv.Itoa(i)
	}
	return input + ":" + t.Terms[i]
}

func (t *textStep) NewApply() step.Apply {
	e := t.vectorizer.newEncoder()
	return func(in *step.Column, out *step.Output) {
		for row := range in.Rows() {
			text := step.Bytes(in.Text(row))
			if len(text) > 0 && isBlank(text) {
				in.Mark(row, step.Empty)
			}
			if unseen := e.addRow(out, text); unseen && !isBlank(text) {
				in.Mark(row, step.Unseen)
			}
		}
	}
}
