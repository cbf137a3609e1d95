package main

import (
	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/model/store"
)

// decision adapts a change that a person makes, for a reason, to a store that exists.
func decision(cmd *cobra.Command, do func(s *store.Store, before store.State, name, reason string) error) storeAction {
	reason := addReasonFlag(cmd)
	return func(cmd *cobra.Command, s *store.Store, name string) error {
		before, err := existingState(cmd, s)
		if err != nil {
			return err
		}
		return do(s, before, name, *reason)
	}
}

func newPromoteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "promote STORE VERSION",
		Short:   "Make a version serve",
		Long:    "Make a version serve, such as one that awaits approval. VERSION is a number or a\nmodel_version. A rollback's hold stays in place.",
		Example: "  windrow model promote models/fraud 12 --reason 'the canary looked good'",
	}
	return withStore(cmd, 2, 2, decision(cmd, func(s *store.Store, before store.State, name, reason string) error {
		v, err := s.Promote(cmd.Context(), name, reason)
		if err != nil {
			return err
		}
		if cmd.PrintErrf("Now serving %v.\n", v); before.Hold != nil {
			cmd.PrintErrf("A rollback still holds, until: windrow model release %s\n", s)
		}
		return nil
	}))
}

func newRejectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "reject STORE VERSION",
		Short:   "Turn down a version that awaits approval",
		Long:    "Turn down a version that has not served, and so end its shadow or canary scoring.",
		Example: "  windrow model reject models/fraud 12 --reason 'too many false alarms'",
	}
	return withStore(cmd, 2, 2, decision(cmd, func(s *store.Store, _ store.State, name, reason string) error {
		v, err := s.Reject(cmd.Context(), name, reason)
		if err == nil {
			cmd.PrintErrf("Rejected %v.\n", v)
		}
		return err
	}))
}

func newRollbackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback STORE [VERSION]",
		Short: "Go back to an earlier version, and hold it",
		Long: `Serve the previous version, or another that has served, and hold it: no trainer
replaces it until "windrow model release". VERSION "serving" only sets the hold.`,
		Example: "  windrow model rollback models/fraud --reason 'the labels were wrong'",
	}
	return withStore(cmd, 1, 2, decision(cmd, func(s *store.Store, _ store.State, name, reason string) error {
		v, err := s.Rollback(cmd.Context(), name, reason)
		if err == nil {
			cmd.PrintErrf("Now serving %v, which holds until: windrow model release %s\n", v, s)
		}
		return err
	}))
}

func newReleaseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "release STORE",
		Short:   "End the hold of a rollback",
		Long:    "Let trainers replace the serving version again. Versions that the hold blocked\nstay as they are.",
		Example: "  windrow model release models/fraud",
	}
	return withStore(cmd, 1, 1, decision(cmd, func(s *store.Store, _ store.State, _, reason string) error {
		held, err := s.Release(cmd.Context(), reason)
		if held {
			cmd.PrintErrln("Released. The next version that is promoted will serve.")
		} else if err == nil {
			cmd.PrintErrln("No rollback was holding.")
		}
		return err
	}))
}
