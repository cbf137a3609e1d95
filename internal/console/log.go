package console

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/internal/phrase"
)

// NewLogger returns a logger for a person at a prompt: "warning: message (key=value)", with no time. It leaves out
// the attributes with the hidden keys.
func NewLogger(w io.Writer, level slog.Level, hidden ...string) *slog.Logger {
	return slog.New(handler{out: w, level: level, hidden: hidden})
}

type handler struct {
	out    io.Writer
	level  slog.Level
	hidden []string
	group  string
	attrs  []string
}

func (h handler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h handler) WithGroup(name string) slog.Handler {
	h.group += name + "."
	return h
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		h.add(attr)
	}
	return h
}

func (h *handler) add(attr slog.Attr) bool {
	if !slices.Contains(h.hidden, attr.Key) {
		value := phrase.Text(attr.Value.Resolve().String())
		if strings.Contains(value, " ") && !strings.Contains(value, `"`) {
			value = strconv.Quote(value)
		}
		h.attrs = append(slices.Clip(h.attrs), h.group+attr.Key+"="+value)
	}
	return true
}

func (h handler) Handle(_ context.Context, record slog.Record) error {
	line := phrase.Text(record.Message)
	switch {
	case record.Level >= slog.LevelError:
		line = "error: " + line
	case record.Level >= slog.LevelWarn:
		line = "warning: " + line
	}
	if record.Attrs(h.add); len(h.attrs) > 0 {
		line += " (" + strings.Join(h.attrs, " ") + ")"
	}
	_, err := io.WriteString(h.out, line+"\n")
	return err
}
