package demo

import (
	"context"
	"io"
	"log/slog"
	"strings"

	"github.com/windrowml/windrow/internal/console"
)

// newLogger shows warnings, but for those of bad records and unseen values: the demo sends them itself, and says so.
func newLogger(w io.Writer) *slog.Logger {
	return slog.New(withoutBadData{console.NewLogger(w, slog.LevelWarn).Handler()})
}

type withoutBadData struct{ slog.Handler }

func (h withoutBadData) WithAttrs(attrs []slog.Attr) slog.Handler {
	return withoutBadData{h.Handler.WithAttrs(attrs)}
}

func (h withoutBadData) Handle(ctx context.Context, record slog.Record) error {
	if strings.HasPrefix(record.Message, "bad record") || record.Message == "bad values" {
		return nil
	}
	return h.Handler.Handle(ctx, record)
}
