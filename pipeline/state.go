package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/windrowml/windrow/internal/safefile"
	"github.com/windrowml/windrow/pipeline/internal/statefile"
)

// stateDir is a job's state directory, locked for the length of a run.
type stateDir struct {
	path string // of the checkpoint file
	lock *os.File
	last statefile.Checkpoint
	// orphans are the directories of nodes that the job no longer has. They go once a checkpoint has dropped those.
	orphans []string
}

// preparedSuffix names a checkpoint that counts only if a transaction was committed.
const preparedSuffix = ".prepared"

func openStateDir(ctx context.Context, p *Plan) (*stateDir, error) {
	s := &stateDir{path: filepath.Join(p.stateDir, "checkpoint")}
	if err := s.open(ctx, p); err != nil {
		s.close()
		return nil, fmt.Errorf("state_dir %s: %w", p.stateDir, err)
	}
	return s, nil
}

func (s *stateDir) open(ctx context.Context, p *Plan) (err error) {
	if err := os.MkdirAll(p.stateDir, 0o700); err != nil {
		return err
	}
	if s.lock, err = safefile.OpenLocked(filepath.Join(p.stateDir, "lock"), 0o600); err != nil {
		return err
	}
	if err := s.resolve(ctx, p); err != nil {
		return err
	}
	if s.last, err = statefile.Load(s.path); err != nil {
		return err
	}
	if len(s.last.Nodes) > 0 && s.last.Job != p.name {
		return fmt.Errorf("holds the state of job %q, not %q; give each job a directory of its own", s.last.Job, p.name)
	}
	s.last.Job = p.name
	maps.DeleteFunc(s.last.Nodes, func(name string, saved statefile.Node) bool {
		gone := !slices.ContainsFunc(p.nodes, func(n *planNode) bool { return n.Name == name && n.Kind == saved.Kind })
		if gone {
			p.env.Logger.Warn("dropping the saved state of a node that the job no longer has", "node", name, "kind", saved.Kind)
		}
		if !slices.ContainsFunc(p.nodes, func(n *planNode) bool { return n.Name == name }) {
			s.orphans = append(s.orphans, nodeDirectory(p.stateDir, name))
		}
		return gone
	})
	return nil
}

// resolve settles a checkpoint that a crash left between its saving and the end of its transaction.
func (s *stateDir) resolve(ctx context.Context, p *Plan) error {
	prepared, err := statefile.Load(s.path + preparedSuffix)
	if err != nil || prepared.Token == "" || prepared.Job != p.name {
		return err
	}
	if p.transactor != nil {
		if committed, err := p.transactor.Committed(ctx, prepared.Token); err != nil {
			return err
		} else if committed {
			return s.confirm()
		}
	}
	return errors.Join(os.Remove(s.path+preparedSuffix), safefile.SyncDir(p.stateDir))
}

func (s *stateDir) holds(n *runNode) bool {
	_, ok := s.last.Nodes[n.Name]
	return ok
}

func (s *stateDir) differs(states map[*runNode][]byte) bool {
	for n, state := range states {
		if !bytes.Equal(state, s.last.Nodes[n.Name].State) {
			return true
		}
	}
	return false
}

func (s *stateDir) restore(ctx context.Context, n *runNode) error {
	saved, ok := s.last.Nodes[n.Name]
	if !ok {
		return nil
	}
	n.restored = map[Partition]int64{}
	for stream, positions := range saved.Positions {
		for index, next := range positions {
			n.restored[Partition{Stream: stream, Index: index}] = next
		}
	}
	if n.stateful == nil {
		return nil
	}
	if err := n.stateful.RestoreState(ctx, saved.State); err != nil {
		return fmt.Errorf("restoring state from %s: %w", s.path, err)
	}
	return nil
}

// save with a token only prepares the checkpoint, for confirm.
func (s *stateDir) save(c cut, token string) error {
	for n, moved := range c.positions {
		if !n.source.Resumes {
			continue
		}
		positions := s.last.Nodes[n.Name].Positions
		if positions == nil {
			positions = map[string]map[int32]int64{}
		}
		for partition, next := range moved {
			if positions[partition.Stream] == nil {
				positions[partition.Stream] = map[int32]int64{}
			}
			positions[partition.Stream][partition.Index] = next
		}
		s.last.Nodes[n.Name] = statefile.Node{Kind: n.Kind, Positions: positions}
	}
	for n, state := range c.states {
		s.last.Nodes[n.Name] = statefile.Node{Kind: n.Kind, State: state}
	}
	path := s.path
	if s.last.Token = token; token != "" {
		path += preparedSuffix
	}
	if err := statefile.Save(path, s.last); err != nil {
		return fmt.Errorf("saving the checkpoint: %w", err)
	}
	if token == "" {
		s.removeOrphans()
	}
	return nil
}

func (s *stateDir) confirm() error {
	if err := errors.Join(os.Rename(s.path+preparedSuffix, s.path), safefile.SyncDir(filepath.Dir(s.path))); err != nil {
		return fmt.Errorf("saving the checkpoint: %w", err)
	}
	s.removeOrphans()
	return nil
}

func (s *stateDir) removeOrphans() {
	for _, dir := range s.orphans {
		_ = os.RemoveAll(dir) // at worst it takes up room
	}
	s.orphans = nil
}

func (s *stateDir) close() {
	if s.lock != nil {
		s.lock.Close()
	}
}
