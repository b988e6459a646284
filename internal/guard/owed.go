package guard

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/hadome/hadome/internal/ledger"
)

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
