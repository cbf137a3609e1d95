package main

import (
	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/internal/demo/payments"
)

func newGenerateCommand() *cobra.Command {
	var rows int
	var firstID int64
	var newFraud bool
	cmd := &cobra.Command{
		Use:   "generate",
		Short: "Print made-up card payments as CSV, to try things on",
		Long: `Print made-up card payments as CSV. About 2% have 1 in the column fraud. The same
flags give the same rows, and another --first-id gives other rows.`,
		Example: "  windrow generate > history.csv\n  windrow generate --first-id 100000 --new-fraud > later.csv",
		Args:    noArguments(""),
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			if rows < 0 || firstID < 0 || firstID+int64(rows) < 0 {
				return refusef("--rows and --first-id must be at least 0, and their sum must fit in 63 bits")
			}
			generator := payments.NewGenerator(uint64(firstID))
			if newFraud {
				generator.Shift()
			}
			return generator.WriteCSV(cmd.OutOrStdout(), rows, firstID)
		}),
	}
	flags := cmd.Flags()
	flags.IntVar(&rows, "rows", 20000, "print `N` payments")
	flags.Int64Var(&firstID, "first-id", 1, "count ids up from `N`")
	flags.BoolVar(&newFraud, "new-fraud", false, "make the frauds small purchases nearby, in place of large ones far from home")
	return cmd
}
