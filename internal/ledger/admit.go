package ledger

import (
	"context"
	"time"

	"github.com/hadome/hadome/internal/guard/quota"
	"github.com/hadome/hadome/internal/refusal"
	"github.com/hadome/hadome/internal/store"
)

// Ticket is a call as the ledger sees it. All of it is fixed before the first
// attempt, so that every later one, and the settlement, speak of the same call.
type Ticket struct {
	quota.Call
	UID    string
	Limits quota.Limits
	// At is when the call arrived, on the policy's calendar.
	At time.Time
}

// Verdict is the answer to a Ticket: a refusal; without one, a replay; with
// neither, an admission.
type Verdict struct {
	Refusal *refusal.Refusal
	// Replay is the answer stored for the requestId, whatever its input was.
	Replay *Replay
	// Page is the user's page with the verdict applied.
	Page Page
}

// Admitted reports whether the call was counted and may go to a model.
func (v Verdict) Admitted() bool { return v.Refusal == nil && v.Replay == nil }

// Admit decides a call in one transaction. If the error is store.ErrInDoubt, the
// call may have been counted, and the caller owes the ledger a Void.
func (l *Ledger) Admit(ctx context.Context, t Ticket) (Verdict, error) {
	userKey, day := l.userKey(t.UID), quota.DayOf(t.At)
	return store.Update(ctx, l.store, l.pageKeys(userKey, day), func(tx *store.Tx) (Verdict, error) {
		if _, err := l.closeExpired(tx, userKey, t.At, t.Limits.RefundsPerDay); err != nil {
			return Verdict{}, err
		}
		page, err := l.getPage(tx, userKey, day)
		if err != nil {
			return Verdict{}, err
		}
		if _, ok := page.user.Open[t.ID]; ok {
			return Verdict{Page: page}, nil // an earlier attempt committed unseen
		}
		replay, err := l.getReplay(tx, page.user, t)
		if err != nil {
			return Verdict{}, err
		}

		v := page.Decide(t, replay)
		if v.Admitted() {
			l.putPage(tx, v.Page, t.At)
		} else if tx.Adrift() {
			fence(tx, page, t)
		}
		return v, nil
	})
}

// Decide is the verdict that a transaction would reach on this page. replay is
// the answer stored for the ticket's requestId, if there is one.
func (p Page) Decide(t Ticket, replay *Replay) Verdict {
	if v, seen := p.seen(t, replay); seen {
		return v
	}
	state, refused := quota.Admit(t.Limits, p.State(), t.Call, t.At)
	if refused == nil {
		p.setState(state)
		p.day.Open++
		p.day.Cap, p.day.Budget = t.Limits.GlobalPerDay, t.Limits.DayBudget
	}
	return Verdict{Refusal: refused, Page: p}
}

// fence makes sure that no earlier attempt to admit the call is applied later.
// Any such commit read the user's document, so changing it is enough.
func fence(tx *store.Tx, page Page, t Ticket) {
	page.user.Fence = t.ID
	putUser(tx, page.userKey, page.user, t.At)
}
