package container

import (
	"bytes"
	"errors"
	"strings"
)

// mangledMagics are what tools that take the file for text make of its first bytes.
var mangledMagics = []struct{ start, cause string }{
	{"\x89WINDROW\n\x1a\n", "its line endings were converted to LF"},
	{"\x89WINDROW\r\n\x1a\r\n", "its line endings were converted to CRLF"},
	{"\x89WINDROW\r\r\n\x1a\r\n", "its line endings were converted to CRLF"},
	{"\ufffdWINDROW", "it was converted to UTF-8"},
	{"\u0089WINDROW", "it was converted to UTF-8"},
	{"\u2030WINDROW", "it was converted to UTF-8"},
}

// Is reports whether data is meant to be a bundle, even if it is cut short or damaged at its start.
func Is(data []byte) bool {
	if len(data) < len(magic) {
		return len(data) > 0 && strings.HasPrefix(magic, string(data))
	}
	wrong := 0
	for i := range len(magic) {
		if data[i] != magic[i] {
			wrong++
		}
	}
	return wrong <= 2 || mangling(data) != ""
}

func mangling(data []byte) string {
	for _, m := range mangledMagics {
		if bytes.HasPrefix(data, []byte(m.start)) {
			return m.cause
		}
	}
	return ""
}

func checkMagic(data []byte) error {
	if cause := mangling(data); cause != "" {
		return errors.New("the bundle was handled as text, as its header shows: " + cause +
			"; copy it again in binary mode, and in Git mark *.windrow as binary")
	}
	if !Is(data) {
		return errors.New("this is not a bundle")
	}
	return nil // the header's checksum finds any other damage
}
