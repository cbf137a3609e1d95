package main

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/internal/httpserver"
)

const listenVariable = "WINDROW_LISTEN"

// listenFlags are those of the commands that answer over HTTP.
type listenFlags struct {
	address, fallback, tokenFile string
	pprof                        bool
}

// add declares them. With no fallback for the address, the command does not listen unless it is told to.
func (f *listenFlags) add(cmd *cobra.Command, fallback, purpose string) {
	f.fallback = fallback
	flags := cmd.Flags()
	flags.StringVar(&f.address, "listen", "", fmt.Sprintf("%s at `HOST:PORT`; with no host, on loopback (default: $%s, or else %s)",
		purpose, listenVariable, cmp.Or(fallback, "nowhere")))
	flags.StringVar(&f.tokenFile, "token-file", "", "ask all but probes for the bearer token in `FILE` (default: $"+httpserver.TokenVariable+", or else none)")
	flags.BoolVar(&f.pprof, "pprof", false, "also serve Go's profiles, under /debug/pprof/")
}

// open binds the port, or returns nil if there is none to bind. A timeout of zero is the server's default.
func (f *listenFlags) open(log *slog.Logger, timeout time.Duration) (*httpserver.Server, error) {
	address := cmp.Or(f.address, os.Getenv(listenVariable), f.fallback)
	if address == "" {
		if f.pprof || f.tokenFile != "" {
			return nil, refusef("--pprof and --token-file need --listen")
		}
		return nil, nil
	}
	if _, err := httpserver.Address(address); err != nil {
		return nil, refusef("%s %w", settingName(f.address, "listen", listenVariable), err)
	}
	token, err := httpserver.ReadToken(f.tokenFile)
	if err != nil {
		return nil, refusal{err}
	}
	return httpserver.Listen(httpserver.Config{Listen: address, Token: token, Timeout: timeout, Log: log})
}
