// Command windrow scores and trains tree models on Kafka topics and files. docs/cli.md is its manual.
//
// Data goes to standard output, and logs and progress to standard error. The exit code is 0 on success, 1 for a run
// that failed, and 2 for bad usage or a bad job, when nothing has run.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/pipeline"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	// By default a write to a closed pipe kills the process, with no word of what was left unwritten.
	signal.Ignore(syscall.SIGPIPE)
	cmd, err := newRootCommand().ExecuteC()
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
	stderr := cmd.ErrOrStderr()
	if _, ok := errors.AsType[*pipeline.JobError](err); ok {
		fmt.Fprintln(stderr, err) // each line starts with its file, as editors expect
		return exitUsage
	}
	fmt.Fprintln(stderr, "windrow:", err)
	if _, ok := errors.AsType[refusal](err); ok {
		return exitUsage
	}
	if _, ok := errors.AsType[failure](err); ok {
		return exitFailed
	}
	fmt.Fprintf(stderr, "Run %q for usage.\n", cmd.CommandPath()+" --help")
	return exitUsage
}
