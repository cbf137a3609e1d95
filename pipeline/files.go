package pipeline

import (
	"os"
	"path/filepath"

	"github.com/windrowml/windrow/internal/fileclash"
	"github.com/windrowml/windrow/internal/safefile"
)

// fileUse is one setting that names a file.
type fileUse struct {
	node   *planNode // nil for the job file
	at     place
	path   string
	writes bool

	target string      // absolute, with links followed
	info   os.FileInfo // nil if there is no such file yet
}

// checkFiles refuses a job that writes a file which it also reads or writes elsewhere, by any spelling or link.
func checkFiles(nodes []*planNode, jobFile string, found *problems) {
	var uses []fileUse
	if jobFile != "" {
		uses = append(uses, fileUse{path: jobFile}.identified(nil))
	}
	for _, n := range nodes {
		if n.cfg != nil {
			uses = appendFileUses(uses, n, n.cfg)
		}
	}
	for i, a := range uses {
		for _, b := range uses[:i] {
			if a.conflictsWith(b) {
				reportConflict(a, b, found)
				break
			}
		}
	}
}

func appendFileUses(uses []fileUse, n *planNode, cfg *Config) []fileUse {
	for _, f := range cfg.fields {
		switch f.Type {
		case TypeObject:
			uses = appendFileUses(uses, n, cfg.Object(f.Name))
		case TypeInputFile, TypeOutputFile:
			use := fileUse{node: n, at: cfg.at.in(f.Name), path: cfg.String(f.Name), writes: f.Type == TypeOutputFile}
			n.writesStdout = n.writesStdout || use.writes && use.path == standardStream
			n.readsStdin = n.readsStdin || !use.writes && use.path == standardStream
			if use.path != "" {
				uses = append(uses, use.identified(&cfg.scope.env))
			}
		}
	}
	return uses
}

func (u fileUse) identified(env *Env) fileUse {
	if u.path != standardStream || env == nil {
		u.target, _ = filepath.Abs(safefile.Resolve(u.path))
		u.info, _ = os.Stat(u.path)
		return u
	}
	// The shell may have connected the stream to a file.
	var stream any = env.Stdin
	if u.writes {
		stream = env.Stdout
	}
	if f, ok := stream.(*os.File); ok {
		u.info, _ = f.Stat()
	}
	return u
}

func (u fileUse) conflictsWith(other fileUse) bool {
	switch {
	case u.target == "" && other.target == "" && u.writes == other.writes:
		return true // one standard stream
	case !u.writes && !other.writes:
		return false
	case u.info != nil && other.info != nil:
		return u.info.Mode().IsRegular() && os.SameFile(u.info, other.info)
	}
	return u.target != "" && u.target == other.target
}

func reportConflict(a, b fileUse, found *problems) {
	if !a.writes && b.writes {
		a, b = b, a
	}
	a.node.broken = true
	conflict := &fileclash.Error{Path: a.path, Writes: a.writes, OtherWrites: b.writes}
	if b.node != nil {
		conflict.Other = b.node.Name
	}
	found.add(a.at, conflict)
}
