package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/cmd/windrow/internal/versions"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/store"
)

// storeAction is the work of a command whose first argument is a store. It gets the second argument, or "".
type storeAction func(cmd *cobra.Command, s *store.Store, argument string) error

// withStore completes a command that takes a store, and from least to most arguments in all.
func withStore(cmd *cobra.Command, least, most int, do storeAction) *cobra.Command {
	cmd.Long += "\n\nSTORE is a directory, or a topic as kafka://HOST:PORT/TOPIC."
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most || slices.Contains(args, "") {
			return fmt.Errorf("want: windrow model %s", cmd.Use)
		}
		return nil
	}
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		s, err := store.Open(args[0], storeSchemes...)
		if err != nil {
			return refusal{err}
		}
		defer s.Close()
		if err = do(cmd, s, append(args, "")[1]); errors.Is(err, store.ErrNoVersion) {
			return refusal{err}
		}
		return err
	})
	return cmd
}

// existingState refuses an empty store, which is most often a misspelt one.
func existingState(cmd *cobra.Command, s *store.Store) (store.State, error) {
	state, err := s.State(cmd.Context())
	if err == nil && state.Last == 0 {
		err = refusef("nothing has been published at %s", s)
	}
	return state, err
}

func newListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list STORE [VERSION]",
		Short:   "List a store's versions, or show one",
		Long:    "List the versions in a store, or show one with its folds, offsets and history.\nVERSION is a number, a model_version or \"serving\".",
		Example: "  windrow model list models/fraud\n  windrow model list kafka://localhost:9092/fraud-models serving --json",
	}
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object")
	return withStore(cmd, 1, 2, func(cmd *cobra.Command, s *store.Store, name string) error {
		state, err := existingState(cmd, s)
		if err != nil {
			return err
		}
		listing, write := versions.New(state), versions.Listing.WriteTable
		if name != "" {
			v, err := state.Find(name)
			if err != nil {
				return err
			}
			listing, write = listing.Only(v), versions.Listing.WriteDetails
		}
		if *asJSON {
			write = versions.Listing.WriteJSON
		}
		return write(listing, cmd.OutOrStdout())
	})
}

func newPublishCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "publish STORE MODEL",
		Short: "Add a model to a store",
		Long: `Add MODEL to a store, which is created if need be, and make it serve. A bare model
becomes a bundle. The exit code is 1 if a rollback's hold kept it from serving.`,
		Example: "  windrow model publish models/fraud fraud.windrow --reason 'trained on March'\n" +
			"  windrow model publish kafka://localhost:9092/fraud-models models/fraud@12 --await-approval",
	}
	var settings modelfile.Settings
	reason := addReasonFlag(cmd)
	await := cmd.Flags().Bool("await-approval", false, "only offer it to shadow and canary scoring, until it is promoted")
	keep := cmd.Flags().Uint16("keep", 0, "then drop all but the newest `N` versions of each sort (default: drop none)")
	addLoaderFlags(cmd.Flags(), &settings)
	return withStore(cmd, 2, 2, func(cmd *cobra.Command, s *store.Store, path string) error {
		settings.Path = path
		m, err := loadAsBundle(cmd, settings)
		if err != nil {
			return err
		}
		entry := store.Entry{Verdict: store.Promoted, Reason: *reason}
		if *await {
			entry.Verdict = store.Awaiting
		}
		v, err := s.Publish(cmd.Context(), m, entry, int(*keep))
		switch {
		case err != nil:
			return err
		case v.Status == store.Blocked:
			return fmt.Errorf("published %v, but a rollback holds; to serve it all the same: windrow model promote %s %d", v, s, v.Number)
		case v.Status == store.Awaiting:
			cmd.PrintErrf("Published %v. To serve it: windrow model promote %s %d\n", v, s, v.Number)
		default:
			cmd.PrintErrf("Now serving %v.\n", v)
		}
		return nil
	})
}

func loadAsBundle(cmd *cobra.Command, settings modelfile.Settings) (*model.Model, error) {
	file, err := loadModel(cmd.Context(), settings)
	if err != nil {
		return nil, err
	}
	return file.AsBundle(cmd.CommandPath())
}

func addReasonFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("reason", "", "`TEXT` to keep with the change")
}
