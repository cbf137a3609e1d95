// Package jsonio reads JSON objects straight into columns, and finds where records end in a file.
//
// The grammar is JSON's, plus the NaN, Infinity and -Infinity that Python writes. Functions take the input and a
// position and return the next position, or -1 after noting why they failed.
package jsonio

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/scalar"
)

var (
	errEnd       = errors.New("invalid JSON: it ends too soon")
	errValue     = errors.New("invalid JSON: expected a value")
	errNumber    = errors.New("invalid JSON: malformed number")
	errKey       = errors.New("invalid JSON: expected a key in double quotes")
	errColon     = errors.New("invalid JSON: expected a colon")
	errObjectEnd = errors.New("invalid JSON: expected a comma or }")
	errArrayEnd  = errors.New("invalid JSON: expected a comma or ]")
	errControl   = errors.New("invalid JSON: unescaped control character in a string")
	errEscape    = errors.New("invalid JSON: malformed escape in a string")
	errNotObject = errors.New("expected a JSON object")
	errComment   = errors.New("invalid JSON: a comment; only a file can have them, above its first record")
	errLastComma = errors.New("invalid JSON: a comma after the last item")
	errDepth     = fmt.Errorf("JSON nested over %d levels deep", column.MaxDepth)
)

var literals = []string{"null", "true", "false", "NaN", "Infinity", "-Infinity"}

// lexer holds the last failure and the room to unescape strings.
type lexer struct {
	failure column.Error
	scratch []byte
	// TrailingCommas allows a comma after the last item, as hand-edited files have.
	TrailingCommas bool
}

func (l *lexer) fail(b []byte, i int, cause error) int {
	if i >= len(b) {
		i, cause = len(b), errEnd
	} else if b[i] == '/' && (at(b, i+1) == '/' || at(b, i+1) == '*') {
		cause = errComment
	}
	l.failure = column.Error{Offset: i, Cause: cause}
	return -1
}

// at returns b[i], or past the end 0, which is valid nowhere in JSON.
func at(b []byte, i int) byte {
	if uint(i) < uint(len(b)) {
		return b[i]
	}
	return 0
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

func skipSpace(b []byte, i int) int {
	for i < len(b) && isSpace(b[i]) {
		i++
	}
	return i
}

func skipDigits(b []byte, i int) int {
	for at(b, i)-'0' <= 9 {
		i++
	}
	return i
}

// skipPlain returns the position of the next quote, backslash, control or non-ASCII byte, or the end.
func skipPlain(b []byte, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for {
		w := scalar.Load8(b, i)
		if found := (w | (w - ones*' ') | (w ^ ones*'"' - ones) | (w ^ ones*'\\' - ones)) & highs; found != 0 {
			return i + bits.TrailingZeros64(found)>>3
		}
		i += 8
	}
}

// text reads the string that starts at b[i]. The result is valid until the next call, and may not be UTF-8.
func (l *lexer) text(b []byte, i int) (text []byte, end int) {
	start := i + 1
	escaped := false
	for i = start; ; {
		switch i = skipPlain(b, i); {
		case at(b, i) == '"' && !escaped:
			return b[start:i], i + 1
		case at(b, i) == '"':
			l.scratch = append(l.scratch, b[start:i]...)
			return l.scratch, i + 1
		case at(b, i) == '\\':
			if !escaped {
				l.scratch, escaped = l.scratch[:0], true
			}
			r, size := unescape(b[i:])
			if size == 0 {
				return nil, l.fail(b, i, errEscape)
			}
			l.scratch = utf8.AppendRune(append(l.scratch, b[start:i]...), r)
			i += size
			start = i
		case at(b, i) < ' ':
			return nil, l.fail(b, i, errControl)
		default:
			for at(b, i) >= utf8.RuneSelf {
				i++
			}
		}
	}
}

// unescape reads the escape that b starts with; size is 0 if it is malformed. Half a surrogate pair gives U+FFFD.
func unescape(b []byte) (r rune, size int) {
	if i := bytes.IndexByte([]byte(`"\/bfnrt`), at(b, 1)); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), 2
	}
	r, ok := codeUnit(b)
	if !ok {
		return 0, 0
	}
	if low, ok := codeUnit(b[6:]); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
		return utf16.DecodeRune(r, low), 12
	}
	return r, 6
}

func codeUnit(b []byte) (rune, bool) {
	if len(b) < 6 || b[0] != '\\' || b[1] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(b[2:6]), 16, 16)
	return rune(unit), err == nil
}

// token passes a number or a literal such as null.
func (l *lexer) token(b []byte, i int) int {
	end := i
	if at(b, end) == '-' {
		end++
	}
	switch c := at(b, end); {
	case c == '0':
		end++
	case c-'0' <= 9:
		end = skipDigits(b, end)
	default:
		for _, literal := range literals {
			if len(b)-i >= len(literal) && string(b[i:i+len(literal)]) == literal {
				return i + len(literal)
			}
		}
		return l.fail(b, i, errValue)
	}
	if at(b, end) == '.' {
		if at(b, end+1)-'0' > 9 {
			return l.fail(b, end+1, errNumber)
		}
		end = skipDigits(b, end+1)
	}
	if at(b, end)|0x20 == 'e' {
		if end++; at(b, end) == '+' || at(b, end) == '-' {
			end++
		}
		if at(b, end)-'0' > 9 {
			return l.fail(b, end, errNumber)
		}
		end = skipDigits(b, end)
	}
	return end
}

// member reads from after an object's brace (first) or a value up to the next value. At the object's end, more is false.
func (l *lexer) member(b []byte, i int, first bool) (key []byte, next int, more bool) {
	if i = skipSpace(b, i); at(b, i) == '}' {
		return nil, i + 1, false
	}
	if !first {
		if at(b, i) != ',' {
			return nil, l.fail(b, i, errObjectEnd), false
		}
		if i = skipSpace(b, i+1); at(b, i) == '}' {
			return nil, l.closeAfterComma(b, i), false
		}
	}
	if at(b, i) != '"' {
		return nil, l.fail(b, i, errKey), false
	}
	if key, i = l.text(b, i); i < 0 {
		return nil, -1, false
	}
	if i = skipSpace(b, i); at(b, i) != ':' {
		return nil, l.fail(b, i, errColon), false
	}
	return key, skipSpace(b, i+1), true
}

func (l *lexer) closeAfterComma(b []byte, i int) int {
	if !l.TrailingCommas {
		return l.fail(b, i, errLastComma)
	}
	return i + 1
}

// members calls value for each member of the object at b[i].
func (l *lexer) members(b []byte, i, depth int, value func(key []byte, i int) int) int {
	if depth >= column.MaxDepth {
		return l.fail(b, i, errDepth)
	}
	key, i, more := l.member(b, i+1, true)
	for more {
		if i = value(key, i); i < 0 {
			return -1
		}
		key, i, more = l.member(b, i, false)
	}
	return i
}

// items calls value for each item of the array at b[i].
func (l *lexer) items(b []byte, i, depth int, value func(i int) int) int {
	if depth >= column.MaxDepth {
		return l.fail(b, i, errDepth)
	}
	if i = skipSpace(b, i+1); at(b, i) == ']' {
		return i + 1
	}
	for {
		if i = value(i); i < 0 {
			return -1
		}
		switch i = skipSpace(b, i); at(b, i) {
		case ']':
			return i + 1
		case ',':
			if i = skipSpace(b, i+1); at(b, i) == ']' {
				return l.closeAfterComma(b, i)
			}
		default:
			return l.fail(b, i, errArrayEnd)
		}
	}
}

// skip checks and passes the value at b[i].
func (l *lexer) skip(b []byte, i, depth int) int {
	switch at(b, i) {
	case '"':
		_, end := l.text(b, i)
		return end
	case '{':
		return l.members(b, i, depth, func(_ []byte, i int) int { return l.skip(b, i, depth+1) })
	case '[':
		return l.items(b, i, depth, func(i int) int { return l.skip(b, i, depth+1) })
	}
	return l.token(b, i)
}

// rows calls object for each object in b, which holds objects or arrays of them, and reports whether all went well.
func (l *lexer) rows(b []byte, i int, object func(i int) int) bool {
	row := func(i int) int {
		if at(b, i) != '{' {
			return l.fail(b, i, errNotObject)
		}
		return object(i)
	}
	for i = skipSpace(b, i); i < len(b); i = skipSpace(b, i) {
		if b[i] == '[' {
			i = l.items(b, i, 0, row)
		} else {
			i = row(i)
		}
		if i < 0 {
			return false
		}
	}
	return true
}
