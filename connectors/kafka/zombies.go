package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A zombie is a copy of the job that has a transaction open and is no longer in the group. It can never commit, but
// until its transaction times out, it holds up every reader of the topics that it wrote, and the restoring of its state.
// So the members abort such transactions. That is only for speed, and a mistake costs the victim a restart.

// lookForZombies does not wait.
func (t *transactor) lookForZombies() {
	select {
	case t.hunt <- struct{}{}:
	default:
	}
}

func (t *transactor) huntZombies() {
	for {
		select {
		case <-t.healthy.Done():
			return
		case <-t.hunt:
		}
		// By the timeout the brokers have done it themselves.
		for began := time.Now(); time.Since(began) < t.timeout; {
			ctx, cancel := context.WithTimeout(t.healthy, t.retryTimeout/2)
			err := t.fenceZombies(ctx)
			cancel()
			if err != nil {
				t.log.Debug("cannot look for the transactions of members that have gone", "cause", err)
			}
			if err == nil || permanent(err) || sleep(t.healthy, watchInterval) != nil {
				break
			}
		}
		if sleep(t.healthy, retryPause) != nil {
			return
		}
	}
}

// fenceZombies lists the transactions before the members, since a transaction begins only after its owner has joined.
func (t *transactor) fenceZombies(ctx context.Context) (err error) {
	list := kmsg.NewPtrListTransactionsRequest()
	list.StateFilters = []string{"Ongoing"}
	suspects := map[string]bool{}
	for _, answer := range t.admin.RequestSharded(ctx, list) {
		if err = errors.Join(err, answer.Err); answer.Err != nil {
			continue
		}
		resp := answer.Resp.(*kmsg.ListTransactionsResponse)
		err = errors.Join(err, kerr.ErrorForCode(resp.ErrorCode))
		for _, open := range resp.TransactionStates {
			if owner, ok := t.ownerOf(open.TransactionalID); ok && owner != t.clientID {
				suspects[owner] = true
			}
		}
	}
	if len(suspects) == 0 {
		return err
	}
	members, describeErr := t.admin.members(ctx, t.group)
	if describeErr != nil {
		return describeErr
	}
	for _, member := range members {
		delete(suspects, member.ClientID)
	}
	for owner := range suspects {
		if fenceErr := t.admin.fence(ctx, t.idOf(owner)); fenceErr != nil && !errors.Is(fenceErr, kerr.ConcurrentTransactions) {
			err = errors.Join(err, fenceErr)
		} else {
			t.log.Info("aborted the transaction of a member that has gone", "member", owner)
		}
	}
	return err
}

// fence takes over a transactional id. The error is ConcurrentTransactions while that aborts its transaction.
func (a admin) fence(ctx context.Context, id string) error {
	req := kmsg.NewPtrInitProducerIDRequest()
	req.TransactionalID, req.TransactionTimeoutMillis = &id, 1000
	resp, err := req.RequestWith(ctx, a)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(resp.ErrorCode)
}
