// Command windrow scores and trains tree models on Kafka topics and files. docs/cli.md is its manual.
//
// Data goes to standard output, and logs and progress to standard error. The exit code is 0 on success, 1 for a run
// that failed, and 2 for bad usage or a bad job, when nothing has run.
package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/internal/console"
	"github.com/windrowml/windrow/pipeline"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	// By default a write to a closed pipe kills the process, with no word of what was left unwritten.
	signal.Ignore(syscall.SIGPIPE)
	root := newRootCommand()
	cmd, err := root, chooseLogFormat(root, os.Args[1:])
	if err == nil {
		cmd, err = root.ExecuteC()
	}
	if err != nil {
		os.Exit(report(cmd, err))
	}
}

// failure marks an error from a command's own work. Any other is cobra's, about the command line.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// refusal marks a wrong flag or argument that a command found by itself.
type refusal struct{ error }

func refusef(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// action adapts a command's work for cobra.
func action(do func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := do(cmd, args); err != nil {
			return failure{err}
		}
		return nil
	}
}

// report prints an error and returns its exit code.
func report(cmd *cobra.Command, err error) int {
	code, text := exitUsage, fmt.Sprint("windrow: ", err)
	if _, ok := errors.AsType[*pipeline.JobError](err); ok {
		text = err.Error() // each line starts with its file, as editors expect
	} else if _, refused := errors.AsType[refusal](err); !refused {
		if _, ok := errors.AsType[failure](err); ok {
			code = exitFailed
		} else {
			text += fmt.Sprintf("\nRun %q for usage.", cmd.CommandPath()+" --help")
		}
	}
	if log, ok := cmd.ErrOrStderr().(*console.JSON); ok {
		log.Logger(slog.LevelError).Error(err.Error(), "exit_code", code)
	} else {
		cmd.PrintErrln(text)
	}
	return code
}
