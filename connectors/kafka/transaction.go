package kafka

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/windrowml/windrow/connectors/kafka/internal/placement"
	"github.com/windrowml/windrow/internal/membership"
)

// maxTransactionTimeout is the default of the brokers' transaction.max.timeout.ms.
const maxTransactionTimeout = 15 * time.Minute

// transactor implements [membership.Transactor] with one transactional producer for each run of a job, as in KIP-447.
// Every transaction carries the offsets of all partitions that the member has, under its generation in the group. So a
// member that was thrown out cannot commit, and the next owner of a partition waits for a commit that is under way.
type transactor struct {
	connection
	group      string
	clientID   string // of the group's member, by which others tell whether the transaction's owner is still among them
	timeout    time.Duration
	sinks      []*plannedSink
	changelogs []*changelog
	gatherings []*gathering

	host     membership.Host
	source   *source
	admin    admin
	producer *kgo.Client
	// addsOffsets says that the cluster predates KIP-890, so the group must be added to each transaction by a request.
	addsOffsets bool

	// healthy ends with the first failure as its cause.
	healthy context.Context
	stop    context.CancelCauseFunc
	hunting sync.WaitGroup
	hunt    chan struct{}

	// overdue is set while the transaction has any message.
	overdue atomic.Pointer[time.Timer]
	// These belong to the job's checkpoints.
	moved   offsets
	commits int64
}

func newTransactor(s sourceSettings, terms membership.Terms) *transactor {
	longest := maxTransactionTimeout
	if len(terms.Sinks) > 0 { // which keep a transaction open from one checkpoint to the next
		longest = max(longest, terms.Interval+time.Minute)
	}
	return &transactor{
		connection: s.connection, group: s.group, clientID: thisProcess().clientID() + "-" + rand.Text()[:8],
		timeout: min(terms.Interval+2*s.retryTimeout, longest),
		moved:   offsets{}, hunt: make(chan struct{}, 1),
	}
}

func (t *transactor) id() string { return t.idOf(t.clientID) }

// idOf ends in the length of the group's name, without which "a" would take the ids of "a-windrow" for its own.
func (t *transactor) idOf(clientID string) string {
	return fmt.Sprint(t.group, "-", clientID, "-", len(t.group))
}

// ownerOf returns the client id in a transactional id of this group.
func (t *transactor) ownerOf(id string) (clientID string, ok bool) {
	clientID = strings.TrimPrefix(id[:max(strings.LastIndexByte(id, '-'), 0)], t.group+"-")
	return clientID, t.idOf(clientID) == id && clientIDForm.MatchString(clientID)
}

// Open implements [membership.Transactor].
func (t *transactor) Open(ctx context.Context, host membership.Host) (err error) {
	t.host = host
	t.healthy, t.stop = context.WithCancelCause(context.Background())
	if t.admin, err = t.newAdmin(); err != nil {
		return err
	}
	for _, g := range t.gatherings {
		if err := t.retry(ctx, fmt.Sprintf("gather the rows of node %q", g.node), g.prepare); err != nil {
			return err
		}
	}
	err = t.retry(ctx, "start a transaction", func(ctx context.Context) error {
		err := t.connect(ctx)
		if err != nil && t.producer != nil {
			t.producer.Close()
			t.producer = nil
		}
		return t.explain(err)
	})
	if err == nil {
		t.hunting.Go(t.huntZombies)
	}
	return err
}

func (t *transactor) connect(ctx context.Context) error {
	features, err := kmsg.NewPtrApiVersionsRequest().RequestWith(ctx, t.admin)
	if err != nil {
		return err
	}
	t.addsOffsets = !slices.ContainsFunc(features.FinalizedFeatures, func(f kmsg.ApiVersionsResponseFinalizedFeature) bool {
		return f.Name == "transaction.version" && f.MaxVersionLevel >= 2
	})
	// The client would change protocol when the cluster is upgraded, and the offsets, which we send, would not.
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.TxnOffsetCommit.Int16(), 5)
	if t.addsOffsets {
		versions.SetMaxKeyVersion(kmsg.Produce.Int16(), 11)
		versions.SetMaxKeyVersion(kmsg.EndTxn.Int16(), 4)
		versions.SetMaxKeyVersion(kmsg.TxnOffsetCommit.Int16(), 4)
	}
	settings := sinkSettings{connection: t.connection, codec: kgo.NoCompression(), batchWait: time.Second}
	for _, sink := range t.sinks {
		settings.codec, settings.batchWait = sink.codec, min(settings.batchWait, sink.batchWait)
	}
	if len(t.sinks) == 0 {
		settings.batchWait = time.Millisecond
	}
	t.producer, err = t.newClient(append(settings.producerOptions(),
		kgo.WithContext(t.healthy),
		kgo.MaxVersions(versions),
		kgo.TransactionalID(t.id()),
		kgo.TransactionTimeout(t.timeout),
		kgo.RecordPartitioner(t),
		kgo.ProducerBatchMaxBytesFn(t.maxBatchBytes),
	)...)
	if err != nil {
		return err
	}
	if _, _, err := t.producer.ProducerID(ctx); err != nil {
		return err
	}
	return t.producer.BeginTransaction()
}

func (t *transactor) explain(err error) error {
	switch {
	case errors.Is(err, kerr.TransactionalIDAuthorizationFailed):
		return fmt.Errorf("%w; allow Write and Describe on the transactional ids that start with %q", err, t.group+"-windrow-")
	case errors.Is(err, kerr.InvalidTransactionTimeout):
		return fmt.Errorf("%w; %s is over the brokers' transaction.max.timeout.ms, so lower checkpoint_interval or retry_timeout", err, t.timeout)
	case errors.Is(err, kerr.ConcurrentTransactions):
		return errors.New("the last transaction has not ended yet") // which makes it worth retrying
	}
	return err
}

func (t *transactor) changelog(match func(*changelog) bool) *changelog {
	if i := slices.IndexFunc(t.changelogs, match); i >= 0 {
		return t.changelogs[i]
	}
	return nil
}

func (t *transactor) changelogOf(node string) *changelog {
	return t.changelog(func(c *changelog) bool { return c.node == node })
}

// ForTopic implements [kgo.Partitioner].
func (t *transactor) ForTopic(topic string) kgo.TopicPartitioner {
	if t.changelog(func(c *changelog) bool { return c.topic == topic }) != nil || t.gathering(func(g *gathering) bool { return g.topic == topic }) != nil {
		return kgo.ManualPartitioner().ForTopic(topic)
	}
	return sinkPartitioner().ForTopic(topic)
}

func (t *transactor) maxBatchBytes(topic string) int32 {
	if log := t.changelog(func(c *changelog) bool { return c.topic == topic }); log != nil && log.layout.Load() != nil {
		return int32(log.layout.Load().batchBytes)
	}
	if g := t.gathering(func(g *gathering) bool { return g.topic == topic }); g != nil {
		return int32(g.batchBytes)
	}
	size := 0
	for _, sink := range t.sinks {
		if sink.topic == topic {
			size = max(size, sink.maxMessageBytes)
		}
	}
	return int32(cmp.Or(size, maxPartitionBytes))
}

// touch precedes each message. The client retries a transaction's messages for ever, so it also sets a deadline.
func (t *transactor) touch() {
	if t.overdue.Load() != nil {
		return
	}
	deadline := time.AfterFunc(t.timeout, func() {
		_ = t.fail(fmt.Errorf("kafka at %s: the transaction has been open for %s", t.connection, t.timeout))
	})
	if !t.overdue.CompareAndSwap(nil, deadline) {
		deadline.Stop()
	}
}

// fail ends the run before it returns, so that nothing more is committed. A fresh start mends all but a refusal.
func (t *transactor) fail(err error) error {
	if !permanent(err) || slices.ContainsFunc(voidingErrors, func(voiding error) bool { return errors.Is(err, voiding) }) {
		err = fmt.Errorf("%w: %w", membership.ErrFenced, err)
	}
	return t.giveUp(err)
}

func (t *transactor) giveUp(err error) error {
	if t.healthy.Err() == nil {
		t.host.Abort(err) // first, so that the job reports this and not what follows from it
		t.stop(err)
	}
	return context.Cause(t.healthy)
}

// voidingErrors are final for a transaction or its producer, but not for the next one.
var voidingErrors = []error{
	kerr.ProducerFenced, kerr.InvalidProducerEpoch, kerr.InvalidProducerIDMapping, kerr.UnknownProducerID, kerr.InvalidTxnState,
	kerr.TransactionAbortable, kerr.OutOfOrderSequenceNumber, kerr.OperationNotAttempted, kerr.ConcurrentTransactions,
	kerr.TransactionCoordinatorFenced, kerr.GroupIDNotFound,
}

// Log implements [membership.Transactor].
func (t *transactor) Log(ctx context.Context, node string, shard int32, key, value []byte) error {
	return t.changelogOf(node).add(ctx, shard, key, value)
}

// Mark implements [membership.Transactor].
func (t *transactor) Mark(node string, shard int32) string { return t.changelogOf(node).mark(shard) }

// Placements implements [membership.Transactor].
func (t *transactor) Placements(node string, shard int32, key []byte, among uint32) uint32 {
	return t.changelogOf(node).layout.Load().partitions.Fits(key, shard, among)
}

// Partitioner implements [membership.Transactor].
func (t *transactor) Partitioner(among uint32) string { return placement.Name(among) }

// Close implements [membership.Transactor]. Aborting spares readers the wait for the transaction to time out.
func (t *transactor) Close() {
	if t.stop == nil {
		return
	}
	t.stop(kgo.ErrClientClosed)
	t.hunting.Wait()
	if t.producer != nil {
		t.producer.Close()
	}
	if deadline := t.overdue.Load(); deadline != nil {
		deadline.Stop()
		ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
		defer cancel()
		if err := t.admin.fence(ctx, t.id()); err != nil && !errors.Is(err, kerr.ConcurrentTransactions) {
			t.log.Debug("cannot abort the last transaction", "cause", err)
		}
	}
	if t.admin.Client != nil {
		t.admin.Close()
	}
}
