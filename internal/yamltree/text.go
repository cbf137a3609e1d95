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

// strayNonBreakingSpace finds one in the indentation or after a key, where YAML would take it for text.
var strayNonBreakingSpace = regexp.MustCompile(`^ *([\w.-]+:)?\x{A0}`)

// decodeText undoes what editors add: a byte-order mark, UTF-16, and other line ends.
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
		if strayNonBreakingSpace.MatchString(line) {
			return "", &Error{number, "a non-breaking space, as copied from a web page; use a plain space"}
		}
	}
	return text, nil
}

func decodeUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}
