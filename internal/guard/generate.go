package guard

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hadome/hadome/internal/guard/quota"
	"github.com/hadome/hadome/internal/ledger"
	"github.com/hadome/hadome/internal/refusal"
	"github.com/hadome/hadome/shared/llm"
)

// generate asks the model for an admitted call, and works out its bill.
func (g *Guard) generate(ctx context.Context, c Call, t ledger.Ticket, req llm.Request) Result {
	f := c.Policy.Features[c.Feature]
	if f.Declared.Prose() {
		req.OnText = c.OnText
	}
	deadline := time.Now().Add(f.Timeout)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	reply, err := g.model.Generate(ctx, req)

	// Until something better is known, the call was wasted and cost its whole hold.
	r := Result{Trace: Trace{Admitted: true, Model: reply.Model, Err: err}}
	bill := ledger.Bill{Outcome: quota.Wasted, Cost: t.Hold, Provider: reply.Provider, Usage: reply.Usage}
	switch {
	case err == nil:
		if reply.Usage != nil {
			bill.Cost = c.Policy.Cost(reply.Provider, reply.Model, *reply.Usage, t.At)
		}
		if r.Refusal, r.Trace.Err = r.accept(c, reply); r.Refusal == nil {
			bill.Outcome, bill.Answer, bill.Truncated = quota.Answered, r.Answer, r.Truncated
		}
	case llm.Classify(err).Kind != llm.MaybeBilled:
		bill.Outcome, bill.Cost = quota.NotBilled, 0
		r.Refusal = unbilled(llm.Classify(err))
	case time.Now().Before(deadline):
		r.Refusal = &refusal.Refusal{Reason: refusal.ProviderFailed}
	default:
		r.Refusal = &refusal.Refusal{Reason: refusal.Timeout}
	}
	if r.Refusal != nil {
		bill.Failure = r.Refusal.Reason
	}
	r.Trace.Bill = bill
	return r
}

// accept takes a reply as the result's answer, or says why it is none.
func (r *Result) accept(c Call, reply llm.Reply) (*refusal.Refusal, error) {
	declared := c.Policy.Features[c.Feature].Declared
	answer, err := declared.Answer(reply.Text)
	switch {
	case reply.Finish == llm.Blocked:
		return &refusal.Refusal{Reason: refusal.Blocked}, nil
	case reply.Finish == llm.Abnormal:
		err = errors.New("the model stopped abnormally")
	case reply.Finish == llm.OutputCap && err != nil:
		err = errors.Join(err, errors.New("the model reached max_output_tokens"))
	}
	if err != nil {
		return &refusal.Refusal{Reason: refusal.BadAnswer}, err
	}
	r.Answer, r.Truncated = answer, c.Input.Truncated
	if reply.Finish == llm.OutputCap && declared.Prose() {
		r.Truncated = slices.Concat(r.Truncated, []string{"answer"})
	}
	return nil, nil
}

// unbilled words a failure that cost nothing.
func unbilled(e *llm.Error) *refusal.Refusal {
	switch e.Kind {
	case llm.Saturated, llm.RateLimited:
		return &refusal.Refusal{Reason: refusal.ProviderBusy, RetryAfter: e.RetryAfter}
	case llm.Unfunded:
		return &refusal.Refusal{Reason: refusal.ProviderUnfunded}
	default:
		return &refusal.Refusal{Reason: refusal.ProviderFailed}
	}
}
