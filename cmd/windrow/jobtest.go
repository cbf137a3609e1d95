package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/cmd/windrow/internal/jobtest"
	"github.com/windrowml/windrow/internal/phrase"
)

func newTestCommand() *cobra.Command {
	var tester jobtest.Runner
	var pattern string
	cmd := &cobra.Command{
		Use:   "test [FILE|DIRECTORY]...",
		Short: "Run jobs on given rows, and compare their output",
		Long: `Run the cases of each test file, and of every *.test.yaml in each directory, by
default this one. Nothing is dialled, and no job's files or state are touched.

job.test.yaml tests job.yaml, like this:

  cases:
    a large payment is suspicious:
      given:
        payments: [{id: 1, amount: 900}, 'not JSON']
      expect:
        out: [{id: 1, prediction: 0.97}]
        rejected: rejected.jsonl`,
		Example: "  windrow test\n  windrow test job.test.yaml --run 'large payment' --update",
		RunE: action(func(cmd *cobra.Command, args []string) error {
			r, err := newRunner(cmd)
			if err != nil {
				return err
			}
			cases, err := loadCases(args, pattern)
			if err != nil {
				return err
			}
			if tester.Registry, tester.Log = r.registry, r.log; r.level > slog.LevelDebug {
				tester.Log = slog.New(slog.DiscardHandler)
			}
			return interruptible(cmd.Context(), func(ctx context.Context, stop <-chan struct{}) error {
				return runCases(ctx, cmd, tester, cases, stop)
			})
		}),
	}
	cmd.Flags().StringVar(&pattern, "run", "", "run only the cases whose names match `REGEXP`")
	cmd.Flags().BoolVar(&tester.Update, "update", false, "record the output in the .jsonl files that are expected")
	return cmd
}

func loadCases(paths []string, pattern string) (cases []jobtest.Case, _ error) {
	chosen, err := regexp.Compile(pattern)
	if err != nil {
		return nil, refusef("--run: %w", err)
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	var problems []error
	for _, path := range paths {
		files, err := findTestFiles(path)
		if err != nil {
			return nil, refusal{err}
		}
		for _, file := range files {
			more, err := jobtest.Load(file)
			cases, problems = append(cases, more...), append(problems, err)
		}
	}
	cases = slices.DeleteFunc(cases, func(c jobtest.Case) bool { return !chosen.MatchString(c.Name) })
	if err := errors.Join(problems...); err != nil || len(cases) > 0 {
		return cases, err
	}
	return nil, refusef("--run matches no case")
}

// findTestFiles passes over hidden directories.
func findTestFiles(root string) (files []string, err error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, nil //nolint:nilerr // loading it tells why not
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !entry.IsDir() && jobtest.IsTestFile(name):
			files = append(files, filepath.Join(root, name))
		}
		return err
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("no file under %s is named like JOB.test.yaml", root)
	}
	return files, err
}

// runCases goes on past a case that cannot be run, which then decides the exit code.
func runCases(ctx context.Context, cmd *cobra.Command, tester jobtest.Runner, cases []jobtest.Case, stop <-chan struct{}) error {
	out, failed := cmd.OutOrStdout(), 0
	var problems []error
	for _, c := range cases {
		select {
		case <-stop:
			return errors.New("stopped before the last case")
		default:
		}
		result, err := tester.Run(ctx, &c)
		verdict := "ok  "
		if problems = append(problems, err); err != nil || len(result.Differences) > 0 {
			verdict = "FAIL"
			failed++
		}
		fmt.Fprintf(out, "%s %s: %s\n", verdict, c.File, phrase.Text(c.Name))
		for _, path := range result.Recorded {
			fmt.Fprintln(out, "     recorded", path)
		}
		for _, doubt := range result.Doubts {
			fmt.Fprintln(out, "     warning:", doubt)
		}
		for _, difference := range result.Differences {
			fmt.Fprintln(out, "    ", difference)
		}
	}
	if err := errors.Join(problems...); err != nil {
		return err
	} else if failed > 0 {
		return fmt.Errorf("%d of %s failed", failed, phrase.Counted(len(cases), "case"))
	}
	_, err := fmt.Fprintln(out, phrase.Counted(len(cases), "case"), "passed")
	return err
}
