// Package modelbytes reads a model file whole, within the one size limit for such files.
package modelbytes

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// Limit is the size from which a file is refused.
const Limit = 1<<31 - 1

// ErrTooLarge is the cause for a file that reaches [Limit].
var ErrTooLarge = errors.New("the file is over the limit of 2 GiB")

// Read returns the content of a file, which may be a pipe. Its errors name the path.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var content bytes.Buffer
	info, err := file.Stat()
	if err == nil && info.Size() < Limit {
		content.Grow(int(info.Size()) + bytes.MinRead)
		_, err = content.ReadFrom(io.LimitReader(file, Limit)) // a pipe has no size
	}
	if err == nil && (info.Size() >= Limit || content.Len() == Limit) {
		err = fmt.Errorf("%s: %w", path, ErrTooLarge)
	}
	return content.Bytes(), err
}
