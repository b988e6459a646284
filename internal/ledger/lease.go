package ledger

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hadome/hadome/internal/guard/quota"
	"github.com/hadome/hadome/internal/store"
)

// closeExpired closes a user's calls whose lease has run out, and counts them.
// Nobody knows what the provider made of those, so each costs its whole hold.
func (l *Ledger) closeExpired(tx *store.Tx, userKey string, now time.Time, refundsPerDay int) (int, error) {
	u, err := store.Get[user](tx, userKey)
	if err != nil {
		return 0, err
	}
	expired := u.Expired(now)
	for _, id := range expired {
		open := u.Open[id]
		page, err := l.getPage(tx, userKey, open.Day)
		if err != nil {
			return 0, err
		}
		page.close(quota.Settlement{ID: id, Outcome: quota.Wasted, Cost: open.Hold, RefundsPerDay: refundsPerDay})
		page.day.Unsettled.Calls++
		page.day.Unsettled.Spent += open.Hold
		l.putPage(tx, page, now)
	}
	return len(expired), nil
}

// maxSweep bounds the users that one Sweep visits. The next takes the rest.
const maxSweep = 2000

// Sweep closes the expired calls of users who have not come back, and returns
// how many there were.
func (l *Ledger) Sweep(ctx context.Context, now time.Time, refundsPerDay int) (int, error) {
	keys, err := store.Find(ctx, l.store, l.root+"users", "hasOpen", true, maxSweep)
	if err != nil {
		return 0, err
	}
	counts, errs := make([]int, len(keys)), make([]error, len(keys))
	var wg sync.WaitGroup // all at once, so that they share transactions
	for i, key := range keys {
		wg.Go(func() {
			counts[i], errs[i] = store.Update(ctx, l.store, []string{key}, func(tx *store.Tx) (int, error) {
				return l.closeExpired(tx, key, now, refundsPerDay)
			})
		})
	}
	wg.Wait()
	closed := 0
	for _, n := range counts {
		closed += n
	}
	return closed, errors.Join(errs...)
}
