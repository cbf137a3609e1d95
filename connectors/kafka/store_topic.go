package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/connectors/kafka/internal/pieces"
)

const (
	// A store's messages are at most half of this, or of the topic's max.message.bytes.
	storeBatchBytes    = 1 << 20
	minStoreBatchBytes = 4 << 10
)

// storeTopic is partition 0 of a store's topic, and what has been read of it. It is for one goroutine at a time.
type storeTopic struct {
	conn     connection
	name     string
	admin    admin
	producer *kgo.Client

	// located says that the next three fields are current, as far as is known.
	located    bool
	id         [16]byte
	leader     int32
	batchBytes int

	view     pieces.View
	position int64
}

func (t *storeTopic) pieceBytes() int { return t.batchBytes / 2 }

// retry runs a step on the located topic. A topic that does not exist is created, or else gives errNoTopic.
func (t *storeTopic) retry(ctx context.Context, create bool, step func(context.Context) error) error {
	var final error
	err := t.conn.retry(ctx, fmt.Sprintf("use topic %q", t.name), func(ctx context.Context) error {
		err := t.locate(ctx)
		if errors.Is(err, errNoTopic) && create {
			if err = t.create(ctx); err == nil {
				err = t.locate(ctx)
			}
		}
		if err == nil {
			err = step(ctx)
		}
		t.located = t.located && err == nil
		if _, isFinal := errors.AsType[unsuitable](err); isFinal || errors.Is(err, errNoTopic) && !create {
			final, err = err, nil
		}
		return err
	})
	return errors.Join(err, final)
}

// locate asks for the settings first, since asking for metadata makes some brokers create the topic, uncompacted.
func (t *storeTopic) locate(ctx context.Context) (err error) {
	if t.located {
		return nil
	}
	if t.admin.Client == nil {
		if t.admin, err = t.conn.newAdmin(); err != nil {
			return err
		}
	}
	if err := t.checkSettings(ctx); err != nil {
		return err
	}
	id, leaders, err := t.admin.leaders(ctx, t.name)
	if err != nil {
		return err
	}
	if id != t.id { // it was deleted and made again
		t.forget()
	}
	if leaders[0] < 0 {
		return kerr.LeaderNotAvailable
	}
	t.id, t.leader, t.located = id, leaders[0], true
	return nil
}

func (t *storeTopic) forget() {
	t.view, t.position = pieces.View{}, 0
	t.dropProducer()
}

func (t *storeTopic) checkSettings(ctx context.Context) error {
	settings, err := t.admin.topicSettings(ctx, t.name, "cleanup.policy", "max.message.bytes")
	if err != nil {
		return err
	}
	if policy := settings["cleanup.policy"]; policy != "compact" {
		return t.needs("cleanup.policy=compact", fmt.Sprintf("its cleanup.policy is %q, so Kafka would delete the serving model in time", policy))
	}
	limit, err := strconv.Atoi(settings["max.message.bytes"])
	if err != nil || limit > storeBatchBytes {
		limit = storeBatchBytes
	}
	if limit < minStoreBatchBytes {
		return t.needs(fmt.Sprint("max.message.bytes=", storeBatchBytes), fmt.Sprintf("its max.message.bytes is only %d", limit))
	}
	if limit != t.batchBytes {
		t.batchBytes = limit
		t.dropProducer()
	}
	return nil
}

func (t *storeTopic) needs(setting, cause string) error {
	return unsuitable{fmt.Errorf("topic %q cannot hold a store: %s. Name a new topic, which will be created, or if this one is "+
		"only for the store, run: kafka-configs.sh --bootstrap-server %s --alter --entity-type topics --entity-name %s --add-config %s",
		t.name, cause, t.conn.brokers[0], t.name, setting)}
}

func (t *storeTopic) create(ctx context.Context) error {
	// Compaction leaves the newest segment alone, and a reader starts by fetching all that it has left.
	if err := t.admin.createTopic(ctx, t.name, 1, [][2]string{{"cleanup.policy", "compact"}, {"segment.bytes", strconv.Itoa(64 << 20)}}); err != nil {
		return fmt.Errorf("create it, with one partition and cleanup.policy=compact: %w", err)
	}
	return nil
}

// prepareToWrite creates the topic if need be, checks it afresh, and reads to its end.
func (t *storeTopic) prepareToWrite(ctx context.Context) error {
	t.located = false
	if err := t.retry(ctx, true, func(context.Context) error { return nil }); err != nil {
		return err
	}
	return t.catchUp(ctx)
}
