package guard

import (
	"context"
	"errors"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"github.com/hadome/hadome/internal/guard/quota"
	"github.com/hadome/hadome/internal/ledger"
	"github.com/hadome/hadome/internal/refusal"
	"github.com/hadome/hadome/internal/store"
)

const (
	// A user is flooding after floodAfter calls that consumed nothing, each within
	// floodGap of the one before.
	floodAfter = 10
	floodGap   = time.Minute
	// pageFor is how long a flood is answered from one reading of the user's page.
	pageFor = 5 * time.Second
	// replayFor is how long a replayed answer stays in memory.
	replayFor = time.Minute

	maxFloods  = 4096
	maxReplays = 256
)

// floods keeps a user who is refused again and again from running up Firestore's
// bill. It remembers the user's page, not the refusal, and runs the same rules
// on it: so the wait is always right, and a raised cap is obeyed at once. It
// never admits. Where the page shows room, the store decides.
type floods struct {
	ledger  *ledger.Ledger
	users   *lru.Cache[string, *flood]
	replays *lru.Cache[string, keptReplay]
	reads   singleflight.Group
}

type flood struct {
	mu      sync.Mutex
	streak  int
	last    time.Time
	reading reading
}

// reading is a user's page for a day, as it was at some time.
type reading struct {
	day  string
	at   time.Time
	page ledger.Page
	err  error
}

type keptReplay struct {
	*ledger.Replay
	readAt time.Time
}

func newFloods(l *ledger.Ledger) *floods {
	// Only a size below one is an error.
	users, _ := lru.New[string, *flood](maxFloods)
	replays, _ := lru.New[string, keptReplay](maxReplays)
	return &floods{ledger: l, users: users, replays: replays}
}

// note counts a call that consumed nothing, and reports whether it was part of a
// flood.
func (fs *floods) note(uid string, now time.Time) bool {
	f := &flood{}
	if known, ok, _ := fs.users.PeekOrAdd(uid, f); ok {
		f = known
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if now.Sub(f.last) > floodGap {
		f.streak = 0
	}
	f.streak++
	f.last = now
	return f.streak > floodAfter
}

// flooding returns the user's flood, or nil if there is none.
func (fs *floods) flooding(uid string, now time.Time) *flood {
	f, ok := fs.users.Get(uid)
	if !ok {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.streak < floodAfter || now.Sub(f.last) > floodGap {
		return nil
	}
	return f
}

// recall answers a flooding user without a transaction, if the answer is not an
// admission. resting is what an admitted call would be sure to fail with, if
// anything.
func (fs *floods) recall(ctx context.Context, t ledger.Ticket, resting *refusal.Refusal) (ledger.Verdict, bool, error) {
	f := fs.flooding(t.UID, t.At)
	if f == nil {
		return ledger.Verdict{}, false, nil
	}
	page, err := fs.page(ctx, f, t.UID, t.At)
	if err != nil || page.State().User.Expired(t.At) != nil { // only a transaction can close a lease
		return ledger.Verdict{}, false, err
	}
	replay, err := fs.replay(ctx, page, t)
	v := page.Decide(t, replay)
	if v.Admitted() && resting != nil {
		v = ledger.Verdict{Refusal: resting, Page: page}
	}
	return v, !v.Admitted(), err
}

// page returns the user's page, at most pageFor old. A flood shares one read.
func (fs *floods) page(ctx context.Context, f *flood, uid string, now time.Time) (ledger.Page, error) {
	day := quota.DayOf(now)
	f.mu.Lock()
	r := f.reading
	f.mu.Unlock()
	if r.day == day && now.Sub(r.at).Abs() < pageFor {
		return r.page, r.err
	}
	page, err, _ := fs.reads.Do(day+uid, func() (any, error) {
		page, err := fs.ledger.Page(context.WithoutCancel(ctx), uid, day)
		if err == nil || errors.Is(err, store.ErrCorrupt) { // an outage may be over at any moment
			f.keep(reading{day: day, at: now, page: page, err: err})
		}
		return page, err
	})
	return page.(ledger.Page), err
}

// replay returns the answer stored for the ticket's requestId, or nil.
func (fs *floods) replay(ctx context.Context, page ledger.Page, t ledger.Ticket) (*ledger.Replay, error) {
	if kept, ok := fs.replays.Get(t.Request); ok && t.At.Sub(kept.readAt) <= replayFor {
		return kept.Replay, nil
	}
	if !page.Answered(t) {
		return nil, nil
	}
	replay, err, _ := fs.reads.Do(t.Request, func() (any, error) {
		replay, err := fs.ledger.Replay(context.WithoutCancel(ctx), page, t)
		if err == nil {
			fs.replays.Add(t.Request, keptReplay{replay, t.At})
		}
		return replay, err
	})
	return replay.(*ledger.Replay), err
}

// remember keeps what a transaction has just read, in case a flood follows.
func (fs *floods) remember(t ledger.Ticket, v ledger.Verdict) {
	if f, ok := fs.users.Peek(t.UID); ok {
		f.keep(reading{day: quota.DayOf(t.At), at: t.At, page: v.Page})
	}
	if v.Replay != nil {
		fs.replays.Add(t.Request, keptReplay{v.Replay, t.At})
	}
}

// forget drops a user's page, which a settlement has just changed.
func (fs *floods) forget(uid string) {
	if f, ok := fs.users.Peek(uid); ok {
		f.keep(reading{})
	}
}

func (f *flood) keep(r reading) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.reading = r
}
