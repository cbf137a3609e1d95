package main

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/windrowml/windrow/internal/suggest"
)

func newRootCommand() *cobra.Command {
	root := newGroup("windrow", "Windrow scores and trains tree models on Kafka topics and files.",
		newDemoCommand(), newScoreCommand(), newServeCommand(), newInitCommand(), newLintCommand(), newPlanCommand(), newTestCommand(), newRunCommand(),
		newRecipeCommand(),
		newTrainCommand(), newBacktestCommand(), newTransformCommand(),
		newBrokerCommand(), newProduceCommand(), newConsumeCommand(), newGenerateCommand(), newSchemaCommand(),
		newGroup("model", "Look at a model, make another file of it, or manage a store of versions",
			newInspectCommand(), newBundleCommand(), newExportCommand(),
			newListCommand(), newPublishCommand(), newPromoteCommand(), newRejectCommand(), newRollbackCommand(), newReleaseCommand()),
		newGroup("gpu", "Try a GPU out", newGPUCheckCommand()),
		newCompletionCommand(), newVersionCommand())
	root.Example = `  windrow demo
  windrow score --model fraud.json --keep id payments.csv
  windrow init fraud.json -o job.yaml && windrow run job.yaml`
	root.Version = version()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.CompletionOptions.DisableDefaultCmd = true
	root.SetFlagErrorFunc(suggestFlag)
	root.PersistentFlags().TextVar(new(slog.Level), logLevelFlag, slog.LevelInfo,
		"least `LEVEL` to log: debug, info, warn or error; above info, progress is hidden too")
	addLogFormatFlag(root.PersistentFlags())
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = knownCommand
	}
	addCompletions(root)
	root.PersistentPreRun = quietCompletion
	return root
}

// knownCommand refuses help on a command that does not exist.
func knownCommand(help *cobra.Command, path []string) error {
	cmd, rest, err := help.Root().Find(path)
	if err == nil && cmd.HasSubCommands() {
		return cmd.ValidateArgs(rest)
	}
	return err
}

// newGroup returns a command that only holds others. Left to itself, cobra would exit with 0 on a misspelt one.
func newGroup(name, summary string, commands ...*cobra.Command) *cobra.Command {
	names := make([]string, len(commands))
	for i, command := range commands {
		names[i] = command.Name()
	}
	group := &cobra.Command{
		Use: name, Short: summary, DisableFlagsInUseLine: true,
		// The flags after a misspelt command are unknown too, and must not take the blame.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			return fmt.Errorf("unknown command %q%s", args[0], suggest.Hint(args[0], names))
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			cmd.PrintErrf("%s\n\n%s\n", summary, cmd.UsageString())
			return refusef("name a command: %s", strings.Join(names, ", "))
		},
	}
	group.AddCommand(commands...)
	return group
}

func suggestFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	return fmt.Errorf("%w%s", err, suggest.Hint("--"+unknown.GetSpecifiedName(), names))
}

// oneArgument names the argument that is missing, which cobra.ExactArgs does not.
func oneArgument(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one %s, but got %d", cmd.Name(), what, len(args))
		}
		return nil
	}
}

// noArguments stands in for cobra.NoArgs, which takes an argument for an unknown command. Advice ends its error.
func noArguments(advice string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("%s takes no arguments%s", cmd.Name(), advice)
		}
		return nil
	}
}
