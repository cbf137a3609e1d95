package compat

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Commands lists a command with its flags and subcommands, except those that are hidden.
func Commands(cmd *cobra.Command) []Fact {
	var f facts
	command := f.add("%s is a command", cmd.CommandPath())
	for _, alias := range cmd.Aliases {
		f.add("%s is also called %s", cmd.CommandPath(), alias)
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden && flag.Deprecated == "" {
			return
		}
		name := cmd.CommandPath() + " --" + flag.Name
		f.add("%s is %s, by default %q", name, flag.Value.Type(), flag.DefValue)
		if flag.Shorthand != "" {
			f.add("%s is also -%s", name, flag.Shorthand)
		}
		if flag.NoOptDefVal != "" && flag.Value.Type() != "bool" {
			f.add("%s alone means %q", name, flag.NoOptDefVal)
		}
		if cmd.HasSubCommands() && cmd.PersistentFlags().Lookup(flag.Name) != nil {
			f.add("%s is inherited", name)
		}
		if _, required := flag.Annotations[cobra.BashCompOneRequiredFlag]; required {
			f.narrow(command, "%s%s", name, requiredSuffix)
		}
	})
	for _, child := range cmd.Commands() {
		if !child.Hidden {
			f = append(f, Commands(child)...)
		}
	}
	return f
}
