package lines

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// AreObjects reports whether an input that starts so is JSON objects, in any layout, or an array of them.
func AreObjects(head []byte) bool {
	head = bytes.TrimSpace(bytes.TrimPrefix(textOfHead(head), []byte("[")))
	return bytes.HasPrefix(head, []byte("{"))
}

// EachObject is [Each] for JSON that is not in lines. Every value, or item of an outermost array, becomes a line by
// losing the space between its tokens, and its number counts values.
func EachObject(src io.Reader, do func(number int, line []byte) error) error {
	text, err := textOf(src)
	if err != nil {
		return err
	}
	limited := &io.LimitedReader{R: text}
	decoder, inArray := json.NewDecoder(limited), false
	var value json.RawMessage
	var line bytes.Buffer
	for number := 1; ; {
		limited.N = maxLine
		if !decoder.More() || !inArray && nextByte(decoder) == '[' {
			if _, err = decoder.Token(); errors.Is(err, io.EOF) && !inArray && limited.N > 0 {
				return nil
			}
			inArray = !inArray
		} else if err = decoder.Decode(&value); err == nil {
			line.Reset()
			_ = json.Compact(&line, value) // it is valid
			if err := do(number, line.Bytes()); err != nil {
				return err
			}
			number++
		}
		_, isMalformed := errors.AsType[*json.SyntaxError](err)
		switch {
		case err == nil:
		case limited.N == 0:
			return fmt.Errorf("object %d is longer than %d MiB", number, maxLine>>20)
		case isMalformed || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("object %d is malformed JSON, or is cut short", number) // the decoder's own error quotes it
		default:
			return err
		}
	}
}

// nextByte is for a decoder that has just said that it has more.
func nextByte(decoder *json.Decoder) byte {
	var next [1]byte
	_, _ = decoder.Buffered().Read(next[:])
	return next[0]
}
