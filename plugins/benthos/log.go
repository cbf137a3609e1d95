package benthos

import (
	"context"
	"log/slog"

	"github.com/redpanda-data/benthos/v4/public/service"
)

// logHandler sends Windrow's logs to Benthos's logger, which chooses the level and the format.
type logHandler struct {
	logger *service.Logger
	group  string // goes before each key
}

func (logHandler) Enabled(context.Context, slog.Level) bool { return true }

func (h logHandler) Handle(_ context.Context, record slog.Record) error {
	record.Attrs(func(attr slog.Attr) bool {
		h = h.with(attr)
		return true
	})
	switch {
	case record.Level >= slog.LevelError:
		h.logger.Error(record.Message)
	case record.Level >= slog.LevelWarn:
		h.logger.Warn(record.Message)
	case record.Level >= slog.LevelInfo:
		h.logger.Info(record.Message)
	default:
		h.logger.Debug(record.Message)
	}
	return nil
}

func (h logHandler) with(attr slog.Attr) logHandler {
	h.logger = h.logger.With(h.group+attr.Key, attr.Value.Resolve().String())
	return h
}

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		h = h.with(attr)
	}
	return h
}

func (h logHandler) WithGroup(name string) slog.Handler {
	h.group += name + "."
	return h
}
