package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/pipeline"
)

const (
	// fetchWait only sets how often a quiet topic is asked again: a broker answers as soon as it has a record.
	fetchWait = 500 * time.Millisecond
	// leaveTimeout keeps a dead cluster from holding up the exit.
	leaveTimeout = 2 * time.Second
)

var errBackfillDone = errors.New("the end offsets are reached")

// feed is a [pipeline.Feed], or a [union] of them.
type feed interface {
	Send(context.Context, pipeline.Chunk) error
	Checkpoint(context.Context) error
	Restored() offsets
	SetProgress(float64)
	SetBacklog(map[pipeline.Partition]pipeline.Backlog)
}

type source struct {
	sourceSettings
	admin    admin
	report   *observe.Reporter
	memory   *fetchMemory
	watcher  *watcher
	starts   offsets         // unless start is earliest
	backfill *backfill       // for stop_at_end
	open     context.Context // ends at Close
	close    context.CancelFunc

	// These are set by Read before it joins the group.
	feed     feed
	restored offsets

	client     atomic.Pointer[kgo.Client]
	disconnect context.CancelFunc
	ledger     ledger
	joining    *outage
	firstTopic atomic.Pointer[string] // of those that exist
	stopped    atomic.Bool            // Read has returned

	committing  sync.Mutex
	rebalancing reminder // guarded by committing

	// batcher belongs to the poller, and to the rebalance callbacks while that waits.
	batcher batcher
	// refusals belong to the poller alone.
	refusals map[pipeline.Partition]refusals
}

func openSource(ctx context.Context, settings sourceSettings) (*source, error) {
	s := &source{sourceSettings: settings, memory: new(fetchMemory), report: observe.From(ctx)}
	var err error
	if s.admin, err = s.newAdmin(kgo.WithPools(s.memory), kgo.MaxDecompressBatchBytes(maxBatchBytes)); err != nil {
		return nil, err
	}
	// The only way to a decompressor with a size limit is to take a client's.
	s.memory.decompressor = s.admin.OptValue(kgo.WithDecompressor).(kgo.Decompressor)
	s.open, s.close = context.WithCancel(context.Background())
	s.ledger.owned = map[pipeline.Partition]*progress{}
	s.refusals = map[pipeline.Partition]refusals{}
	s.joining = s.newOutage(fmt.Sprintf("join group %q", s.group))
	s.watcher = &watcher{source: s}
	s.report.Wait(joining, joining, 0)

	err = s.retry(ctx, "read "+s.subject(), func(ctx context.Context) error {
		if err := s.resolvePattern(ctx); err != nil {
			return err
		}
		partitions, err := s.watcher.discover(ctx)
		if err != nil {
			return err
		}
		if err = s.prepareGroup(ctx, partitions); err == nil && s.stopAtEnd {
			s.backfill, err = s.admin.planBackfill(ctx, partitions)
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// NewDecoder implements [pipeline.Source].
func (s *source) NewDecoder() (pipeline.Decoder, error) { return s.newChunkDecoder() }

func (s *sourceSettings) newChunkDecoder() (pipeline.Decoder, error) {
	decoder, err := NewDecoder(s.decoding)
	return &chunkDecoder{messages: decoder}, err
}

// Read implements [pipeline.Source].
func (s *source) Read(ctx context.Context, feed *pipeline.Feed) error { return s.read(ctx, feed) }

func (s *source) read(ctx context.Context, feed feed) error {
	s.decoding.formats.follow(ctx)
	s.feed, s.restored = feed, feed.Restored()
	s.batcher = batcher{limits: s.batch, send: feed.Send, open: map[pipeline.Partition]*chunk{}}
	s.watcher.reportBacklog(nil, time.Time{})
	if err := s.checkRestored(ctx); err != nil {
		return err
	}
	if err := s.join(); err != nil {
		return err
	}
	defer s.stopped.Store(true)

	err := s.consume(ctx)
	if errors.Is(err, errBackfillDone) {
		s.watcher.reportBacklog(nil, time.Time{})
		err = nil
	} else if !errors.Is(err, context.Canceled) {
		return err
	}
	// Waiting here, and not in the job's last checkpoint, lets other sources hand over meanwhile.
	return cmp.Or(s.commitForGood(s.open, feed.Checkpoint), err)
}

// consume always returns an error, which says why it ended.
func (s *source) consume(ctx context.Context) error {
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error {
		err := s.watcher.watch(ctx)
		if ctx.Err() == nil {
			// The job is lost, so its last commit does not get a retry_timeout of its own.
			time.AfterFunc(leaveTimeout, s.disconnect)
		}
		return err
	})
	tasks.Go(func() error { return s.poll(ctx) })
	return tasks.Wait()
}

func (s *source) join() error {
	// The client starts joining before it is returned, and its first commit needs it.
	s.committing.Lock()
	defer s.committing.Unlock()
	connected, disconnect := context.WithCancel(context.Background())
	client, err := s.newClient(append(s.groupOptions(),
		kgo.WithContext(connected),
		kgo.RetryTimeout(s.retryTimeout),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords(), // so that positions move past transaction markers
		kgo.KeepRetryableFetchErrors(),
		kgo.FetchMaxWait(fetchWait),
		kgo.FetchMaxBytes(firstFetchBytes),
		kgo.WithPools(s.memory),
		kgo.WithHooks(s.memory),
		kgo.WithDecompressor(s.memory),
	)...)
	if err != nil {
		disconnect()
		return err
	}
	s.client.Store(client)
	s.disconnect = disconnect
	if s.transactor != nil {
		// Nothing more can be committed, so the others need not wait until every node here has closed.
		stay := context.AfterFunc(s.transactor.healthy, client.LeaveGroup)
		context.AfterFunc(s.open, func() { stay() })
	}
	return nil
}

// poll hands fetched records to the job until something ends it, and always returns an error.
func (s *source) poll(ctx context.Context) error {
	client := s.client.Load()
	var wake time.Time
	if s.backfill != nil {
		wake = time.Now().Add(backfillCheckInterval)
	}
	for {
		pollCtx, cancel := ctx, func() {}
		if !wake.IsZero() {
			pollCtx, cancel = context.WithDeadline(ctx, wake)
		}
		// From its return until AllowRebalance, no callback runs.
		fetches := client.PollFetches(pollCtx)
		cancel()
		size := s.memory.polled()
		client.UpdateFetchMaxBytes(size, min(size, maxPartitionBytes))
		err := s.take(ctx, fetches)
		if err != nil {
			s.batcher.dropAll()
		}
		wake = s.nextWake()
		client.AllowRebalance()
		if err != nil {
			return err
		}
	}
}

// nextWake returns when to stop waiting for records, or zero for never.
func (s *source) nextWake() (wake time.Time) {
	if len(s.batcher.open) > 0 {
		wake = s.batcher.deadline
	}
	if check := time.Now().Add(backfillCheckInterval); s.backfill != nil && (wake.IsZero() || check.Before(wake)) {
		wake = check
	}
	return wake
}

func (s *source) take(ctx context.Context, fetches kgo.Fetches) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
		p := pipeline.Partition{Stream: fetched.Topic, Index: fetched.Partition}
		if err == nil && len(fetched.Records) > 0 {
			err = s.takeRecords(ctx, p, fetched.Records)
		}
		if err == nil && fetched.Err != nil {
			err = s.judge(ctx, p, fetched.Err)
		}
	})
	if err == nil && s.batcher.due() {
		err = s.batcher.closeAll(ctx)
	}
	if err != nil || s.backfill == nil {
		return err
	}
	if done, err := s.backfillDone(ctx); !done {
		return err
	}
	return errBackfillDone
}

func (s *source) takeRecords(ctx context.Context, p pipeline.Partition, records []*kgo.Record) error {
	delete(s.refusals, p)
	var beyond []*kgo.Record
	if s.backfill != nil {
		records, beyond = s.backfill.cut(p, records)
	}
	if len(records) > 0 {
		s.ledger.markRead(p, records[len(records)-1])
		if err := s.batcher.add(ctx, p, records); err != nil {
			return err
		}
	}
	if len(beyond) > 0 {
		recycle(beyond)
		s.stopAtLimit(p)
	}
	return nil
}

// Close implements [pipeline.Source]. Leaving the group frees the partitions at once.
func (s *source) Close() (err error) {
	s.close()
	if s.ledger.isStranded() {
		err = fmt.Errorf("kafka at %s: cannot commit offsets of group %q, as the member has lost its place in it; "+
			"the rows since the last checkpoint will be read again", s.connection, s.group)
	}
	if client := s.client.Load(); client != nil {
		giveUp := time.AfterFunc(leaveTimeout, s.disconnect)
		client.Close()
		giveUp.Stop()
		s.disconnect()
	}
	s.admin.Close()
	return err
}
