package ngram

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// isWord is Python's \w. It leaves out combining marks, so they split a word.
func isWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }

// isSpace is Python's \s, which takes in the four ASCII separators.
func isSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }

// asciiWord is 1 for the ASCII characters of \w. asciiLower lowers ASCII letters.
var asciiWord, asciiLower = func() (word, lower [256]byte) {
	for r := range rune(utf8.RuneSelf) {
		if lower[r] = byte(unicode.ToLower(r)); isWord(r) {
			word[r] = 1
		}
	}
	return word, lower
}()

// decode returns the first character. Like Python's decoder, it gives one U+FFFD for a sequence that is cut short.
func decode(text []byte) (r rune, size int) {
	if r, size = utf8.DecodeRune(text); r == utf8.RuneError && size == 1 {
		for size < len(text) && !utf8.FullRune(text[:size+1]) {
			size++
		}
	}
	return r, size
}

// clean appends the text as valid UTF-8, lowered and then stripped of accents, as far as the options ask for either.
func (o *Options) clean(dst, text []byte) []byte {
	for at := 0; at < len(text); {
		if c := text[at]; c < utf8.RuneSelf {
			if o.Lowercase {
				c = asciiLower[c]
			}
			dst = append(dst, c)
			at++
			continue
		}
		r, size := decode(text[at:])
		switch {
		case !o.Lowercase:
		case r == 'İ': // the one letter that lowers to two characters
			dst, r = append(dst, 'i'), '\u0307'
		case r == 'Σ' && casedAt(text[:at], true) && !casedAt(text[at+size:], false):
			r = 'ς'
		default:
			r = unicode.ToLower(r)
		}
		dst = o.appendStripped(dst, r)
		at += size
	}
	return dst
}

// casedAt reports whether a text starts, or ends, with a cased letter once marks and the punctuation found inside
// words are passed over. This is how Unicode finds the sigma that ends a word.
func casedAt(text []byte, end bool) bool {
	for len(text) > 0 {
		var r rune
		var size int
		if end {
			r, size = utf8.DecodeLastRune(text)
			text = text[:len(text)-size]
		} else {
			r, size = utf8.DecodeRune(text)
			text = text[size:]
		}
		if !unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf, unicode.Lm, unicode.Sk) && !strings.ContainsRune(insideWords, r) {
			return unicode.In(r, unicode.Ll, unicode.Lu, unicode.Lt, unicode.Other_Lowercase, unicode.Other_Uppercase)
		}
	}
	return false
}

// insideWords holds Unicode's word-break classes MidLetter, MidNumLet and Single_Quote.
const insideWords = "'.:\u00b7\u0387\u055f\u05f4\u2018\u2019\u2024\u2027\ufe13\ufe52\ufe55\uff07\uff0e\uff1a"

// appendStripped appends what is left of a character's compatibility decomposition once accents are stripped.
func (o *Options) appendStripped(dst []byte, r rune) []byte {
	start := len(dst)
	dst = utf8.AppendRune(dst, r)
	if o.StripAccents == KeepAccents {
		return dst
	}
	var room [16]byte
	parts := norm.NFKD.Properties(dst[start:]).Decomposition()
	if parts == nil {
		parts = appendJamo(room[:0], r)
	}
	dst = dst[:start]
	for len(parts) > 0 {
		p := norm.NFKD.Properties(parts)
		if p.Size() == 1 || o.StripAccents == StripUnicode && p.CCC() == 0 {
			dst = append(dst, parts[:p.Size()]...)
		}
		parts = parts[p.Size():]
	}
	return dst
}

// appendJamo appends the letters of a Hangul syllable, which Unicode defines by arithmetic, or any other character whole.
func appendJamo(dst []byte, r rune) []byte {
	const first, last, vowels, endings = 0xac00, 0xd7a3, 21, 28
	if r < first || r > last {
		return utf8.AppendRune(dst, r)
	}
	r -= first
	dst = utf8.AppendRune(utf8.AppendRune(dst, 0x1100+r/endings/vowels), 0x1161+r/endings%vowels)
	if r%endings > 0 {
		dst = utf8.AppendRune(dst, 0x11a7+r%endings)
	}
	return dst
}

// isBlank reports whether a text holds nothing but white space.
func isBlank(text []byte) bool { return len(bytes.TrimLeftFunc(text, isSpace)) == 0 }
