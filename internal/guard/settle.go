package guard

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/hadome/hadome/internal/guard/quota"
	"github.com/hadome/hadome/internal/ledger"
)

// voidPatience is how long a refusal waits for its void. The caller has already
// waited out the store once.
const voidPatience = time.Second

// settle closes a call before its reply goes out, whether or not the client is
// still there. After the reply an instance may get no more CPU.
func (g *Guard) settle(ctx context.Context, t ledger.Ticket, b ledger.Bill) (ledger.Page, error) {
	if b.Outcome == quota.NotBilled {
		g.floods.note(t.UID, t.At) // no cap counts it, so none would stop a flood of them
	}
	return g.close(context.WithoutCancel(ctx), t, b)
}

// void undoes an admission that may have committed unseen.
func (g *Guard) void(ctx context.Context, t ledger.Ticket) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), voidPatience)
	defer cancel()
	_, _ = g.close(ctx, t, ledger.Bill{Outcome: quota.Void}) // a failure is owed, and logged if never made good
}

func (g *Guard) close(ctx context.Context, t ledger.Ticket, b ledger.Bill) (ledger.Page, error) {
	try := func(ctx context.Context) (ledger.Page, error) {
		defer g.floods.forget(t.UID)
		return g.ledger.Settle(ctx, t, b)
	}
	page, err := try(ctx)
	if err != nil {
		g.owed.add(t.ID, try)
		return page, fmt.Errorf("settling: %w", err)
	}
	return page, nil
}

const (
	maxOwed   = 1000
	owedFor   = 10 * time.Minute
	owedPause = 250 * time.Millisecond
)

// owed keeps trying the settlements that the store could not take in time. It
// only makes the figures more exact: a call that it gives up on is closed by its
// lease, at its whole hold.
type owed struct {
	log   *slog.Logger
	slots chan struct{}

	mu   sync.Mutex // orders add and close
	ctx  context.Context
	stop context.CancelFunc
	wg   sync.WaitGroup
}

func newOwed(log *slog.Logger) *owed {
	o := &owed{log: log, slots: make(chan struct{}, maxOwed)}
	o.ctx, o.stop = context.WithCancel(context.Background())
	return o
}

func (o *owed) add(id string, try func(context.Context) (ledger.Page, error)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.ctx.Err() != nil || len(o.slots) == maxOwed {
		o.abandon(id)
		return
	}
	o.slots <- struct{}{}
	o.wg.Go(func() {
		defer func() { <-o.slots }()
		ctx, cancel := context.WithTimeout(o.ctx, owedFor)
		defer cancel()
		for pause := owedPause; ; pause = min(2*pause, 10*time.Second) {
			if _, err := try(ctx); err == nil {
				return
			}
			select {
			case <-time.After(pause):
			case <-ctx.Done():
				o.abandon(id)
				return
			}
		}
	})
}

func (o *owed) abandon(id string) {
	o.log.Error("a call could not be settled, and is left to its lease", "call", id)
}

func (o *owed) close() {
	o.mu.Lock()
	o.stop()
	o.mu.Unlock()
	o.wg.Wait()
}
