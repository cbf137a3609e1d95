//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/gpu"
	"github.com/windrowml/windrow/internal/testenv"
)

// TestManualWorksAsWritten follows each page from top to bottom, in a folder of its own.
//
//	sh           is run, and "sh skip" is not
//	yaml         is saved if its first line is "# FILE.yaml", and linted if it is a whole job
//	text output  lists lines that the block before it must have printed; "…" stands for any text
//
// Only the ports differ from what a reader types, and a pause for a server lasts until it listens.
func TestManualWorksAsWritten(t *testing.T) {
	pages := testenv.Pages(t)
	if testing.Short() || gpu.Built {
		pages = []string{"docs/jobs.md"}
	}
	for _, page := range pages {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			follow(t, page)
		})
	}
}

var (
	savedAs    = regexp.MustCompile(`\A# (\S+\.yaml)\n`)
	wholeJob   = regexp.MustCompile(`(?ms)^nodes:.*_source:`)
	address    = regexp.MustCompile(`(?:localhost|127\.0\.0\.1):(\d+)`)
	serverWait = regexp.MustCompile(`(?m)^(.* --listen (\S+).*&(?: \w+=\$!;)?) sleep \d+$`)
	otherTool  = regexp.MustCompile(`\b(curl|kcat)\b`)
)

const blockMark = "@block "

func follow(t *testing.T, page string) {
	dir, ports := t.TempDir(), portMap{}
	if page != "docs/tutorial.md" { // which starts in an empty folder
		require.NoError(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(testenv.Root(t, "examples"))))
	}
	var script strings.Builder
	var lastRun int
	wanted := map[int]string{}
	for _, block := range testenv.Blocks(t, page) {
		text := ports.replace(t, block.Text)
		switch {
		case block.Is("sh"):
			for _, tool := range otherTool.FindAllString(text, -1) {
				testenv.Program(t, tool)
			}
			lastRun = block.Line
			fmt.Fprintf(&script, "echo '%s%d'\n%s", blockMark, block.Line, serverWait.ReplaceAllString(text, "$1 await-listener $2"))
		case block.Is("text", "output"):
			wanted[lastRun] = text
		case block.Is("yaml"):
			name := fmt.Sprintf("line-%d.yaml", block.Line)
			if named := savedAs.FindStringSubmatch(text); named != nil {
				name = named[1]
			}
			fmt.Fprintf(&script, "cat > %s <<'END-OF-BLOCK'\n%sEND-OF-BLOCK\n", name, text)
			if wholeJob.MatchString(text) {
				fmt.Fprintf(&script, "windrow lint %s\n", name)
			}
		}
	}
	printed := runShell(t, dir, script.String(), "no_proxy=*", "BROKERS="+ports.replace(t, "localhost:9092"))
	for line, want := range wanted {
		_, got, _ := strings.Cut(printed, fmt.Sprintf("%s%d\n", blockMark, line))
		got, _, _ = strings.Cut(got, blockMark)
		for wantLine := range strings.Lines(want) {
			pattern := strings.ReplaceAll(regexp.QuoteMeta(oneSpace(wantLine)), "…", ".*")
			assert.Regexp(t, pattern, oneSpace(got), "%s:%d", page, line)
		}
	}
}

func oneSpace(text string) string { return strings.Join(strings.Fields(text), " ") }

// runShell returns what a script printed, and ends what it left running.
func runShell(t *testing.T, dir, script string, env ...string) string {
	// A file, as a pipe would stay open in the background commands.
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer log.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, testenv.Program(t, "sh"), "-ec", script+"\ntrue")
	shell.Dir, shell.Env, shell.Stdout, shell.Stderr = dir, append(os.Environ(), env...), log, log
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, shell.Start())
	failure := shell.Wait()
	_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL)
	printed, err := os.ReadFile(log.Name())
	require.NoError(t, err)
	if failure != nil {
		t.Fatalf("%v, after:\n%s", failure, printed[max(0, len(printed)-4000):])
	}
	return string(printed)
}

// portMap gives each port that a page names a free one.
type portMap map[string]string

func (m portMap) replace(t *testing.T, text string) string {
	return address.ReplaceAllStringFunc(text, func(written string) string {
		host, port, _ := strings.Cut(written, ":")
		if m[port] == "" {
			_, m[port], _ = strings.Cut(testenv.Address(t), ":")
		}
		return host + ":" + m[port]
	})
}

var shownCommand = regexp.MustCompile(`(?m)(?:^|[$|] |&& |^\w+=\S+ )(?:bin/)?windrow(?:-cuda)? ([a-z][^|&>#;\n]*)`)

// The blocks that cannot be run still name only commands and flags that exist.
func TestManualShowsRealCommands(t *testing.T) {
	root, shown := newRootCommand(), 0
	for _, page := range testenv.Pages(t) {
		for _, block := range testenv.Blocks(t, page) {
			if !slices.Contains(block.Info, "sh") && !block.Is("console") {
				continue
			}
			for _, match := range shownCommand.FindAllStringSubmatch(strings.ReplaceAll(block.Text, "\\\n", " "), -1) {
				words := strings.Fields(match[1])
				cmd, _, err := root.Find(words)
				require.NoError(t, err, "%s:%d", page, block.Line)
				assert.NotSame(t, root, cmd, "%s:%d: %s", page, block.Line, match[1])
				for _, word := range words {
					if name, isFlag := strings.CutPrefix(word, "--"); isFlag && name != "help" {
						name, _, _ = strings.Cut(name, "=")
						assert.NotNil(t, cmd.Flag(name), "%s:%d: %s has no --%s", page, block.Line, cmd.CommandPath(), name)
					}
				}
				shown++
			}
		}
	}
	assert.Greater(t, shown, 30)
}
