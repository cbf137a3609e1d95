package kafka

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/windrowml/windrow/pipeline"
)

// patternInterval is how often a source with a pattern lists the cluster's topics, which can be a long answer.
const patternInterval = 3 * time.Second

// topicPattern matches whole names, as the Java consumer's does.
type topicPattern struct {
	text   string
	whole  *regexp.Regexp
	except []string // the job's own changelogs and gathered rows
}

// planPattern returns nil for a source that names its topics.
func planPattern(cfg *pipeline.Config, named []string) (*topicPattern, error) {
	text := cfg.String("topic_pattern")
	switch {
	case text == "" && len(named) == 0:
		return nil, cfg.Errorf("topics", "no topic is given; set topics or topic_pattern")
	case text == "":
		return nil, nil
	case len(named) > 0:
		return nil, cfg.Errorf("topic_pattern", "give topics or topic_pattern, not both")
	}
	// Compiled alone first, as "a)|(b" would escape the anchors.
	_, err := regexp.Compile(text)
	var whole *regexp.Regexp
	if err == nil {
		whole, err = regexp.Compile(`^(?:` + text + `)$`)
	}
	if err != nil {
		return nil, cfg.Errorf("topic_pattern", "topic_pattern must be a regular expression, such as payments-.*: %v", err)
	}
	return &topicPattern{text: text, whole: whole}, nil
}

// subject names what a source reads, for messages.
func (s *sourceSettings) subject() string {
	if s.pattern != nil {
		return "topics that match " + s.pattern.text
	}
	return strings.Join(s.topics, ", ")
}

// matchingTopics leaves out Kafka's own topics.
func (a admin) matchingTopics(ctx context.Context, pattern *topicPattern) (topics []string, err error) {
	resp, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, a)
	if err != nil {
		return nil, err
	}
	for _, t := range resp.Topics {
		if t.Topic != nil && !t.IsInternal && pattern.whole.MatchString(*t.Topic) && !slices.Contains(pattern.except, *t.Topic) {
			topics = append(topics, *t.Topic)
		}
	}
	slices.Sort(topics)
	return topics, nil
}

// follower adds the topics that come to match a source's pattern.
type follower struct {
	listed  time.Time
	later   []string // found since the source was opened
	waiting reminder
}

// resolvePattern fills in the topics that match at the start, which from then on are as if they had been named.
func (s *source) resolvePattern(ctx context.Context) (err error) {
	if s.pattern == nil {
		return nil
	}
	if s.topics, err = s.admin.matchingTopics(ctx, s.pattern); err == nil && len(s.topics) == 0 && s.stopAtEnd {
		return errors.New("there is none")
	}
	return err
}

func (w *watcher) followPattern(ctx context.Context) error {
	f := &w.follower
	if w.pattern == nil || w.stopAtEnd || time.Since(f.listed) < patternInterval {
		return nil
	}
	matching, err := w.admin.matchingTopics(ctx, w.pattern)
	if err != nil {
		return err
	}
	f.listed = time.Now()
	if len(matching) == 0 && f.waiting.due() {
		w.log.Warn("waiting for a topic that matches", "topic_pattern", w.pattern.text, "brokers", w.String())
	}
	known := w.allTopics()
	if added := slices.DeleteFunc(matching, func(topic string) bool { return slices.Contains(known, topic) }); len(added) > 0 {
		w.log.Info("found new topics", "topics", added)
		f.later = append(f.later, added...)
		w.client.Load().AddConsumeTopics(added...)
	}
	return nil
}

func (w *watcher) allTopics() []string { return slices.Concat(w.topics, w.follower.later) }
