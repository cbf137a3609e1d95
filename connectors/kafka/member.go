package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/windrowml/windrow/internal/membership"
	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/pipeline"
)

// plannedSource is a kafka_source between planning and opening, when the job may still make it part of a union.
type plannedSource struct {
	sourceSettings
	cfg     *pipeline.Config
	union   *union
	running atomic.Pointer[source]
}

// Cluster implements [membership.Source] and [membership.Sink].
func (c connection) Cluster() string {
	return c.security.protocol() + " " + strings.Join(slices.Sorted(slices.Values(c.brokers)), ",")
}

// Group implements [membership.Source].
func (p *plannedSource) Group() string { return p.group }

// KeepAlone implements [membership.Source].
func (p *plannedSource) KeepAlone(reason string) { p.aloneFor = cmp.Or(p.aloneFor, reason) }

// Leads implements [membership.Source].
func (p *plannedSource) Leads() (leads bool) {
	if s := p.running.Load(); s != nil && s.open.Err() == nil {
		if first := s.firstTopic.Load(); first != nil {
			s.ledger.update(pipeline.Partition{Stream: *first}, func(*progress) { leads = true })
		}
	}
	return leads
}

func (p *plannedSource) openSource(ctx context.Context) (pipeline.Source, error) {
	observe.From(ctx).Share(p.lags)
	if p.union != nil {
		return p.union.open(ctx, p)
	}
	s, err := openSource(ctx, p.sourceSettings)
	if err != nil {
		return nil, err
	}
	p.running.Store(s)
	return s, nil
}

// Unite implements [membership.Source].
func (p *plannedSource) Unite(terms membership.Terms) (membership.Transactor, error) {
	t := newTransactor(p.sourceSettings, terms)
	u := &union{settings: p.sourceSettings, feeds: map[*plannedSource]*pipeline.Feed{}, done: make(chan struct{})}
	u.settings.topics, u.settings.transactor = nil, t
	var problems []error
	for _, member := range terms.Sources {
		problems = append(problems, u.add(member.(*plannedSource)))
	}
	for _, member := range terms.Sinks {
		problems = append(problems, t.addSink(member.(*plannedSink)))
	}
	for _, planned := range terms.Changelogs {
		log := newChangelog(t, planned)
		if t.changelogs = append(t.changelogs, log); p.pattern != nil {
			p.pattern.except = append(p.pattern.except, log.topic)
		}
		if err := checkTopicName(log.topic); err != nil {
			problems = append(problems, p.cfg.Errorf("group", "the changelog of node %q is named after it and the group, but %v", planned.Node, err))
		}
	}
	for _, node := range terms.Gatherers {
		g := &gathering{transactor: t, node: node, topic: t.group + "-" + node + "-rows"}
		if t.gatherings = append(t.gatherings, g); p.pattern != nil {
			p.pattern.except = append(p.pattern.except, g.topic)
		}
		if err := checkTopicName(g.topic); err != nil {
			problems = append(problems, p.cfg.Errorf("group", "the topic for the rows of node %q is named after it and the group, but %v", node, err))
		}
	}
	return t, errors.Join(problems...)
}

// plannedSink is a kafka_sink between planning and opening.
type plannedSink struct {
	sinkSettings
	cfg *pipeline.Config
}

func (p *plannedSink) openSink(ctx context.Context) (pipeline.Sink, error) {
	return openSink(ctx, p.sinkSettings)
}

func (t *transactor) addSink(p *plannedSink) error {
	t.sinks, p.transactor = append(t.sinks, p), t
	if first := t.sinks[0]; first.codec != p.codec {
		return p.cfg.Errorf("compression",
			"under exactly_once all sinks share one producer, so they need the same compression; node %q has %s",
			first.cfg.Node(), first.cfg.String("compression"))
	}
	return nil
}
