package console

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"sync"
)

// JSON stands in for standard error where a program reads it. Whatever is written to it or logged through it comes out
// as one JSON object on each line. It is safe for concurrent use.
type JSON struct {
	out *Console // for its lock

	mu      sync.Mutex
	partial []byte
}

// NewJSON returns one that writes to w.
func NewJSON(w io.Writer) *JSON { return &JSON{out: &Console{out: w}} }

// Logger returns a logger whose durations are seconds.
func (j *JSON) Logger(level slog.Level) *slog.Logger {
	return slog.New(slog.NewJSONHandler(j.out, &slog.HandlerOptions{Level: level, ReplaceAttr: forPrograms}))
}

func forPrograms(_ []string, attr slog.Attr) slog.Attr {
	switch attr.Value.Kind() {
	case slog.KindDuration:
		return slog.Float64(attr.Key, attr.Value.Duration().Seconds())
	case slog.KindAny:
		// Its fields may hold what its text leaves out, such as a password.
		if text, ok := attr.Value.Any().(fmt.Stringer); ok {
			return slog.String(attr.Key, text.String())
		}
	}
	return attr
}

// Write makes each line of plain text a message, once it is whole.
func (j *JSON) Write(text []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.partial = append(j.partial, text...)
	whole := bytes.LastIndexByte(j.partial, '\n') + 1
	for line := range bytes.Lines(j.partial[:whole]) {
		if line = bytes.TrimRight(line, " \r\n"); len(line) > 0 {
			j.Logger(slog.LevelInfo).Info(string(line))
		}
	}
	j.partial = j.partial[whole:]
	return len(text), nil
}
