package main

import (
	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/gpu"
)

func newGPUCheckCommand() *cobra.Command {
	var options gpu.Options
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Compare a GPU with the CPU, and measure both",
		Long: `Score and train generated models on a GPU and on the CPU, fail if any bit differs,
and print the throughput of both. It needs the CUDA build and no other file.`,
		Example: "  windrow gpu check\n  windrow gpu check --gpu 1",
		Args:    noArguments(""),
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			if options.Device < 0 {
				return refusef("--gpu must be at least 0")
			}
			return gpu.Check(cmd.Context(), cmd.OutOrStdout(), options)
		}),
	}
	cmd.Flags().IntVar(&options.Device, "gpu", 0, "`INDEX` of the GPU, among those that are visible")
	return cmd
}
