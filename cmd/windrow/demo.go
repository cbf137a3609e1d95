package main

import (
	"context"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/internal/demo"
	"github.com/windrowml/windrow/internal/httpserver"
	"github.com/windrowml/windrow/internal/operate"
)

// usualDemoPort stays the same where it can, so that a tab that is left open finds the next demo.
const usualDemoPort = "8750"

func newDemoCommand() *cobra.Command {
	var options demo.Options
	var printJob bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch a live job score payments, meet a new fraud and learn it",
		Long: `Start the embedded broker, produce generated payments and their outcomes, and run
a YAML job that scores, learns and monitors. The pattern of fraud then changes:
quality drops, a better model is promoted, and quality recovers. The demo needs
no other file, prints the address of the job's live page, ends by itself, and
fails unless every payment came out.`,
		Example: "  windrow demo\n  windrow demo --rate 0 --duration 30s",
		Args:    noArguments(""),
		RunE: action(func(cmd *cobra.Command, _ []string) (err error) {
			if options.Out = cmd.OutOrStdout(); printJob {
				_, err = io.WriteString(options.Out, demo.Job)
				return err
			}
			if options.Duration <= 0 || options.Rate < 0 {
				return refusef("--duration must be above 0, and --rate at least 0")
			}
			if options.Registry, err = newRegistry(); err != nil {
				return err
			}
			server, err := listenForDemo()
			if err != nil {
				return err
			}
			observed, stopServing := operate.ServeJob(cmd.Context(), server, version(), false)
			defer stopServing()
			options.Page = server.URL()
			return interruptible(observed, func(ctx context.Context, stop <-chan struct{}) error {
				options.Stop = stop
				return demo.Run(ctx, options)
			})
		}),
	}
	flags := cmd.Flags()
	flags.DurationVar(&options.Duration, "duration", 36*time.Second, "produce payments for this `TIME`")
	flags.IntVar(&options.Rate, "rate", 5000, "produce `N` payments a second; 0 is as many as the machine can take")
	flags.BoolVar(&printJob, "job", false, "print the demo's job file and exit")
	return cmd
}

// listenForDemo binds loopback. It asks for no token, as the demo's data is made up.
func listenForDemo() (*httpserver.Server, error) {
	server, err := httpserver.Listen(httpserver.Config{Listen: usualDemoPort})
	if err != nil {
		return httpserver.Listen(httpserver.Config{Listen: "0"})
	}
	return server, nil
}
