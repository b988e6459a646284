package firestore

import (
	"context"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const lockWaitLimit = 20 * time.Second

var (
	errWounded  = status.Error(codes.Aborted, "an older transaction needed a document that this one had read")
	errLockWait = status.Errorf(codes.Aborted, "waited %v for a lock", lockWaitLimit)
)

// A claim is a transaction's stake in one document: a shared lock that it
// holds, or an exclusive one that its commit is waiting for. An exclusive lock
// is never seen held, because the commit applies under the store's mutex as
// soon as nothing is in its way.
type claim struct {
	tx        *transaction
	exclusive bool
}

// lockShared locks names for reading. It queues behind older commits, so that
// new readers cannot starve them. s.mu is held, and released while waiting.
func (s *store) lockShared(ctx context.Context, tx *transaction, names []string) error {
	if err := s.awaitOlder(ctx, tx, names, true); err != nil {
		return err
	}
	s.stake(claim{tx, false}, names)
	return nil
}

// lockExclusive returns once no other transaction has a read lock on names.
// s.mu is held, and released while waiting.
func (s *store) lockExclusive(ctx context.Context, tx *transaction, names []string) error {
	s.stake(claim{tx, true}, names)
	for _, name := range names {
		// Ending a transaction edits the list, so walk a copy.
		for _, c := range slices.Clone(s.claims[name]) {
			if !c.exclusive && tx.olderThan(c.tx) {
				s.end(c.tx, errWounded)
			}
		}
	}
	// From here on the claim keeps younger readers out.
	return s.awaitOlder(ctx, tx, names, false)
}

// awaitOlder waits until no older transaction has a claim of the given kind on
// names. Only the younger ever waits, so there can be no deadlock.
func (s *store) awaitOlder(ctx context.Context, tx *transaction, names []string, exclusive bool) error {
	var limit <-chan time.Time
	for tx.err == nil {
		older := s.olderClaimant(tx, names, exclusive)
		if older == nil {
			return nil
		}
		if limit == nil {
			limit = time.After(lockWaitLimit)
		}
		var err error
		s.mu.Unlock()
		select {
		case <-older.ended:
		case <-tx.ended:
		case <-limit:
			err = errLockWait
		case <-ctx.Done():
			err = status.FromContextError(ctx.Err()).Err()
		}
		s.mu.Lock()
		if err != nil {
			return err
		}
	}
	return tx.err
}

func (s *store) olderClaimant(tx *transaction, names []string, exclusive bool) *transaction {
	for _, name := range names {
		for _, c := range s.claims[name] {
			if c.exclusive == exclusive && c.tx.olderThan(tx) {
				return c.tx
			}
		}
	}
	return nil
}

func (s *store) stake(c claim, names []string) {
	for _, name := range names {
		if !slices.Contains(s.claims[name], c) {
			s.claims[name] = append(s.claims[name], c)
			c.tx.claimed = append(c.tx.claimed, name)
		}
	}
}

// end releases tx's claims and wakes whoever waits for it. From then on tx
// answers with reason, unless it had ended already. s.mu is held.
func (s *store) end(tx *transaction, reason error) {
	if tx.err != nil {
		return
	}
	tx.err = reason
	for _, name := range tx.claimed {
		s.claims[name] = slices.DeleteFunc(s.claims[name], func(c claim) bool { return c.tx == tx })
		if len(s.claims[name]) == 0 {
			delete(s.claims, name)
		}
	}
	close(tx.ended)
}
