package kafka

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/windrowml/windrow/pipeline"
)

// union makes several sources of a job one member of their group, so that the group can give it partition i of every
// topic, and one transaction can commit them all. It runs one [source], and deals that one's chunks out by topic.
type union struct {
	settings sourceSettings
	members  []*plannedSource

	source *source
	opened int

	mu    sync.Mutex
	feeds map[*plannedSource]*pipeline.Feed // fixed once all members have begun to read
	done  chan struct{}
	err   error
}

// groupSettings are those that only a whole member can have.
func (p *plannedSource) groupSettings() map[string]any {
	return map[string]any{
		"start": p.cfg.String("start"), "aged_out": p.skipAgedOut, "stop_at_end": p.stopAtEnd, "session_timeout": p.sessionTimeout,
		"batch_rows": p.batch.rows, "batch_bytes": p.batch.bytes, "batch_wait": p.batch.wait, "retry_timeout": p.retryTimeout,
	}
}

func (u *union) add(p *plannedSource) error {
	earlier := u.members
	u.members, p.union = append(u.members, p), u
	u.settings.topics = slices.Sorted(slices.Values(append(u.settings.topics, p.topics...)))
	u.settings.aloneFor = cmp.Or(u.settings.aloneFor, p.aloneFor)
	for _, other := range earlier {
		const why = "this source and %q are one member of their group, so "
		if p.pattern != nil || other.pattern != nil {
			return p.cfg.Errorf("topic_pattern", why+"neither can have a topic_pattern; list the topics", other.cfg.Node())
		}
		for _, topic := range p.topics {
			if slices.Contains(other.topics, topic) {
				return p.cfg.Errorf("topics", why+"only one can read %q; take both branches from that one", other.cfg.Node(), topic)
			}
		}
		mine, theirs := p.groupSettings(), other.groupSettings()
		for _, name := range slices.Sorted(maps.Keys(mine)) {
			if mine[name] != theirs[name] {
				return p.cfg.Errorf(name, why+"they need the same %s", other.cfg.Node(), name)
			}
		}
	}
	return nil
}

func (u *union) open(ctx context.Context, p *plannedSource) (_ pipeline.Source, err error) {
	if u.source == nil {
		if u.source, err = openSource(ctx, u.settings); err != nil {
			return nil, err
		}
		u.settings.transactor.source = u.source
	}
	u.opened++
	p.running.Store(u.source)
	return unitedSource{p}, nil
}

// unitedSource is one node's share of a union.
type unitedSource struct{ *plannedSource }

// NewDecoder implements [pipeline.Source].
func (s unitedSource) NewDecoder() (pipeline.Decoder, error) { return s.newChunkDecoder() }

// Read implements [pipeline.Source]. The last to call it reads for all, and their context is the same.
func (s unitedSource) Read(ctx context.Context, feed *pipeline.Feed) error {
	s.decoding.formats.follow(ctx)
	u := s.union
	u.mu.Lock()
	u.feeds[s.plannedSource] = feed
	last := len(u.feeds) == len(u.members)
	u.mu.Unlock()
	if last {
		u.err = u.source.read(ctx, u)
		close(u.done)
	}
	<-u.done
	return u.err
}

// Commit implements [pipeline.Committer]. The transaction's own Commit follows.
func (s unitedSource) Commit(_ context.Context, positions offsets) error {
	maps.Copy(s.union.settings.transactor.moved, positions)
	return nil
}

// Close implements [pipeline.Source].
func (s unitedSource) Close() error {
	if s.union.opened--; s.union.opened > 0 {
		return nil
	}
	return s.union.source.Close()
}

func (p *plannedSource) reads(topic string) bool {
	return p.pattern != nil || slices.Contains(p.topics, topic)
}

// Send implements [feed].
func (u *union) Send(ctx context.Context, chunk pipeline.Chunk) error {
	reader := slices.IndexFunc(u.members, func(p *plannedSource) bool { return p.reads(chunk.Partition.Stream) })
	return u.feeds[u.members[reader]].Send(ctx, chunk)
}

// Checkpoint implements [feed].
func (u *union) Checkpoint(ctx context.Context) error { return u.feeds[u.members[0]].Checkpoint(ctx) }

// Restored implements [feed].
func (u *union) Restored() offsets {
	all := offsets{}
	for _, feed := range u.feeds {
		maps.Copy(all, feed.Restored())
	}
	return all
}

// SetProgress implements [feed].
func (u *union) SetProgress(fraction float64) {
	for _, feed := range u.feeds {
		feed.SetProgress(fraction)
	}
}

// SetBacklog implements [feed].
func (u *union) SetBacklog(partitions map[pipeline.Partition]pipeline.Backlog) {
	for member, feed := range u.feeds {
		own := maps.Clone(partitions)
		maps.DeleteFunc(own, func(p pipeline.Partition, _ pipeline.Backlog) bool { return !member.reads(p.Stream) })
		feed.SetBacklog(own)
	}
}
