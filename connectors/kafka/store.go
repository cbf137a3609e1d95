package kafka

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/semaphore"

	"github.com/windrowml/windrow/connectors/kafka/internal/pieces"
)

// StoreScheme starts the location of a [Store].
const StoreScheme = "kafka"

const (
	storeForm         = "kafka://HOST:PORT/TOPIC"
	storeRetryTimeout = 10 * time.Second
	// maxStoreFile is the size from which a file is refused.
	maxStoreFile = 1<<31 - 1
)

// Store keeps files, and an index that changes by compare-and-swap, in a compacted topic. It is the backend of a model
// store, and its methods are documented there. The first write creates the topic.
type Store struct {
	turn  *semaphore.Weighted // held by each call
	topic storeTopic
	// index is the content of the object called indexName.
	index     []byte
	indexName string
}

// NewStore returns the store at a location such as kafka://HOST:PORT,HOST:PORT/TOPIC?retry_timeout=30s. It dials nothing.
func NewStore(location string) (*Store, error) {
	// Nothing but the topic and a setting's name is quoted, as a URL may hold a password.
	scheme, rest, _ := strings.Cut(location, "://")
	rest, query, _ := strings.Cut(rest, "?")
	brokers, topic, _ := strings.Cut(rest, "/")
	topic = strings.TrimSuffix(topic, "/")
	switch {
	case strings.Contains(rest, "@"):
		return nil, errors.New("a store's URL takes no user or password before the host; use ?sasl.mechanism=NAME&sasl.username=USER&sasl.password_env=VARIABLE")
	case !strings.EqualFold(scheme, StoreScheme) || brokers == "" || topic == "":
		return nil, errors.New("want " + storeForm + ", such as kafka://localhost:9092/fraud-models")
	}
	if err := checkTopicName(topic); err != nil {
		return nil, err
	}
	conn := connection{retryTimeout: storeRetryTimeout, log: slog.New(slog.DiscardHandler)}
	if err := conn.setQuery(query); err != nil {
		return nil, err
	}
	if err := conn.setBrokers([]string{brokers}); err != nil {
		return nil, err
	}
	return &Store{turn: semaphore.NewWeighted(1), topic: storeTopic{conn: conn, name: topic}}, nil
}

// setQuery refuses what it does not know, so that a later release can add settings.
func (c *connection) setQuery(query string) error {
	settings, err := url.ParseQuery(query)
	if err != nil {
		return errors.New("after the topic, want ?NAME=VALUE")
	}
	if c.security, err = securityOfQuery(settings); err != nil {
		return err
	}
	for name := range settings {
		if name != "retry_timeout" {
			return fmt.Errorf("a store's URL has no setting %.40q; it has retry_timeout, tls.NAME and sasl.NAME", name)
		}
		if c.retryTimeout, err = time.ParseDuration(settings.Get(name)); err != nil || c.retryTimeout < time.Second {
			return errors.New("retry_timeout must be a duration of at least 1s")
		}
	}
	return nil
}

// caughtUp runs a step alone, once the view has reached the end of the topic.
func (s *Store) caughtUp(ctx context.Context, step func() error) error {
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.turn.Release(1)
	if err := s.topic.catchUp(ctx); err != nil {
		return err
	}
	return step()
}

// ReadIndex returns the index, or nil.
func (s *Store) ReadIndex(ctx context.Context) (index []byte, err error) {
	err = s.caughtUp(ctx, func() error {
		index, err = s.readIndex(ctx)
		return err
	})
	return index, err
}

func (s *Store) readIndex(ctx context.Context) ([]byte, error) {
	current := s.topic.view.Index()
	if current == nil {
		return nil, nil
	}
	if current.Name != s.indexName {
		read, content, err := s.read(ctx, func() *pieces.Object { return s.topic.view.Index() })
		if err != nil {
			return nil, fmt.Errorf("the index: %w", err)
		}
		s.index, s.indexName = content, read.Name
	}
	return s.index, nil
}

// read looks the object up again for as long as it is replaced, and compacted away, before its pieces are fetched.
func (s *Store) read(ctx context.Context, find func() *pieces.Object) (*pieces.Object, []byte, error) {
	for tried := int64(-1); ; {
		object := find()
		if object == nil || tried == s.topic.position {
			return nil, nil, fs.ErrNotExist
		}
		content, err := s.topic.collect(ctx, object)
		if content != nil || err != nil {
			return object, content, err
		}
		tried = s.topic.position
		if err := s.topic.catchUp(ctx); err != nil {
			return nil, nil, err
		}
	}
}

// SwapIndex replaces the index if it is still old.
func (s *Store) SwapIndex(ctx context.Context, old, next []byte) (swapped bool, err error) {
	err = s.caughtUp(ctx, func() error {
		if err := s.topic.prepareToWrite(ctx); err != nil {
			return err
		}
		if current, err := s.readIndex(ctx); err != nil || !bytes.Equal(current, old) {
			return err
		}
		name := s.topic.view.NextIndexName()
		if err := s.topic.produce(ctx, pieces.Cut(pieces.Index, name, next, s.topic.pieceBytes())); err != nil {
			return err
		}
		if err := s.topic.catchUp(ctx); err != nil {
			return err
		}
		if current := s.topic.view.Index(); current != nil && current.Name == name {
			swapped, s.index, s.indexName = true, slices.Clone(next), name
		}
		_ = s.topic.produce(ctx, pieces.Tombstones(s.topic.view.DeadIndexes())) // or else the next writer does
		return nil
	})
	return swapped, err
}

// Put writes a file.
func (s *Store) Put(ctx context.Context, name string, content []byte) error {
	return s.caughtUp(ctx, func() error {
		if err := s.topic.prepareToWrite(ctx); err != nil {
			return err
		}
		return s.topic.produce(ctx, pieces.Cut(pieces.File, name, content, s.topic.pieceBytes()))
	})
}

// Get returns a whole file.
func (s *Store) Get(ctx context.Context, name string) (content []byte, err error) {
	err = s.caughtUp(ctx, func() error {
		_, content, err = s.read(ctx, func() *pieces.Object { return s.topic.view.File(name) })
		return err
	})
	return content, err
}

// Names lists the files of which there is any piece.
func (s *Store) Names(ctx context.Context) (names []string, err error) {
	err = s.caughtUp(ctx, func() error {
		names = s.topic.view.FileNames()
		return nil
	})
	return names, err
}

// Delete writes a tombstone for each piece of a file.
func (s *Store) Delete(ctx context.Context, name string) error {
	return s.caughtUp(ctx, func() error { return s.topic.produce(ctx, pieces.Tombstones(s.topic.view.Files(name))) })
}

// Close drops the connections, once any call under way has ended.
func (s *Store) Close() error {
	err := s.turn.Acquire(context.Background(), 1)
	defer s.turn.Release(1)
	for _, client := range []*kgo.Client{s.topic.admin.Client, s.topic.producer} {
		if client != nil {
			client.Close()
		}
	}
	s.topic.admin, s.topic.producer, s.topic.located = admin{}, nil, false
	return err
}
