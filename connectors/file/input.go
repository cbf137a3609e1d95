package file

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// input is where a source's bytes come from: a regular file, which can be read again, or a stream, which cannot.
type input struct {
	path string
	name string // for messages and dead letters
	size int64  // of a regular file, for progress

	stream     *streamReader
	redirected *io.SectionReader // standard input, if the shell connected it to a regular file
	file       *os.File
}

func newInput(path string, stdin io.Reader) (*input, error) {
	if path == standardStream {
		return standardInput(stdin), nil
	}
	in := &input{path: path, name: path}
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, in.wrap(err)
	case info.IsDir():
		return nil, fmt.Errorf("%s is a directory, not a file", path)
	case !info.Mode().IsRegular():
		in.stream = newStreamReader(func() (io.ReadCloser, error) { return os.Open(path) })
	default:
		in.size = info.Size()
	}
	return in, nil
}

func standardInput(stdin io.Reader) *input {
	in := &input{name: "standard input"}
	if f, ok := stdin.(*os.File); ok && isRegular(f) {
		start, startErr := f.Seek(0, io.SeekCurrent)
		end, endErr := f.Seek(0, io.SeekEnd)
		if startErr == nil && endErr == nil {
			in.size = end - start
			in.redirected = io.NewSectionReader(f, start, in.size)
			return in
		}
	}
	in.stream = newStreamReader(func() (io.ReadCloser, error) { return io.NopCloser(stdin), nil })
	return in
}

func isRegular(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Mode().IsRegular()
}

func (in *input) rereadable() bool { return in.stream == nil }

// open starts at the beginning, unless the input is a stream.
func (in *input) open() (_ io.Reader, err error) {
	switch {
	case in.stream != nil:
		return in.stream, nil
	case in.redirected != nil:
		return io.NewSectionReader(in.redirected, 0, in.size), nil
	}
	in.file, err = os.Open(in.path)
	return in.file, err
}

func (in *input) close() {
	if in.file != nil {
		in.file.Close()
		in.file = nil
	}
}

func (in *input) wrap(err error) error { return nameError(in.name, err) }

// nameError puts the name first, and says it only once.
func nameError(name string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == name {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}
