package guard

import (
	"context"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"github.com/hadome/hadome/shared/guard/quota"
	"github.com/hadome/hadome/shared/ledger"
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
	mu     sync.Mutex
	streak int
	last   time.Time
	page   ledger.Page
	readAt time.Time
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
// admission.
func (fs *floods) recall(ctx context.Context, t ledger.Ticket) (ledger.Verdict, bool, error) {
	f := fs.flooding(t.UID, t.At)
	if f == nil {
		return ledger.Verdict{}, false, nil
	}
	page, err := fs.page(ctx, f, t.UID, t.At)
	if err != nil {
		return ledger.Verdict{}, false, err
	}
	kept, _ := fs.replays.Get(t.Request)
	if t.At.Sub(kept.readAt) > replayFor {
		kept.Replay = nil
	}
	if kept.Replay == nil && page.Answered(t) || page.State().User.Expired(t.At) != nil {
		return ledger.Verdict{}, false, nil // there is an answer to fetch, or a lease to close
	}
	v := page.Decide(t, kept.Replay)
	return v, !v.Admitted(), nil
}

// page returns the user's page, at most pageFor old. A flood shares one read.
func (fs *floods) page(ctx context.Context, f *flood, uid string, now time.Time) (ledger.Page, error) {
	day := quota.DayOf(now)
	f.mu.Lock()
	page, age := f.page, now.Sub(f.readAt).Abs()
	f.mu.Unlock()
	if page.Date() == day && age < pageFor {
		return page, nil
	}
	read, err, _ := fs.reads.Do(day+uid, func() (any, error) {
		page, err := fs.ledger.Page(context.WithoutCancel(ctx), uid, day)
		if err == nil {
			f.keep(page, now)
		}
		return page, err
	})
	return read.(ledger.Page), err
}

// remember keeps what a transaction has just read, in case a flood follows.
func (fs *floods) remember(t ledger.Ticket, v ledger.Verdict) {
	if f, ok := fs.users.Peek(t.UID); ok {
		f.keep(v.Page, t.At)
	}
	if v.Replay != nil {
		fs.replays.Add(t.Request, keptReplay{v.Replay, t.At})
	}
}

// forget drops a user's page, which a settlement has just changed.
func (fs *floods) forget(uid string) {
	if f, ok := fs.users.Peek(uid); ok {
		f.keep(ledger.Page{}, time.Time{})
	}
}

func (f *flood) keep(page ledger.Page, readAt time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.page, f.readAt = page, readAt
}
