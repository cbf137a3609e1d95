package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/gpu"
)

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version, and the kernels that can run here",
		Example: "  windrow version",
		Args:    noArguments(""),
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			cuda := "not built in"
			if gpu.Built {
				cuda = "built in"
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "windrow %s\ngo: %s %s/%s\nkernels: %s\ncuda: %s\n",
				version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, strings.Join(kernel.Available(), ", "), cuda)
			return err
		}),
	}
}

// stampedVersion is set by the linker, for internal/release and the Dockerfile.
var stampedVersion string

// version is the stamped one, or else the tag or commit that the go command recorded.
func version() string {
	if stampedVersion != "" {
		return stampedVersion
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
