package yamltree

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// layout matches the indentation, dashes and key that start a line. YAML would take a no-break space there for text.
var layout = regexp.MustCompile(`(?m)^[ \x{A0}]*(-[ \x{A0}]+)*([\w.-]+:[ \x{A0}]+)?`)

// fenced matches a text that was copied with its code fence.
var fenced = regexp.MustCompile("(?s)\\A(\\s*)```[^\n]*(\n.*\n)```\\s*\\z")

// decodeText undoes what editors and web pages add: a byte-order mark, UTF-16, other line ends, a code fence and
// no-break spaces. Lines keep their numbers.
func decodeText(data []byte) (string, *Error) {
	if len(data) > MaxSize {
		return "", &Error{Message: fmt.Sprintf("larger than %d MiB", MaxSize>>20)}
	}
	text := string(data)
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		text = decodeUTF16(data, binary.LittleEndian)
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		text = decodeUTF16(data, binary.BigEndian)
	}
	text = lineEnds.Replace(strings.TrimLeft(text, "\uFEFF"))
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", &Error{number, "not UTF-8 text; save the file as UTF-8"}
		}
	}
	text = fenced.ReplaceAllString(text, "$1$2")
	return layout.ReplaceAllStringFunc(text, strings.NewReplacer("\u00a0", " ").Replace), nil
}

func decodeUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}
