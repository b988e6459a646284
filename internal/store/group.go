package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	// maxGroup keeps a commit well inside Firestore's 10 MiB.
	maxGroup = 250
	// A failed attempt is followed by a random pause, whose bound doubles from minPause
	// to maxPause. After a conflict it is at least as long as the attempt took, up to
	// longPause: those who waited long on each other must be set well apart, or they
	// meet again.
	minPause  = 20 * time.Millisecond
	maxPause  = 320 * time.Millisecond
	longPause = 2 * time.Second
)

// member is one change, waiting for a transaction to carry it.
type member struct {
	ctx    context.Context
	keys   []string
	change func(*Tx) error
	done   chan error

	// mu is held while change runs, so that it never runs on after wait returns.
	mu     sync.Mutex
	sent   bool  // a commit has gone out with its writes
	adrift bool  // and one such commit may yet be applied
	last   error // why the latest attempt failed
}

func (m *member) wait() (err error) {
	select {
	case err = <-m.done:
	case <-m.ctx.Done():
		err = m.ctx.Err()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil && m.last != nil {
		err = fmt.Errorf("%w, after %w", err, m.last)
	}
	if err != nil && m.sent {
		err = fmt.Errorf("%w: %w", ErrInDoubt, err)
	}
	return err
}

func (m *member) gone() bool { return m.ctx.Err() != nil }

// apply runs the change, and lets the rest of the group see its writes if it
// succeeds.
func (m *member) apply(docs *documents) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	if err := m.ctx.Err(); err != nil {
		return err
	}
	tx := &Tx{docs: docs, adrift: m.adrift}
	if err := m.change(tx); err != nil {
		return err
	}
	m.sent = m.sent || len(tx.staged) > 0
	maps.Copy(docs.written, tx.staged)
	return nil
}

func (m *member) failed(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.last = err
	m.adrift = m.adrift || m.sent && !conflict(err)
}

func (s *Store) enqueue(m *member) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = append(s.queue, m)
	if !s.running {
		s.running = true
		go s.run()
	}
}

// run makes attempts until nobody is waiting.
func (s *Store) run() {
	for pause := minPause; s.anyWaiting(); {
		start := time.Now()
		err := s.attempt()
		if err == nil {
			pause = minPause
			continue
		}
		bound := pause
		if conflict(err) {
			bound = max(pause, min(time.Since(start), longPause))
		}
		time.Sleep(rand.N(bound))
		pause = min(2*pause, maxPause)
	}
}

func (s *Store) anyWaiting() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = slices.DeleteFunc(s.queue, (*member).gone)
	s.running = len(s.queue) > 0
	return s.running
}

// head is the next group. Its members stay in the queue until they are answered.
func (s *Store) head() []*member {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.queue[:min(len(s.queue), maxGroup)])
}

// attempt runs one transaction, and answers its group unless it returns an error.
func (s *Store) attempt() error {
	// No member's context will do: one that gives up must not take the rest along.
	ctx, cancel := context.WithTimeout(context.Background(), s.timeout)
	defer cancel()

	var group []*member
	results := map[*member]error{}
	err := s.mode.transact(ctx, s.client, func(docs *documents) error {
		group = s.head() // only now, to take in those who came while it was beginning
		var keys []string
		for _, m := range group {
			keys = append(keys, m.keys...)
		}
		if err := docs.fetch(keys...); err != nil {
			return err
		}
		for _, m := range group {
			results[m] = m.apply(docs)
		}
		return docs.err
	})
	if group == nil {
		group = s.head()
	}
	if err != nil && !hopeless(err) {
		for _, m := range group {
			m.failed(err)
		}
		return err
	}

	s.mu.Lock()
	s.queue = slices.Delete(s.queue, 0, len(group))
	s.mu.Unlock()
	for _, m := range group {
		m.done <- errors.Join(err, results[m])
	}
	return nil
}

// conflict reports whether another transaction got in first. The commit, if one
// was sent, can no longer be applied.
func conflict(err error) bool {
	code := status.Code(err)
	return code == codes.Aborted || code == codes.FailedPrecondition || code == codes.AlreadyExists
}

// hopeless reports whether err is a mistake in the set-up, which no retry mends.
// InvalidArgument is not: it is also the answer to a commit that the client
// re-sent after it had been applied.
func hopeless(err error) bool {
	code := status.Code(err)
	return code == codes.PermissionDenied || code == codes.Unauthenticated || code == codes.Unimplemented
}
