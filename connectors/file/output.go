package file

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/windrowml/windrow/internal/safefile"
)

// New files and directories get what the umask allows.
const (
	filePerm = 0o666
	dirPerm  = 0o777
)

// streamed is standard output, a pipe or a device.
type streamed struct {
	dst    io.Writer
	opened *os.File // dst, if it is ours to close
	synced *os.File // dst, if it leads to a regular file and offsets are committed on the strength of it
}

func openStream(ctx context.Context, path string, stdout io.Writer, resumes bool) (output, error) {
	s := &streamed{dst: stdout}
	if path != standardStream {
		// A named pipe does not open until it has a reader.
		f, err := abandonable(ctx, func() (*os.File, error) { return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0) })
		if err != nil {
			return nil, err
		}
		s.dst, s.opened = f, f
	}
	if f, ok := s.dst.(*os.File); ok && resumes && isRegular(f) {
		s.synced = f
	}
	return s, nil
}

func (s *streamed) write(ctx context.Context, p []byte) (int, error) {
	return abandonable(ctx, func() (int, error) { return s.dst.Write(p) })
}

func (s *streamed) checkpoint(flush func() error) error {
	if err := flush(); err != nil {
		return err
	}
	return s.finish()
}

func (s *streamed) finish() error {
	if s.synced == nil {
		return nil
	}
	return s.synced.Sync()
}

func (s *streamed) close() error {
	if s.opened == nil {
		return nil
	}
	return s.opened.Close()
}

// replaced is a file that appears only when it is whole.
type replaced struct {
	file             *safefile.Replacement
	logger           *slog.Logger
	wrote, committed bool
}

// openReplaced refuses an existing file if the source resumes: its rows have been committed and will not come again.
func openReplaced(path string, resumes bool, logger *slog.Logger) (output, error) {
	if _, err := os.Stat(path); err == nil && resumes {
		return nil, errors.New("the file exists and its format cannot be appended to; " +
			"the source will not send its rows again, so move it away or choose another path")
	}
	if err := os.MkdirAll(filepath.Dir(path), dirPerm); err != nil {
		return nil, err
	}
	file, err := safefile.Replace(path, filePerm)
	if err != nil {
		return nil, err
	}
	return &replaced{file: file, logger: logger}, nil
}

func (r *replaced) write(_ context.Context, p []byte) (int, error) {
	r.wrote = r.wrote || len(p) > 0
	return r.file.Write(p)
}

func (r *replaced) checkpoint(func() error) error { return nil }

func (r *replaced) finish() error {
	err := r.file.Commit()
	r.committed = err == nil
	return err
}

func (r *replaced) close() error {
	if r.committed {
		return nil
	}
	r.file.Close()
	if !r.wrote {
		return os.Remove(r.file.Name())
	}
	r.logger.Warn("the output is not whole, so it has not taken the file's place", "kept_in", r.file.Name())
	return nil
}
