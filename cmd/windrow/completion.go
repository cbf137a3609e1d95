package main

import (
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/windrowml/windrow/cmd/windrow/internal/topic"
	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/pipeline"
)

var completionScripts = map[string]func(root *cobra.Command, w io.Writer) error{
	"bash":       func(root *cobra.Command, w io.Writer) error { return root.GenBashCompletionV2(w, true) },
	"fish":       func(root *cobra.Command, w io.Writer) error { return root.GenFishCompletion(w, true) },
	"powershell": (*cobra.Command).GenPowerShellCompletionWithDesc,
	"zsh":        (*cobra.Command).GenZshCompletion,
}

// newCompletionCommand stands in for cobra's, which would exit with 0 on a misspelt shell.
func newCompletionCommand() *cobra.Command {
	shells := slices.Sorted(maps.Keys(completionScripts))
	return &cobra.Command{
		Use:   "completion " + strings.Join(shells, "|"),
		Short: "Print a script that completes commands, flags and their values in a shell",
		Example: `  source <(windrow completion bash)
  source <(windrow completion zsh)
  windrow completion fish | source
  windrow completion powershell | Out-String | Invoke-Expression`,
		Args: oneArgument("shell"), ValidArgs: shells,
		RunE: action(func(cmd *cobra.Command, args []string) error {
			if write, ok := completionScripts[args[0]]; ok {
				return write(cmd.Root(), cmd.OutOrStdout())
			}
			return refusef("the shell must be one of %s, not %q%s", strings.Join(shells, ", "), args[0], suggest.Hint(args[0], shells))
		}),
	}
}

// quietCompletion drops the note with which cobra ends an answer, since PowerShell can let it through to the prompt.
func quietCompletion(cmd *cobra.Command, _ []string) {
	if cmd.Name() == cobra.ShellCompRequestCmd {
		cmd.Root().SetErr(io.Discard)
	}
}

// flagChoices are the values of flags, in whichever command.
var flagChoices = map[string][]string{
	"emit":          {"prediction", "margin", "label", "leaves", "contributions", "reasons", "reason_contributions", "model_version"},
	"for":           {"trees", "linear"},
	"format":        {"json", "csv", "tsv", "arrow", "arrow_file", "parquet"},
	"log-format":    {"text", "json"},
	"log-level":     {"debug", "info", "warn", "error"},
	"on-error":      {"fail", "skip"},
	"output-format": {"json", "csv", "tsv", "arrow", "arrow_file", "parquet"},
	"rounds":        {"best", "all"},
	"split":         {"shuffled", "stratified", "grouped", "forward"},
	"start":         {"earliest", "latest"},
	"with":          topic.Parts(),
}

// flagSettings name the node and the setting whose choices a flag has.
var flagSettings = map[string][2]string{
	"date-order":        {"file_source", "date_order"},
	"device":            {"score", "device"},
	"infer-from":        {"file_source", "infer_from"},
	"kernel":            {"score", "kernel"},
	"reasons-direction": {"score", "reasons_direction"},
	"task":              {"train", "task"},
	"value-format":      {"kafka_source", "format"},
	"zeros":             {"score", "zeros"},
}

var (
	yamlFiles = []string{"yaml", "yml"}
	dataFiles = []string{"csv", "tsv", "txt", "json", "jsonl", "ndjson", "parquet", "arrow", "arrows", "feather", "gz", "zst"}
	// extensions are by a flag's name, or by an argument's in the usage line. A model's file may have any.
	extensions = map[string][]string{
		"JOB.yaml": yamlFiles, "FILE|DIRECTORY": yamlFiles, "RECIPE": yamlFiles, "job": yamlFiles, "recipe": yamlFiles,
		"INPUT": dataFiles, "input": dataFiles, "columns-from": dataFiles,
		"SUBJECT|FILE": {"avsc", "proto", "json"}, "categories": {"json"},
	}
)

// addCompletions says what each flag and argument of a command, and of those under it, can be.
func addCompletions(cmd *cobra.Command) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if placeholder, _ := pflag.UnquoteUsage(flag); flag.NoOptDefVal == "" {
			cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag.Name, completeFlag(flag, placeholder)))
		}
	})
	if cmd.ValidArgs == nil && cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = completeArgument
	}
	for _, child := range cmd.Commands() {
		addCompletions(child)
	}
}

func completeFlag(flag *pflag.Flag, placeholder string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (words []string, _ cobra.ShellCompDirective) {
		if extensions[flag.Name] != nil {
			return extensions[flag.Name], cobra.ShellCompDirectiveFilterFileExt
		}
		var earlier string // of a list
		if _, isList := flag.Value.(pflag.SliceValue); isList {
			earlier = typed[:strings.LastIndexByte(typed, ',')+1]
		}
		for _, choice := range choicesOf(flag.Name) {
			if strings.HasPrefix(earlier+choice, typed) {
				words = append(words, earlier+choice)
			}
		}
		return words, directiveFor(placeholder)
	}
}

func choicesOf(flag string) []string {
	setting, ok := flagSettings[flag]
	if !ok {
		return flagChoices[flag]
	}
	registry, err := newRegistry()
	if err != nil {
		return nil
	}
	kinds := registry.Kinds()
	fields := kinds[slices.IndexFunc(kinds, func(k pipeline.Kind) bool { return k.Name == setting[0] })].Fields
	return fields[slices.IndexFunc(fields, func(f pipeline.Field) bool { return f.Name == setting[1] })].Choices
}

func directiveFor(placeholder string) cobra.ShellCompDirective {
	switch placeholder {
	case "FILE", "TRANSFORM":
		return cobra.ShellCompDirectiveDefault
	case "DIR", "STORE":
		return cobra.ShellCompDirectiveFilterDirs
	}
	return cobra.ShellCompDirectiveNoFileComp
}

// completeArgument goes by the usage line, where a word that follows a flag is its value.
func completeArgument(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	words, place := strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(cmd.Use)), len(args)
	for i := 1; i < len(words); i++ {
		name, repeats := strings.CutSuffix(words[i], "...")
		if name == "flags" || name[0] == '-' || words[i-1][0] == '-' {
			continue
		}
		switch place--; {
		case place >= 0 && !repeats:
		case extensions[name] != nil:
			return extensions[name], cobra.ShellCompDirectiveFilterFileExt
		case name == "MODEL":
			return nil, cobra.ShellCompDirectiveDefault
		default:
			return nil, directiveFor(name)
		}
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}
