// Package lines reads text whose lines, or JSON objects, are messages, and leaves their content as it is.
package lines

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// HeadSize is how much of an input [AreJSON] and [AreObjects] need.
const HeadSize = 64 << 10

const maxLine = 64 << 20

// textOf undoes compression, UTF-16 and a byte-order mark.
func textOf(src io.Reader) (_ io.Reader, err error) {
	buffered := bufio.NewReaderSize(src, HeadSize)
	src = buffered
	switch magic, _ := buffered.Peek(2); string(magic) {
	case "\x1f\x8b":
		src, err = gzip.NewReader(src)
	case "\x28\xb5": // only now is more awaited, as a pipe's first line may be short
		if magic, _ = buffered.Peek(4); string(magic) == "\x28\xb5\x2f\xfd" {
			src, err = zstd.NewReader(src, zstd.WithDecoderConcurrency(1)) // which then has nothing to close
		}
	}
	return transform.NewReader(src, unicode.BOMOverride(transform.Nop)), err
}

// Each calls do with every line that is not blank, and its number. The line has no line end, and is borrowed.
func Each(src io.Reader, do func(number int, line []byte) error) error {
	text, err := textOf(src)
	if err != nil {
		return err
	}
	scanner, number := bufio.NewScanner(text), 1
	scanner.Buffer(make([]byte, HeadSize), maxLine)
	for ; scanner.Scan(); number++ {
		// Files that were joined have a mark where each began.
		if line := bytes.TrimPrefix(scanner.Bytes(), []byte("\uFEFF")); len(bytes.TrimSpace(line)) > 0 {
			if err := do(number, line); err != nil {
				return err
			}
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than %d MiB", number, maxLine>>20)
	}
	return scanner.Err()
}

func textOfHead(head []byte) []byte {
	text, err := textOf(bytes.NewReader(head))
	if err != nil {
		return nil
	}
	head, _ = io.ReadAll(io.LimitReader(text, HeadSize)) // a head may break off anywhere
	return bytes.TrimSpace(head)
}

// AreJSON reports whether an input that starts so is meant to have one JSON object on each line, even a malformed one.
func AreJSON(head []byte) bool {
	head = textOfHead(head)
	first, _, _ := bytes.Cut(head, []byte("\n"))
	if !bytes.HasPrefix(first, []byte("{")) {
		return false
	}
	var object json.RawMessage
	if err := json.NewDecoder(bytes.NewReader(head)).Decode(&object); err != nil {
		return len(bytes.TrimSpace(first)) > 1 // a lone brace starts an indented object
	}
	// An object may be indented, or share its line with others.
	return len(object) == len(bytes.TrimSpace(first))
}
