package survey

import (
	"slices"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/transform/internal/recipe"
	"github.com/windrowml/windrow/transform/internal/step"
)

const (
	// A tree that splits more categories than this as sets fits their noise.
	manyCategories = 100
	// ampleRows can pay for weights on bins, and can spare the rarest categories and words.
	ampleRows = 1000
)

// step takes settings as names and values in turn, and leaves out those with no value. Spaces part a list's values.
func (o Options) step(kind string, settings ...string) recipe.Step {
	s := recipe.Step{Kind: o.Kinds[slices.IndexFunc(o.Kinds, func(k *step.Kind) bool { return k.Name == kind })], Given: map[string][]string{}}
	for i := 0; i < len(settings); i += 2 {
		if values := strings.Fields(settings[i+1]); len(values) > 0 {
			s.Given[settings[i]] = values
		}
	}
	return s
}

func when(condition bool, value string) string {
	if condition {
		return value
	}
	return ""
}

func (o Options) choose(f finding) []recipe.Chain {
	switch {
	case f.role == amount && o.Linear:
		return o.linearAmount(f)
	case f.role == amount:
		return []recipe.Chain{{o.step("number")}}
	case f.role == category:
		return o.categories(f)
	case f.role == moment && o.Linear:
		return o.linearMoment(f)
	case f.role == moment:
		return []recipe.Chain{{o.date(f, "parts", treeParts(f.calendar))}}
	case f.role == prose:
		return o.prose(f)
	}
	return nil
}

// treeParts counts days only where there are no years to count, since to a tree every later day is like the last one.
func treeParts(c calendar) string {
	yearly, clock := c.days > 365, c.hours || c.minutes
	return when(yearly, "year month ") + when(c.days >= 7, "weekday ") + when(c.hours && !c.minutes, "hour ") +
		when(c.minutes, "time_of_day ") + when(!yearly && (c.days > 28 || !clock), "days")
}

// prose adds single characters to words, for what words lose: digits, capitals, punctuation and length.
func (o Options) prose(f finding) []recipe.Chain {
	least := when(f.rows >= ampleRows, "2")
	if f.unspaced {
		return []recipe.Chain{{o.step("text", "analyzer", "char_wb", "ngram_range", "1 3", "min_df", least, "max_features", "20000")}}
	}
	return []recipe.Chain{
		{o.step("text", "min_df", least, "max_features", "20000")},
		{o.step("text", "weight", when(!o.Linear, "count"), "analyzer", "char", "lowercase", "false", "max_features", "200")},
	}
}

// linearAmount always keeps the number itself, or a straight line could not be fitted. Its logarithm, and a weight for
// each bin where there are rows enough, let a linear model follow a curve.
func (o Options) linearAmount(f finding) []recipe.Chain {
	chains := []recipe.Chain{{o.step("impute", "indicator", when(f.missing > 0, "true")), o.step("scale")}}
	if f.skewed && f.distinct > 2 {
		chains = append(chains, recipe.Chain{o.step("impute"), o.step("log"), o.step("scale")})
	}
	switch {
	case f.rows < ampleRows || f.distinct <= 2:
		return chains
	case f.whole && f.distinct <= manyNumbers:
		// Clipping keeps a new highest value from counting as an unseen category.
		return append(chains, recipe.Chain{o.step("clip", "quantiles", "0 1"), o.step("one_hot")})
	}
	return append(chains, recipe.Chain{o.step("bins", "count", strconv.Itoa(min(f.rows/100, 20))), o.step("one_hot")})
}

func (o Options) categories(f finding) []recipe.Chain {
	codes, many := "ordinal", f.distinct > manyCategories
	if o.Linear || f.distinct == 1 {
		codes = "one_hot"
	}
	switch {
	case !many:
		return []recipe.Chain{{o.step(codes)}}
	case o.Linear:
		chains := []recipe.Chain{{o.step(codes, "max_categories", "10000", "min_count", "5")}}
		if o.Target {
			chains = append(chains, recipe.Chain{o.step("target"), o.step("scale")})
		}
		return chains
	case o.Target:
		return []recipe.Chain{{o.step("target")}, {o.step("frequency")}}
	}
	return []recipe.Chain{{o.step(codes, "max_categories", "255", "min_count", "5")}, {o.step("frequency")}}
}

func (o Options) date(f finding, settings ...string) recipe.Step {
	return o.step("date", append(settings, "epoch_unit", f.calendar.epochUnit)...)
}

func (o Options) linearMoment(f finding) (chains []recipe.Chain) {
	c := f.calendar
	// A part is used only if the data goes round its whole cycle, or what comes next would be an unseen category.
	daily, weekly, yearly := c.hours && c.days >= 1, c.days >= 7, c.days > 365
	parts := when(weekly, "weekday ") + when(daily, "hour ")
	if daily && c.days >= 28 && f.rows >= 5*ampleRows {
		parts = "hour_of_week "
	}
	if parts += when(yearly, "month"); f.rows >= ampleRows && parts != "" {
		chains = append(chains, recipe.Chain{o.date(f, "parts", parts), o.step("one_hot")})
	} else if parts != "" {
		chains = append(chains, recipe.Chain{
			o.date(f, "cyclic", when(yearly, "day_of_year ")+when(weekly, "weekday ")+when(daily, "time_of_day")), o.step("impute")})
	}
	// A trend from under a year is as likely to be a season.
	if yearly || len(chains) == 0 {
		chains = append(chains, recipe.Chain{o.date(f, "parts", "days"), o.step("impute"), o.step("scale")})
	}
	return chains
}
