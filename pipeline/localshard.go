package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/windrowml/windrow/pipeline/internal/shardlog"
)

// localShard is the [DiskState] of a sharded node in a job that has a state directory and no changelog.
type localShard struct {
	log  *shardlog.Log
	held *heldShard
}

// localHead is its part of a checkpoint.
type localHead struct {
	Log *shardlog.Head `json:"log"`
}

// openLocalShard opens the one shard that takes all of a node's rows.
func (r *attempt) openLocalShard(n *runNode, set *shardSet) (err error) {
	n.shards = set
	local := &localShard{}
	if set.logged {
		set.mark = func(int32) string { return local.mark() }
		if err := local.openLog(set.dir, r.state.last.Nodes[n.Name].State); err != nil {
			return explainDamage(set.dir, err)
		}
		n.local, n.stateful = local, local
	}
	var kept bool
	local.held, kept, err = set.open(r.reading, 0, func(mark string) bool { return set.logged && mark == local.mark() })
	if err == nil && set.logged && !kept {
		err = explainDamage(set.dir, local.log.Replay(func(key, value []byte) error {
			if err := r.reading.Err(); err != nil {
				return err
			}
			return local.held.Load(key, value)
		}))
	}
	if err == nil {
		err = local.held.Loaded()
	}
	if err == nil {
		set.advance(0, loading, working)
	}
	return err
}

func explainDamage(dir string, err error) error {
	if errors.Is(err, shardlog.ErrDamaged) {
		return fmt.Errorf("%s: %w; restore the whole state_dir from one copy or, to start without this state, give the node another name", dir, err)
	}
	return err
}

func (l *localShard) openLog(dir string, saved []byte) (err error) {
	head := localHead{Log: &shardlog.Head{}}
	if saved != nil {
		if head.Log = nil; json.Unmarshal(saved, &head) != nil || head.Log == nil {
			return shardlog.ErrDamaged
		}
	}
	l.log, err = shardlog.Open(dir, *head.Log)
	return err
}

func (l *localShard) mark() string { return fmt.Sprint("log ", l.log.Head()) }

func (l *localShard) SaveState(context.Context) ([]byte, error) {
	head, err := l.log.Append(l.held.changes)
	if err != nil {
		return nil, err
	}
	return json.Marshal(localHead{&head})
}

// RestoreState has nothing left to do.
func (l *localShard) RestoreState(context.Context, []byte) error { return nil }
func (l *localShard) SyncState(context.Context) error            { return l.log.Sync() }
func (l *localShard) DropOldState(context.Context) error         { return l.log.DropOld() }
