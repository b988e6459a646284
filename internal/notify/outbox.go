package notify

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hadome/hadome/internal/channel"
	"github.com/hadome/hadome/internal/ledger"
)

const (
	// sendWithin is how long a courier may take, and claimFor how long it is left to.
	sendWithin = 40 * time.Second
	claimFor   = time.Minute
	// retryAfter keeps a broken channel from costing every call its moment.
	retryAfter = time.Minute
	// postedFor outlasts the month that an alert may be about.
	postedFor = 40 * 24 * time.Hour
	// maxLetters is how many may wait for one channel.
	maxLetters = 20
)

// post adds to the outbox a letter to each channel for each new message. It returns
// those messages, and the letters that had to make way.
func post(c *ledger.Control, messages []channel.Message, channels []string, now time.Time) (posted []channel.Message, dropped []ledger.Letter) {
	maps.DeleteFunc(c.Posted, func(_ string, at time.Time) bool { return now.Sub(at) > postedFor })
	c.Outbox = slices.DeleteFunc(c.Outbox, func(l ledger.Letter) bool {
		_, remembered := c.Posted[l.ID]
		return !remembered
	})
	for _, m := range messages {
		if _, ok := c.Posted[m.ID]; ok {
			continue
		}
		c.Posted[m.ID], posted = now, append(posted, m)
		for _, name := range channels {
			if waiting(c.Outbox, name) == maxLetters {
				i := first(c.Outbox, name)
				dropped = append(dropped, c.Outbox[i])
				c.Outbox = slices.Delete(c.Outbox, i, i+1)
			}
			c.Outbox = append(c.Outbox, ledger.Letter{ID: m.ID, Channel: name, Kind: m.Kind, Text: m.Text})
		}
	}
	return posted, dropped
}

func waiting(outbox []ledger.Letter, name string) (n int) {
	for _, l := range outbox {
		if l.Channel == name {
			n++
		}
	}
	return n
}

// first is the index of a channel's oldest letter, or -1. Only that one may be
// sent, which keeps a channel's letters in order across instances.
func first(outbox []ledger.Letter, name string) int {
	return slices.IndexFunc(outbox, func(l ledger.Letter) bool { return l.Channel == name })
}

// free reports whether a letter may be taken. Someone eager does not wait out an
// earlier failure.
func free(l ledger.Letter, now time.Time, eager bool) bool {
	return !now.Before(l.Until) || eager && l.Courier == ""
}

// due lists the channels whose oldest letter may be taken.
func (n *Notifier) due(c ledger.Control, eager bool) []string {
	if len(c.Outbox) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.router.Names()), func(name string) bool {
		i := first(c.Outbox, name)
		return i < 0 || !free(c.Outbox[i], n.now(), eager)
	})
}

// carry sends each due channel's letters, until it has none or one fails.
func (n *Notifier) carry(ctx context.Context, c ledger.Control, eager bool) error {
	return each(n.due(c, eager), func(name string) error {
		courier := rand.Text()
		var rejected error
		for done := ""; ; {
			l, err := n.next(ctx, name, courier, done, eager)
			if err != nil || l == nil {
				return errors.Join(rejected, err)
			}
			err = n.send(ctx, name, channel.Message{ID: l.ID, Kind: l.Kind, Text: l.Text})
			if err != nil && !errors.Is(err, channel.ErrRejected) {
				return errors.Join(rejected, err, n.release(ctx, courier))
			}
			// One that will never be taken must not block those behind it.
			done, rejected = l.ID, errors.Join(rejected, err)
		}
	})
}

// next removes the letter that the courier is done with, and claims the channel's
// next. That is nil if there is none, or if another courier has it.
func (n *Notifier) next(ctx context.Context, name, courier, done string, eager bool) (claimed *ledger.Letter, err error) {
	_, err = n.live.Change(context.WithoutCancel(ctx), func(c *ledger.Control) error {
		claimed = nil
		c.Outbox = slices.DeleteFunc(c.Outbox, func(l ledger.Letter) bool { return l.Channel == name && l.ID == done })
		if i := first(c.Outbox, name); i >= 0 && (c.Outbox[i].Courier == courier || free(c.Outbox[i], n.now(), eager)) {
			c.Outbox[i].Courier, c.Outbox[i].Until = courier, n.now().Add(claimFor)
			claimed = new(c.Outbox[i])
		}
		return nil
	})
	return claimed, err
}

// release leaves the courier's letter for a later one.
func (n *Notifier) release(ctx context.Context, courier string) error {
	_, err := n.live.Change(context.WithoutCancel(ctx), func(c *ledger.Control) error {
		for i, l := range c.Outbox {
			if l.Courier == courier {
				c.Outbox[i].Courier, c.Outbox[i].Until = "", n.now().Add(retryAfter)
			}
		}
		return nil
	})
	return err
}
