package main

import (
	"cmp"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/windrowml/windrow/internal/console"
)

const (
	logFormatFlag     = "log-format"
	logFormatVariable = "WINDROW_LOG_FORMAT"
)

func addLogFormatFlag(flags *pflag.FlagSet) *string {
	return flags.String(logFormatFlag, "", "write standard error in `FORMAT`: text or json (default: $"+logFormatVariable+", or else text)")
}

// chooseLogFormat reads its flag ahead of the others, so that an error in those is in the right format too.
func chooseLogFormat(root *cobra.Command, args []string) error {
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		return nil // the value may be half typed
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	flags.BoolP("help", "h", false, "") // which would end the parsing
	flag := addLogFormatFlag(flags)
	_ = flags.Parse(args) // the command's own parsing reports it
	switch format := cmp.Or(*flag, os.Getenv(logFormatVariable), "text"); strings.ToLower(format) {
	case "text":
	case "json":
		stderr := console.NewJSON(root.ErrOrStderr())
		root.SetErr(stderr)
		slog.SetDefault(stderr.Logger(slog.LevelInfo)) // for libraries
	default:
		return refusef("%s must be text or json, not %q", settingName(*flag, logFormatFlag, logFormatVariable), format)
	}
	return nil
}

// settingName says where a setting came from.
func settingName(flagValue, flag, variable string) string {
	if flagValue == "" {
		return variable
	}
	return "--" + flag
}
