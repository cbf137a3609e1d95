package expression

import (
	"math"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
)

// Limits on the text that a function makes, so that one row cannot take all memory.
const (
	maxTextBytes = 64 << 20 // as for a whole record
	// Beyond freeTextBytes, a result may be only maxGrowth times as long as what it is made from.
	freeTextBytes = 64 << 10
	maxGrowth     = 16
)

func textFunctions() table {
	hasPrefix, hasSuffix := []overload{pure2(strings.HasPrefix)}, []overload{pure2(strings.HasSuffix)}
	return table{
		"+":        {try2(concatenate)},
		"contains": {pure2(strings.Contains)}, "startsWith": hasPrefix, "endsWith": hasSuffix,
		"hasPrefix": hasPrefix, "hasSuffix": hasSuffix,
		"len": {
			pure1(func(text string) int64 { return int64(utf8.RuneCountInString(text)) }),
			pure1(func(b rawBytes) int64 { return int64(len(b)) }),
		},
		"upper": {mapLetters(unicode.ToUpper)}, "lower": {mapLetters(unicode.ToLower)},
		"trim":       {pure1(strings.TrimSpace), pure2(strings.Trim)},
		"trimPrefix": {pure2(strings.TrimPrefix)}, "trimSuffix": {pure2(strings.TrimSuffix)},
		"indexOf": {position(strings.Index)}, "lastIndexOf": {position(strings.LastIndex)},
		"replace": {try3(func(s *step, text, old, with string) string { return replace(s, text, old, with, -1) }), try4(replace)},
		"repeat":  {try2(repeat)},
		"split":   splitting(false), "splitAfter": splitting(true),
		"join": {reducing(func(s *step, parts items[string]) string { return join(s, parts, "") }), joinWith()},
	}
}

func (c *compiler) textConstant(text string) *node {
	if !utf8.ValidString(text) {
		c.fail("the string is not valid UTF-8")
	}
	return constantOf(text)
}

// keep returns what has just been appended to s.text, which stays as it is until the step's next block.
func (s *step) keep(extended []byte) string {
	text := textOf(extended[len(s.text):])
	s.text = extended
	return text
}

func isTooLong(result, inputs int64) bool {
	return result > min(maxTextBytes, max(freeTextBytes, maxGrowth*inputs))
}

func concatenate(s *step, a, b string) string {
	if len(a)+len(b) > maxTextBytes {
		return fail[string](s, tooLong)
	}
	return s.keep(append(append(s.text, a...), b...))
}

func mapLetters(change func(rune) rune) overload {
	var ascii [utf8.RuneSelf]byte
	for r := range rune(len(ascii)) {
		ascii[r] = byte(change(r))
	}
	return try1(func(s *step, text string) string {
		out := s.text
		for _, r := range text {
			if r < utf8.RuneSelf {
				out = append(out, ascii[r])
			} else {
				out = utf8.AppendRune(out, change(r))
			}
		}
		return s.keep(out)
	})
}

// position counts characters, as len and slices do.
func position(find func(text, part string) int) overload {
	return pure2(func(text, part string) int64 {
		if at := find(text, part); at >= 0 {
			return int64(utf8.RuneCountInString(text[:at]))
		}
		return -1
	})
}

func replace(s *step, text, old, with string, most int64) string {
	count := int64(strings.Count(text, old))
	if most >= 0 {
		count = min(count, most)
	}
	switch {
	case count == 0:
		return text
	case isTooLong(int64(len(text))+count*int64(len(with)-len(old)), int64(len(text)+len(with))):
		return fail[string](s, tooLong)
	case old == "":
		return s.keep(append(s.text, strings.Replace(text, old, with, int(count))...))
	}
	out := s.text
	for range count {
		var before string
		before, text, _ = strings.Cut(text, old)
		out = append(append(out, before...), with...)
	}
	return s.keep(append(out, text...))
}

func repeat(s *step, text string, count int64) string {
	switch {
	case count < 0:
		return fail[string](s, outOfRange)
	case text == "":
		return ""
	case isTooLong(min(count, math.MaxInt32)*int64(len(text)), int64(len(text))):
		return fail[string](s, tooLong)
	}
	out := s.text
	for range count {
		out = append(out, text...)
	}
	return s.keep(out)
}

// split does what strings.SplitN and strings.SplitAfterN do, without a slice for each row.
func split(s *step, text, separator string, most int64, keepSeparator bool) span {
	parts := storeOf[string](s.items)
	start := len(parts.data)
	for ; most != 0 && (text != "" || separator != ""); most = max(most-1, -1) {
		end := strings.Index(text, separator)
		if separator == "" {
			_, end = utf8.DecodeRuneInString(text)
		}
		if end < 0 || most == 1 {
			parts.push(text)
			break
		}
		next := end + len(separator)
		if keepSeparator {
			end = next
		}
		parts.push(text[:end])
		text = text[next:]
	}
	s.items.length = len(parts.data)
	return span{int32(start), int32(len(parts.data))}
}

func splitting(keepSeparator bool) []overload {
	overloads := []overload{
		try2(func(s *step, text, separator string) span { return split(s, text, separator, -1, keepSeparator) }),
		try3(func(s *step, text, separator string, most int64) span {
			return split(s, text, separator, max(most, -1), keepSeparator)
		}),
	}
	for i, o := range overloads {
		overloads[i].result = listOf(typeOf[string]())
		overloads[i].kernel = func(s *step) {
			s.blankItems(0)
			o.kernel(s)
		}
	}
	return overloads
}

func joinWith() overload {
	o := reducing(func(s *step, parts items[string]) string { return join(s, parts, valuesOf[string](s.args[1])[s.row]) })
	o.params = append(o.params, typeOf[string]())
	return o
}

func join(s *step, parts items[string], glue string) string {
	var size, count int64
	for _, part := range parts.all {
		size, count = size+int64(len(part)), count+1
	}
	if isTooLong(size+count*int64(len(glue)), size+count+int64(len(glue))) {
		return fail[string](s, tooLong)
	}
	out, between := s.text, ""
	for _, part := range parts.all {
		out, between = append(append(out, between...), part...), glue
	}
	return s.keep(out)
}

func sliceText(_ *step, text string, from, to int64) string {
	count := utf8.RuneCountInString(text)
	start, end := sliceBounds(from, to, count)
	if count == len(text) {
		return text[start:end]
	}
	text = text[byteOffset(text, start):]
	return text[:byteOffset(text, end-start)]
}

func byteOffset(text string, characters int) int {
	for offset := range text {
		if characters--; characters < 0 {
			return offset
		}
	}
	return len(text)
}

// characterAt is text[i]. Out of range is a failure if strict, and else only null.
func characterAt(strict bool) overload {
	return try2(func(s *step, text string, index int64) string {
		at := s.position(index, utf8.RuneCountInString(text), strict)
		if at == noRow {
			return null[string](s)
		}
		return sliceText(s, text, int64(at), int64(at)+1)
	})
}

func (c *compiler) pattern(syntax ast.Node) *regexp.Regexp {
	source, ok := known[string](c.compile(syntax))
	if !ok {
		c.failAt(syntax, "a pattern must be a string that is the same for every row")
	}
	pattern, err := regexp.Compile(source)
	if err != nil {
		c.failAt(syntax, "%v", err)
	}
	return pattern
}

func (c *compiler) matches(text *node, syntax ast.Node) *node {
	pattern := c.pattern(syntax)
	o := pure2(func(text, _ string) bool { return pattern.MatchString(text) })
	return c.callAmong("matches", []overload{o}, []*node{text, c.compile(syntax)})
}

// extract gives the first match, or its first group if the pattern has one.
func (c *compiler) extract(text *node, syntax ast.Node) *node {
	pattern := c.pattern(syntax)
	group := 2 * min(pattern.NumSubexp(), 1)
	o := try2(func(s *step, text, _ string) string {
		found := pattern.FindStringSubmatchIndex(text)
		if found == nil || found[group] < 0 {
			return null[string](s)
		}
		return text[found[group]:found[group+1]]
	})
	return c.callAmong("extract", []overload{o}, []*node{text, c.compile(syntax)})
}
