package main

import (
	"context"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/connectors/broker"
	"github.com/windrowml/windrow/internal/registry/server"
)

func newBrokerCommand() *cobra.Command {
	var config broker.Config
	var registryAddress string
	cmd := &cobra.Command{
		Use:   "broker",
		Short: "Run a Kafka-compatible broker, for trying things out",
		Long: `Run the embedded broker until it is interrupted. It prints its address once it
accepts connections, and creates topics on first use.

It keeps messages in memory and asks for no credentials: it is no place for data
that matters.`,
		Example: "  windrow broker --listen localhost:9092 &\n  windrow produce --topic payments payments.jsonl",
		Args:    noArguments(""),
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			if _, _, err := net.SplitHostPort(config.Listen); err != nil {
				return refusef("--listen must be HOST:PORT, such as localhost:9092, not %q", config.Listen)
			}
			if _, _, err := net.SplitHostPort(registryAddress); err != nil && registryAddress != "" {
				return refusef("--registry must be HOST:PORT, such as localhost:8081, not %q", registryAddress)
			}
			if config.Partitions < 1 || config.RetentionBytes < 0 {
				return refusef("--partitions must be at least 1, and --retention-bytes at least 0")
			}
			return interruptible(cmd.Context(), func(_ context.Context, stop <-chan struct{}) error {
				b, err := broker.Start(config)
				if err != nil {
					return err
				}
				defer b.Close()
				greeting := fmt.Sprintln("listening on", b.Addr())
				if registryAddress != "" {
					url, stopRegistry, err := server.Listen(registryAddress)
					if err != nil {
						return err
					}
					defer stopRegistry()
					greeting += fmt.Sprintln("schema registry at", url)
				}
				if _, err := fmt.Fprint(cmd.OutOrStdout(), greeting); err != nil {
					return err
				}
				<-stop
				return nil
			})
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&config.Listen, "listen", "127.0.0.1:9092", "`HOST:PORT` to listen on; port 0 picks a free one")
	flags.StringVar(&registryAddress, "registry", "", "also serve a schema registry, in memory, at `HOST:PORT`")
	flags.IntVar(&config.Partitions, "partitions", broker.DefaultPartitions, "give each new topic `N` partitions")
	flags.Int64Var(&config.RetentionBytes, "retention-bytes", 0, "drop a partition's oldest messages, read or not, beyond `N` bytes (default: keep all)")
	return cmd
}
